"""The host rows in CuPy: a raw kernel with its arguments converted beforehand, and CUDA graphs for replay."""

import sys

import cupy as cp
import cupyx
import numpy as np

import harness
import host_workload as work

SOURCE = """extern "C" __global__ void saxpy(const float* x, float* y, float a, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}"""
PROCESS = f"""
import cupy as cp, numpy as np
x, y = cp.asarray(np.float32([1, 2, 3])), cp.zeros(3, np.float32)
cp.RawKernel({SOURCE!r}, "saxpy")((1,), (256,), (x, y, np.float32(2), np.int32(3)))
print(*y.get().astype(int))
"""

saxpy = cp.RawKernel(SOURCE, "saxpy").kernel
sync = cp.cuda.runtime.deviceSynchronize
GRID, BLOCK, COUNT = (work.N // 256,), (256,), np.int32(work.N)
SCALARS = list(np.array(work.SCALARS, np.float32))
X = cp.asarray(np.array(work.input_values(work.N), np.float32))


def chain_steps():
    """Returns each step's output and scalar, and the check for after all calls."""
    y = cp.zeros(work.N, np.float32)
    return [(y, a) for a in SCALARS], lambda: work.check(y.tolist(), work.CALLS * sum(work.SCALARS))


def independent_steps():
    steps = [(cp.zeros(work.N, np.float32), a) for a in SCALARS]

    def verify():
        for step in work.CHECKED_STEPS:
            work.check(steps[step][0].tolist(), work.CALLS * work.SCALARS[step])

    return steps, verify


def issue(steps):
    for y, a in steps:
        saxpy(GRID, BLOCK, (X, y, a, COUNT))


def timed(run, verify):
    sync()
    each = work.microseconds_each(work.STEPS, lambda: (run(), sync()))
    verify()
    return each


def direct(steps, verify):
    return timed(lambda: issue(steps), verify)


def replayed(steps, verify, branches=1):
    """Branches of a graph may overlap, so independent steps are dealt out among them."""
    origin, *others = streams = [cp.cuda.Stream(non_blocking=True) for _ in range(branches)]
    events = [cp.cuda.Event(disable_timing=True) for _ in streams]
    origin.begin_capture()
    origin.record(events[0])
    for stream in others:
        stream.wait_event(events[0])
    for branch, stream in enumerate(streams):
        with stream:
            issue(steps[branch::branches])
    for stream, event in zip(others, events[1:]):
        origin.wait_event(stream.record(event))
    graph = origin.end_capture()
    return timed(lambda: graph.launch(origin), verify)


def chain():
    return direct(*chain_steps())


def independent():
    return direct(*independent_steps())


def replay_chain():
    return replayed(*chain_steps())


def replay_independent():
    return min(replayed(*independent_steps(), branches) for branches in (1, 4, 16))


def round_trip():
    y, first, want = cp.zeros(work.N, np.float32), cupyx.empty_pinned(1, np.float32), 0
    arguments, download, address, view = (X, y, np.float32(1), COUNT), y.data.copy_to_host, first.ctypes.data, first.data

    def run():
        nonlocal want
        for _ in range(work.TRIPS):
            saxpy(GRID, BLOCK, arguments)
            download(address, 4)
            want += 1
            assert view[0] == want, "a stale value was read"

    return work.microseconds_each(work.TRIPS, run)


def new_buffer():
    count = work.MIB // 4
    x, y = cp.asarray(np.float32(work.input_values(count))), None
    grid, a, n = (count // 256,), np.float32(2), np.int32(count)

    def run():
        nonlocal y
        for _ in range(work.NEW_BUFFERS):
            y = cp.zeros(count, np.float32)
            saxpy(grid, BLOCK, (x, y, a, n))
        sync()

    each = work.microseconds_each(work.NEW_BUFFERS, run)
    work.check(y.tolist(), 2)
    return each


def upload():
    data, buffer = np.array(work.transfer_data(), np.uint8), cp.zeros(work.TRANSFER_BYTES, np.uint8)
    rate = work.gigabytes_per_second(work.TRANSFER_BYTES, lambda: (buffer.set(data), sync()))
    assert np.array_equal(buffer.get(), data), "the buffer differs from the data"
    return rate


def download():
    data = np.array(work.transfer_data(), np.uint8)
    buffer, got = cp.asarray(data), np.zeros_like(data)
    rate = work.gigabytes_per_second(work.TRANSFER_BYTES, lambda: buffer.get(out=got))
    assert np.array_equal(got, data), "the download differs from the data"
    return rate


def load_npy():
    path, loaded = work.npy_file(), None

    def copied(mapped):
        array = cp.empty(mapped.shape, mapped.dtype)
        array.set(mapped)
        return array

    def rate(to_device):
        def run():
            nonlocal loaded
            loaded = to_device(np.asarray(np.load(path, mmap_mode="r")))
            sync()

        measured = work.gigabytes_per_second(work.NPY_BYTES, run)
        work.check_npy(lambda i: float(loaded[i]))
        return measured

    return max(rate(cp.asarray), rate(copied))


def process():
    return work.process_milliseconds([sys.executable, "-c", PROCESS])


harness.main(
    [chain, independent, replay_chain, replay_independent, round_trip, new_buffer, upload, download, load_npy, process],
    cp.cuda.runtime.getDeviceProperties(0)["name"].decode(),
)
