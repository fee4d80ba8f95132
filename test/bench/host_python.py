"""The host rows through vkscript's own Python package, written as a user would."""

import os
import sys
from pathlib import Path

import numpy as np

import harness
import host_workload as work

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent.parent / "python"))
os.environ["VKSCRIPT_BINARY"] = os.environ["BENCH_VKSCRIPT"]

import vkscript  # noqa: E402

vk = vkscript.open()
saxpy = vk.kernel(HERE / "host_saxpy.comp")
X = vk.array("f32", work.input_values(work.N))


def saxpys(ys: list[vkscript.Buffer]) -> float:
    def run() -> None:
        for y, a in zip(ys, work.SCALARS, strict=True):
            saxpy(work.N, x=X, y=y, a=a)
        vk.sync()

    return work.microseconds_each(work.STEPS, run)


def chain() -> float:
    y = vk.buffer("f32", work.N)
    each = saxpys([y] * work.STEPS)
    work.check(y.read(), work.CALLS * sum(work.SCALARS))
    return each


def independent() -> float:
    ys = [vk.buffer("f32", work.N) for _ in range(work.STEPS)]
    each = saxpys(ys)
    for step in work.CHECKED_STEPS:
        work.check(ys[step].read(), work.CALLS * work.SCALARS[step])
    return each


def round_trip() -> float:
    y, want = vk.buffer("f32", work.N), 0

    def run() -> None:
        nonlocal want
        for _ in range(work.TRIPS):
            saxpy(work.N, x=X, y=y, a=1.0)
            want += 1
            assert y.get(0) == want, "a stale value was read"

    return work.microseconds_each(work.TRIPS, run)


def upload() -> float:
    data, buffer = np.array(work.transfer_data(), np.uint8), vk.buffer("u8", work.TRANSFER_BYTES)
    rate = work.gigabytes_per_second(work.TRANSFER_BYTES, lambda: (buffer.write(data), vk.sync()))
    assert np.array_equal(buffer.numpy(), data), "the buffer differs from the data"
    return rate


def download() -> float:
    data = np.array(work.transfer_data(), np.uint8)
    buffer, got = vk.array(data), np.zeros_like(data)
    rate = work.gigabytes_per_second(work.TRANSFER_BYTES, lambda: buffer.numpy(got))
    assert np.array_equal(got, data), "the download differs from the data"
    return rate


harness.main([chain, independent, round_trip, upload, download], vk.device().name)
