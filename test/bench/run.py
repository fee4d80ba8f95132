"""Times vkscript beside the peers that this Python has installed, and prints the ratios.

A suite is a file SUITE.json in this folder, which gives each row's unit and description, with the programs
that measure its rows: SUITE.lua and SUITE_vkscript.py for vkscript, and SUITE_PEER.py for each peer. They take
row names as arguments and answer through harness.lua or harness.py. Each runs in a process of its own, one
after the other, so that a crash costs one figure.

`run.py sweep` times drawn cases of the library, and `run.py programs` whole programs. Each has its own --help.
"""

import argparse
import importlib.util
import json
import os
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import programs
import report
import sweep

HERE = Path(__file__).resolve().parent
PEERS = ["cupy", "torch", "wgpu", "slangpy"]
COMMANDS = {"sweep": sweep.main, "programs": programs.main}


@dataclass(frozen=True)
class Row:
    suite: str
    name: str
    unit: str
    what: str

    def advantage(self, ours: float, theirs: float) -> float:
        """How many times faster ours is. A unit that ends in /s is a rate, and any other a time."""
        return ours / theirs if self.unit.endswith("/s") else theirs / ours


@dataclass
class Contender:
    name: str
    device: str = ""
    values: dict[str, float] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)

    def cell(self, row: Row) -> str:
        if row.name in self.values:
            return report.figure(self.values[row.name])
        return "FAILED" if row.name in self.failures else "-"


def load_rows() -> list[Row]:
    return [
        Row(path.stem, name, row["unit"], row["what"])
        for path in sorted(HERE.glob("*.json"))
        for name, row in json.loads(path.read_text(encoding="utf-8")).items()
    ]


def execute(command: list[str], timeout: float) -> tuple[str, str]:
    """Returns a program's output, and the reason to give if a row is left unanswered."""
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
        text=True, errors="replace", start_new_session=True,
    ) as process:
        try:
            output, errors = process.communicate(timeout=timeout)
        except (subprocess.TimeoutExpired, KeyboardInterrupt) as stop:
            os.killpg(process.pid, signal.SIGKILL)  # its own children hold the pipes too
            if isinstance(stop, KeyboardInterrupt):
                raise
            return process.communicate()[0], f"no answer within {timeout:g} s"
    return output, f"exit status {process.returncode}: {errors.strip()[:2000]}"


def measure(contender: Contender, command: list[str], names: list[str], timeout: float) -> None:
    """Asks one program for rows, and starts it again for those after a row that it died in."""
    pending = list(names)
    while pending:
        output, reason = execute(command + pending, timeout)
        for line in output.splitlines():
            kind, name, text = (line.split(" ", 2) + ["", ""])[:3]
            if kind == "device":
                contender.device = f"{name} {text}".strip()
            elif kind in ("result", "failed", "absent") and name in pending:
                pending.remove(name)
                if kind == "result":
                    contender.values[name] = float(text)
                elif kind == "failed":
                    contender.failures[name] = text
        if not contender.device and not output:  # it did not get as far as any row
            contender.failures.update(dict.fromkeys(pending, reason))
            return
        if pending:
            contender.failures[pending.pop(0)] = reason


def run_suite(contender: Contender, suite: str, names: list[str], options: argparse.Namespace) -> None:
    script = HERE / f"{suite}.lua"
    if contender.name == "vkscript" and script.exists():
        for name in names:
            measure(contender, [options.vkscript, "run", str(script)], [name], options.timeout)
        names = [name for name in names if name not in contender.values and name not in contender.failures]
    program = HERE / f"{suite}_{contender.name}.py"
    if program.exists():
        measure(contender, [sys.executable, "-B", str(program)], names, options.timeout)


def print_table(rows: list[Row], ours: Contender, peers: list[Contender]) -> None:
    table = [["row", "unit", ours.name] + [peer.name for peer in peers] + ["times the best peer's speed"]]
    for row in rows:
        rivals = [peer.values[row.name] for peer in peers if row.name in peer.values]
        ratio = "-"
        if rivals and row.name in ours.values:
            ratio = f"{min(row.advantage(ours.values[row.name], rival) for rival in rivals):.2f}"
        table.append([row.name, row.unit] + [each.cell(row) for each in [ours] + peers] + [ratio])
    report.print_table(table)


def parse_options(rows: list[Row]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="rows:\n" + "\n".join(f"  {row.suite:8} {row.name:20} {row.what}" for row in rows),
    )
    parser.add_argument("rows", nargs="*", metavar="ROW", help="a row or a whole suite (default: all)")
    parser.add_argument("--vkscript", default=str(HERE.parent.parent / "bin" / "vkscript"), metavar="PATH")
    parser.add_argument("--peers", metavar="LIST", help=f"some of {','.join(PEERS)}, or none (default: those installed)")
    parser.add_argument("--python", action="store_true", help="time vkscript through its Python package (SUITE_python.py)")
    parser.add_argument("--pin", type=int, metavar="CORE", help="run on one core, which steadies a software device")
    parser.add_argument("--timeout", type=float, default=300, metavar="SECONDS", help="for each process")
    options = parser.parse_intermixed_args()
    if options.peers is None:
        options.peers = [peer for peer in PEERS if importlib.util.find_spec(peer)]
    else:
        options.peers = [peer for peer in options.peers.split(",") if peer != "none"]
    known = {row.name for row in rows} | {row.suite for row in rows}
    for what, given, valid in ("row", options.rows, known), ("peer", options.peers, set(PEERS)):
        if unknown := set(given) - valid:
            parser.error(f"unknown {what} {min(unknown)}; there are {', '.join(sorted(valid))}")
    options.vkscript = os.path.abspath(options.vkscript)
    if not os.path.isfile(options.vkscript):
        parser.error(f"{options.vkscript} is missing; run make build, or give --vkscript")
    return options


def main() -> int:
    if sys.argv[1:] and sys.argv[1] in COMMANDS:
        return COMMANDS[sys.argv[1]](sys.argv[2:])
    rows = load_rows()
    options = parse_options(rows)
    rows = [row for row in rows if not options.rows or {row.name, row.suite} & set(options.rows)]
    if options.pin is not None:
        os.sched_setaffinity(0, {options.pin})
    failed = False
    with tempfile.TemporaryDirectory(prefix="vkscript-bench-") as scratch:
        os.environ.update(BENCH_VKSCRIPT=options.vkscript, BENCH_SCRATCH=scratch)
        for suite in dict.fromkeys(row.suite for row in rows):
            chosen = [row for row in rows if row.suite == suite]
            contenders = [Contender(name) for name in ["python" if options.python else "vkscript"] + options.peers]
            for contender in contenders:
                run_suite(contender, suite, [row.name for row in chosen], options)
                if contender.device:
                    print(f"{suite}: {contender.name} on {contender.device}", flush=True)
                for name, reason in contender.failures.items():
                    failed = True
                    print(f"{suite}: {contender.name} failed {name}: {reason}", file=sys.stderr)
            print_table(chosen, contenders[0], contenders[1:])
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
