"""Answers contest.py's requests in the library that its argument names. worker.lua is its twin."""

import functools
import math
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from data import CupyData, Data, TorchData
from shader_peers import Slangpy, Wgpu

LIBRARIES: dict[str, Callable[[], Data]] = {"torch": TorchData, "cupy": CupyData, "wgpu": Wgpu, "slangpy": Slangpy}
RUNS = 5


class Worker:
    def __init__(self, data: Data) -> None:
        self.data = data
        self.case = functools.cache(self._load)

    def _load(self, path: str) -> dict[str, Any]:
        names = {"__name__": Path(path).stem, "data": self.data, self.data.module.__name__: self.data.module}
        exec(compile(Path(path).read_text(encoding="utf-8"), path, "exec"), names)
        return names

    def _seconds_each(self, calls: int, call: Callable[..., object], inputs: Sequence[object]) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            call(*inputs)
        self.data.sync()
        return (time.perf_counter() - start) / calls

    @functools.cached_property
    def _ballast(self) -> Any:
        return self.data.positions(2**25)

    def _load_device(self, seconds: float) -> None:
        start = time.perf_counter()
        while self.data.has_gpu and time.perf_counter() - start < seconds:
            self._seconds_each(4, self._ballast.__iadd__, [1])

    def check(self, path: str) -> list[float]:
        case = self.case(path)
        return self.data.digest(case["call"](*case["inputs"]()))

    def time(self, text: str) -> list[float]:
        load, seconds, path = text.split(" ", 2)
        call, inputs = self.case(path)["call"], self.case(path)["inputs"]()
        each = self._seconds_each(1, call, inputs)
        self._load_device(float(load))
        # The first run, which learns how many calls fill one, is not counted. A slow call gets only one more.
        times = []
        for run in range(1 + RUNS):
            each = self._seconds_each(math.ceil(float(seconds) / each), call, inputs)
            times.append(each)
            if run > 0 and min(times) > RUNS * float(seconds):
                break
        return [statistics.median(times[1:])]


def main() -> None:
    data = LIBRARIES[sys.argv[1]]()
    worker = Worker(data)
    print("device", data.device, flush=True)
    for line in sys.stdin:
        request, text = line.rstrip("\n").split(" ", 1)
        try:
            numbers = getattr(worker, request)(text)
            data.trim()
            print("ok", *numbers, flush=True)
        except Exception as error:
            print("failed", repr(error).replace("\n", " "), flush=True)


if __name__ == "__main__":
    main()
