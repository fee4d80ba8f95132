"""The Slang reload rows in SlangPy: told of each save, and with its own watcher."""

import time

import numpy as np
import slangpy as spy

import harness
import reload_workload as work


def set_up(watches: bool) -> tuple[spy.Device, spy.Buffer]:
    device = spy.Device(type=spy.DeviceType.vulkan, enable_hot_reload=watches)
    return device, device.create_buffer(data=np.zeros(1024, np.float32), usage=spy.BufferUsage.unordered_access)


def run(kernel: spy.ComputeKernel, y: spy.Buffer) -> float:
    kernel.dispatch(thread_count=[1024, 1, 1], vars={"y": y}, add=0.0)
    return float(y.to_numpy().view(np.float32)[1023])


def reload_slang() -> float:
    """Loads the module in a new session, as SlangPy's own reload does."""
    path = work.scratch("answer.slang")
    device, y = set_up(watches=False)

    def result() -> float:
        return run(device.create_compute_kernel(device.create_slang_session().load_program(str(path), ["main"])), y)

    return work.milliseconds_per_edit(path, work.SLANG, result)


def reload_slang_watched() -> float:
    path = work.scratch("watched.slang")
    path.write_text(work.SLANG.replace("VALUE", "0"))
    device, y = set_up(watches=True)
    device.set_hot_reload_delay(0)  # it is a second by default
    kernel = device.create_compute_kernel(device.load_program(str(path), ["main"]))
    results = [run(kernel, y)]

    def result() -> float:
        while (value := run(kernel, y)) == results[-1]:
            time.sleep(1e-4)
        results.append(value)
        return value

    return work.milliseconds_per_edit(path, work.SLANG, result)


harness.main([reload_slang, reload_slang_watched], set_up(watches=False)[0].info.adapter_name)
