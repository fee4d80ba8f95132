"""The Slang reload row in SlangPy. It is told of the save, and loads the module in a new session, as its own reload does."""

import numpy as np
import slangpy as spy

import harness
import reload_workload as work

device = spy.Device(type=spy.DeviceType.vulkan, enable_hot_reload=False)


def reload_slang() -> float:
    path = work.scratch("answer.slang")
    y = device.create_buffer(data=np.zeros(1024, np.float32), usage=spy.BufferUsage.unordered_access)

    def result() -> float:
        program = device.create_slang_session().load_program(str(path), ["main"])
        device.create_compute_kernel(program).dispatch(thread_count=[1024, 1, 1], vars={"y": y}, add=0.0)
        return float(y.to_numpy().view(np.float32)[1023])

    return work.milliseconds_per_edit(path, work.SLANG, result)


harness.main([reload_slang], device.info.adapter_name)
