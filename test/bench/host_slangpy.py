"""The host rows in SlangPy: its low-level API, with one compute pass and only the changed arguments bound anew."""

import numpy as np
import slangpy as spy

import harness
import host_workload as work

SOURCE = f"""
StructuredBuffer<float> x;
RWStructuredBuffer<float> y;
[shader("compute")] [numthreads(256, 1, 1)]
void main(uint3 id : SV_DispatchThreadID, uniform float a) {{ if (id.x < {work.N}) y[id.x] += a * x[id.x]; }}
"""

device = spy.Device(type=spy.DeviceType.vulkan)
module = device.load_module_from_source("saxpy", SOURCE)
pipeline = device.create_compute_pipeline(device.link_program([module], [module.entry_point("main")]))


def buffer_of(data):
    return device.create_buffer(usage=spy.BufferUsage.shader_resource | spy.BufferUsage.unordered_access, data=data)


X = buffer_of(np.array(work.input_values(work.N), np.float32))


def zeros():
    return buffer_of(np.zeros(work.N, np.float32))


def read(y):
    return y.to_numpy().view(np.float32).tolist()


def submit(steps):
    encoder, bound = device.create_command_encoder(), None
    with encoder.begin_compute_pass() as compute:
        cursor = spy.ShaderCursor(compute.bind_pipeline(pipeline))
        cursor["x"], scalars = X, cursor.find_entry_point(0)
        for y, a in steps:
            if y is not bound:
                cursor["y"] = bound = y
            scalars["a"] = a
            compute.dispatch([work.N, 1, 1])
    device.submit_command_buffer(encoder.finish())


def saxpys(ys):
    steps = list(zip(ys, work.SCALARS, strict=True))
    return work.microseconds_each(work.STEPS, lambda: (submit(steps), device.wait()))


def chain():
    y = zeros()
    each = saxpys([y] * work.STEPS)
    work.check(read(y), work.CALLS * sum(work.SCALARS))
    return each


def round_trip():
    y, want = zeros(), 0

    def run():
        nonlocal want
        for _ in range(work.TRIPS):
            submit([(y, 1.0)])
            want += 1
            assert y.to_numpy().view(np.float32)[0] == want, "a stale value was read"

    return work.microseconds_each(work.TRIPS, run)


def upload():
    data = np.array(work.transfer_data(), np.uint8)
    buffer = buffer_of(np.zeros_like(data))
    rate = work.gigabytes_per_second(work.TRANSFER_BYTES, lambda: (buffer.copy_from_numpy(data), device.wait()))
    assert np.array_equal(buffer.to_numpy(), data), "the buffer differs from the data"
    return rate


def download():
    data = np.array(work.transfer_data(), np.uint8)
    buffer = buffer_of(data)
    rate = work.gigabytes_per_second(work.TRANSFER_BYTES, buffer.to_numpy)
    assert np.array_equal(buffer.to_numpy(), data), "the download differs from the data"
    return rate


harness.main([chain, round_trip, upload, download], device.info.adapter_name)
