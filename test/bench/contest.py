"""Times cases in several contenders, and checks their results against each other. sweep.py and programs.py use it.

A case gives each contender a source file, which defines `inputs` and `call`. Worker processes (worker.lua and
worker.py) load these files and answer two requests, one a line:

    check PATH               runs the call once, and answers "ok COUNT NORM PROJECTION", a digest of the result
    time LOAD SECONDS PATH   loads the device for a while, and answers "ok SECONDS", the wall time of one of a run of calls

The answer to a failure is "failed REASON". All the checks run first and at once, which compiles everything in parallel.
Then each case is timed by the worker that compiled it, while all the others wait.
"""

import argparse
import contextlib
import hashlib
import importlib.util
import json
import math
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
# Seconds of heavy work before a contender's first timing and before each later one. An idle GPU lowers its clock.
FIRST_LOAD, LATER_LOAD = 0.4, 0.002


class WorkerError(Exception):
    pass


@dataclass
class Outcome:
    digest: list[float] = field(default_factory=list)
    seconds: float | None = None
    failure: str | None = None


@dataclass
class Case:
    name: str
    sources: dict[str, str]  # by contender
    tolerance: float  # of a result's relative error
    is_random: bool = False  # then only the results' sizes and norms can agree
    outcomes: dict[str, Outcome] = field(default_factory=dict)

    def seconds(self, contender: str) -> float | None:
        return self.outcomes.get(contender, Outcome()).seconds

    def ratio(self, ours: str, peers: list[str]) -> float | None:
        """Our speed over that of the fastest of these peers."""
        mine, theirs = self.seconds(ours), list(filter(None, map(self.seconds, peers)))
        return min(theirs) / mine if mine and theirs else None

    def agree(self, a: Outcome, b: Outcome) -> bool:
        """The difference of two projections on a random direction is about as large as that of the results."""
        (count, norm, projection), allowed = a.digest, self.tolerance * b.digest[1]
        same_place = self.is_random or abs(projection - b.digest[2]) <= allowed
        return count == b.digest[0] and abs(norm - b.digest[1]) <= allowed and same_place


@dataclass
class Team:
    """Workers of one kind, and the contenders whose sources they run."""

    library: str  # vkscript, or one that worker.py knows
    contenders: list[str]
    size: int


class Worker:
    """A process that is started when it is needed, and again after it has died."""

    def __init__(self, library: str, options: argparse.Namespace) -> None:
        self.device = ""
        self._timeout = options.timeout
        self._process: subprocess.Popen[str] | None = None
        self._command = [sys.executable, "-B", str(HERE / "worker.py"), library]
        if library == "vkscript":
            self._command = [options.vkscript, "run", str(HERE / "worker.lua")]

    def ask(self, request: str) -> list[float]:
        if not self._process:
            self._process = subprocess.Popen(self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        assert self._process.stdin and self._process.stdout
        reason = f"the process ended, or gave no answer within {self._timeout:g} s"
        watchdog = threading.Timer(self._timeout, self._process.kill)
        watchdog.start()
        try:
            with contextlib.suppress(BrokenPipeError):
                print(request, file=self._process.stdin, flush=True)
            for line in self._process.stdout:
                kind, _, text = line.strip().partition(" ")
                if kind == "device":
                    self.device = text
                elif kind == "ok":
                    return [float(number) for number in text.split()]
                elif kind == "failed":
                    reason = text[:400]
                    break
        finally:
            watchdog.cancel()
        self.close()  # the failure may have spoiled its device
        raise WorkerError(reason)

    def close(self) -> None:
        if self._process:
            self._process.communicate()
            self._process = None


@dataclass
class Entry:
    """One contender's part in one case."""

    outcome: Outcome
    path: Path
    worker: Worker | None = None


def _check(worker: Worker, entries: Iterator[Entry]) -> None:
    for entry in entries:
        try:
            entry.outcome.digest, entry.worker = worker.ask(f"check {entry.path}"), worker
        except WorkerError as error:
            entry.outcome.failure = str(error)


def _time(entries: list[Entry], seconds: float) -> None:
    load = FIRST_LOAD
    for entry in entries:
        if entry.worker:
            try:
                entry.outcome.seconds = entry.worker.ask(f"time {load} {seconds} {entry.path}")[0]
            except WorkerError as error:
                entry.outcome.failure = str(error)
            load = LATER_LOAD


def _enter(cases: list[Case], team: Team, folder: Path) -> list[Entry]:
    entries = []
    for number, case in enumerate(cases):
        for contender in filter(case.sources.__contains__, team.contenders):
            path = folder / f"{contender}_{number}.{'lua' if team.library == 'vkscript' else 'py'}"
            path.write_text(case.sources[contender], encoding="utf-8")
            entries.append(Entry(case.outcomes.setdefault(contender, Outcome()), path))
    return entries


def _measure(cases: list[Case], teams: list[Team], options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory(prefix="vkscript-bench-") as folder:
        start = time.monotonic()
        entries = [_enter(cases, team, Path(folder)) for team in teams]
        workers = [[Worker(team.library, options) for _ in range(max(team.size, 1))] for team in teams]
        with ThreadPoolExecutor(sum(map(len, workers))) as threads:
            queues = map(iter, entries)
            for job in [threads.submit(_check, w, queue) for crew, queue in zip(workers, queues, strict=True) for w in crew]:
                job.result()
            print(f"compiled and checked in {time.monotonic() - start:.0f} s", flush=True)
            for team, crew, own in zip(teams, workers, entries, strict=True):
                start = time.monotonic()
                _time(own, options.milliseconds / 1e3)
                list(threads.map(Worker.close, crew))
                if own:
                    device = max(worker.device for worker in crew)
                    print(f"timed {', '.join(team.contenders)} on {device} in {time.monotonic() - start:.0f} s", flush=True)


def _key(case: Case, contender: str) -> str:
    return hashlib.sha256(f"{contender} {case.sources[contender]}".encode()).hexdigest()[:16]


def _judge(case: Case, ours: list[str]) -> list[str]:
    """Returns a case's faults. A result of ours that no peer confirms loses its time; a peer that differs keeps its own."""
    checked = {name: outcome for name, outcome in case.outcomes.items() if outcome.digest}
    peers = {name: outcome for name, outcome in checked.items() if name not in ours}
    notes = []
    for name in filter(checked.__contains__, ours):
        differing = [peer for peer in peers if not case.agree(checked[name], peers[peer])]
        digests = ", ".join(f"{each} has {checked[each].digest}" for each in [name, *differing])
        if peers and len(differing) == len(peers):
            checked[name].seconds, checked[name].failure = None, f"wrong result: {digests}"
        elif differing:
            notes.append(f"a peer differs: {digests}")
        elif not peers:
            notes.append(f"no peer checked {name}")
    return [f"{name} failed: {outcome.failure}" for name, outcome in case.outcomes.items() if outcome.failure] + notes


def run(cases: list[Case], peers: list[Team], ours: Team, options: argparse.Namespace) -> int:
    """Fills in the cases' outcomes, prints their faults, and returns the exit code."""
    os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")  # the workers already fill the cores
    names = [name for team in peers for name in team.contenders]
    entered = [(case, name) for case in cases for name in names if name in case.sources]
    if options.reuse_peers:
        print(f"The peers' figures are from an earlier run: {options.reuse_peers}")
        saved = json.loads(options.reuse_peers.read_text(encoding="utf-8"))
        for case, name in entered:
            if _key(case, name) in saved:
                case.outcomes[name] = Outcome(**saved[_key(case, name)])
    installed = [team for team in peers if importlib.util.find_spec(team.library) and not options.reuse_peers]
    # Ours go last, when no other library has the device open and keeps its clock up.
    _measure(cases, [*installed, ours], options)
    if options.save_peers:
        figures = {_key(case, name): asdict(case.outcomes[name]) for case, name in entered if name in case.outcomes}
        options.save_peers.write_text(json.dumps(figures), encoding="utf-8")
    for case in cases:
        for fault in _judge(case, ours.contenders):
            print(f"{case.name}: {fault}")
    if options.json:
        options.json.write_text(json.dumps([asdict(case) for case in cases], indent=1), encoding="utf-8")
    print()
    return int(any(case.outcomes[name].failure for case in cases for name in ours.contenders))


def geometric_mean(ratios: list[float]) -> float:
    return math.exp(sum(map(math.log, ratios)) / len(ratios))


def new_parser(suite: str, description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(f"run.py {suite}", description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--vkscript", default=str(HERE.parent.parent / "bin" / "vkscript"), metavar="PATH")
    parser.add_argument("--milliseconds", type=float, default=4, metavar="MS", help="of each of five runs (default: %(default)s)")
    parser.add_argument("--timeout", type=float, default=120, metavar="SECONDS", help="for each case")
    parser.add_argument("--cores", type=int, default=os.cpu_count() or 1, help="to compile on")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write every row, with its sources")
    parser.add_argument("--save-peers", type=Path, metavar="FILE", help="keep the peers' figures")
    parser.add_argument("--reuse-peers", type=Path, metavar="FILE", help="run only vkscript, beside kept figures")
    return parser
