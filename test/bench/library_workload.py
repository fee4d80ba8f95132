"""The library's rows for a peer: the sizes of library.lua, and the checks against NumPy."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

import harness


@dataclass(frozen=True)
class Size:
    count: int
    shape: tuple[int, int]
    side: int
    calls: int
    unit: float


WARM_UP = 0.5
SIZES = {
    "": Size(2**26, (8192, 8192), 4096, 20, 1e3),
    "_100k": Size(100_000, (317, 315), 317, 500, 1e6),
    "_1k": Size(1000, (27, 37), 31, 500, 1e6),
}


@cache
def uniform(count: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).random(count, np.float32)


def inputs(name: str, size: Size) -> list:
    if name.startswith("matmul"):
        dtype = np.float16 if name == "matmul_f16" else np.float32
        return [uniform(size.side**2, seed).reshape(size.side, -1).astype(dtype) for seed in (1, 2)]
    if name in ("transpose", "sum_rows", "sum_columns"):
        return [uniform(size.shape[0] * size.shape[1], 1).reshape(size.shape)]
    if name.startswith("map"):
        return [uniform(size.count, 1), uniform(size.count, 2)]
    return [uniform(size.count, 1)]


def close(got, want, tolerance: float = 1e-4) -> bool:
    return np.allclose(got, want, rtol=tolerance, atol=0)


def check_map(got, x, y) -> bool:
    return close(got[-1000:], np.hypot(x[-1000:], y[-1000:]) * 2 + 1)


def check_matmul(got, a, b) -> bool:
    return close(got[-1], a[-1].astype(np.float32) @ b.astype(np.float32), 2e-3)


def ascends(x) -> bool:
    return bool(np.all(x[:-1] <= x[1:]))


CHECKS: dict[str, Callable[..., object]] = {
    "map": check_map,
    "map_unfused": check_map,
    "sum": lambda got, x: close(got, x.sum()),
    "sum_rows": lambda got, x: close(got, x.sum(1)),
    "sum_columns": lambda got, x: close(got, x.sum(0)),
    "argmax": lambda got, x: x[got] == x.max(),
    "scan": lambda got, x: close(got[-1], x.sum()),
    "histogram": lambda got, x: close(got.sum(dtype=np.float64), x.size) and got[0] == (x < 1 / 256).sum(),
    "filter": lambda got, x: got.size == (x > 0.5).sum() and got.min() > 0.5,
    "transpose": lambda got, x: got.flags.c_contiguous and np.array_equal(got[5], x[:, 5]),
    "normal": lambda got, x: close(got.var(), 1, 8 / x.size**0.5),
    "sort": lambda got, x: ascends(got) and close(got.sum(), x.sum()),
    "sort_pairs": lambda got, x: ascends(x[got[::997]]),
    "matmul": check_matmul,
    "matmul_f16": check_matmul,
}


def main(calls: dict[str, Callable], upload: Callable, download: Callable, sync: Callable, device: str) -> None:
    """Measures a peer's calls, each a function of its row's inputs."""

    def make_row(name: str, suffix: str) -> Callable[[], float]:
        def row() -> float:
            call, size = calls[name], SIZES[suffix]
            host = inputs(name, size)
            arguments = [upload(array) for array in host]
            if not CHECKS[name](download(call(*arguments)), *host):
                raise ValueError("wrong result")

            def run() -> None:
                for _ in range(size.calls):
                    call(*arguments)
                sync()

            start = time.perf_counter()
            while time.perf_counter() - start < WARM_UP:
                run()
            return harness.median(run) / size.calls * size.unit

        row.__name__ = name + suffix
        return row

    harness.main([make_row(name, suffix) for name in calls for suffix in SIZES], device)
