"""Runs seeded random programs of library calls, unfused, fused and recorded, and checks them against NumPy.

Five programs in a row have the same steps on ever larger arrays, which saves compiling. A failure is printed as the
least part of its program that still fails, and is kept in a folder with its long inputs.
"""

import argparse
import concurrent.futures
import shlex
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

import dtypes
import steps
from builder import SCALES
from program import FORMS, Program, Value
from server import DEFAULT_COMMAND, ScriptError, Server


def difference(value: Value, type_: str, got: np.ndarray) -> str | None:
    if (type_, got.shape) != (value.type, value.shape):
        return f"{value.name} is {type_}{list(got.shape)}, and should be {value.type}{list(value.shape)}"
    wrong = np.flatnonzero(~value.bounds.admits(got))
    if wrong.size == 0:
        return None
    found, low, high = (array.flat[wrong[0]].item() for array in (got, value.bounds.low, value.bounds.high))
    wanted = f"{low!r} to {high!r}" if low < high else repr(low)
    return f"{value.name}:get({wrong[0]}) is {found!r}, and should be {wanted} ({wrong.size} of {got.size} are wrong)"


def failure(server: Server, program: Program, form: str, folder: Path) -> str | None:
    script = folder / "program.lua"
    script.write_text(program.text(form, folder), encoding="utf-8")
    try:
        results = server.run(script)
    except ScriptError as error:
        return str(error)
    differences = (difference(value, *result) for value, result in zip(program.checked(form), results, strict=True))
    return next(filter(None, differences), None)


def report(server: Server, program: Program, form: str, message: str) -> str:
    """Looks for the smallest part of a program that fails, and describes that."""
    folder = Path(tempfile.mkdtemp(prefix="vkscript-numpy-"))
    for part in sorted(map(program.part, program.statements), key=lambda part: len(part.statements)):
        found = failure(server, part, form, folder)
        if found:
            program, message = part, found
            break
    text = program.text(form, folder)
    (folder / "program.lua").write_text(text, encoding="utf-8")
    return f"{message}\n-- {folder / 'program.lua'}\n{text}"


def device_has_f64(server: Server, folder: Path) -> bool:
    script = folder / "probe.lua"
    script.write_text('return vk.array("u8", {vk.device().features.shader_float64 and 1 or 0})', encoding="utf-8")
    return bool(server.run(script)[0][1][0])


def run_share(options: argparse.Namespace, job: int) -> Counter[str]:
    """Runs one process's share of the programs, and counts what happened."""
    np.seterr(all="ignore")
    counts: Counter[str] = Counter()
    deadline = time.monotonic() + options.seconds
    server = Server([options.vkscript, "run", *shlex.split(options.flags)])
    with tempfile.TemporaryDirectory() as folder:
        has_f64 = device_has_f64(server, Path(folder))
        for number in range(options.first, options.first + options.count):
            family, scale = divmod(number, len(SCALES))
            if family % options.jobs != job or counts["failed"] >= options.failures or time.monotonic() > deadline:
                continue
            program = steps.draw(f"{options.seed} {family}", SCALES[scale], options.steps, has_f64)
            counts["programs"] += 1
            for value in program.results:
                if value.size:
                    counts.update({"results": 1, "exact": not value.bounds.inexact.any(), "open": int(value.bounds.unknown.all())})
            for form in options.forms:
                message = failure(server, program, form, Path(folder))
                if message:
                    counts["failed"] += 1
                    print(f"--seed {options.seed} --first {number}, {form}: {report(server, program, form, message)}", flush=True)
                    break
    server.close()
    return counts


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=200, help="of programs (default: %(default)s)")
    parser.add_argument("--first", type=int, default=0, help="the number of the first program")
    parser.add_argument("--jobs", type=int, default=1, help="processes, each with the device open")
    parser.add_argument("--seconds", type=float, default=float("inf"), help="start no program after this long")
    parser.add_argument("--failures", type=int, default=5, help="after which a process stops (default: %(default)s)")
    parser.add_argument("--steps", nargs="+", choices=steps.STEPS, default=list(steps.STEPS), metavar="STEP", help="of %(choices)s")
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=FORMS)
    parser.add_argument("--vkscript", default=DEFAULT_COMMAND, metavar="PATH")
    parser.add_argument("--flags", default="", help="for vkscript run, as in --flags=--validate")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    if int(np.__version__.split(".")[0]) >= 2:
        dtypes.check_against_numpy_2()
    with concurrent.futures.ProcessPoolExecutor(options.jobs) as pool:
        counts = sum(pool.map(run_share, [options] * options.jobs, range(options.jobs)), Counter[str]())
    print(
        f"{counts['programs']} programs, {counts['failed']} failed. Of their {counts['results']} results, "
        f"{counts['exact']} had to be exact, and {counts['open']} could be anything."
    )
    return int(counts["failed"] > 0)


if __name__ == "__main__":
    sys.exit(main())
