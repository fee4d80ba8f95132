"""wgpu-py and SlangPy as peers, for devices that CuPy and PyTorch do not run on.

They have no array library, so they get only the elementwise cases in f32, each as a shader written for its shapes and
strides. The result's buffer is made beforehand, and a run of calls is one compute pass.
"""

import math
from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from data import NumpyData

GROUP, GROUPS_ACROSS = 256, 2**15


def _position(view: np.ndarray, owner: np.ndarray) -> str:
    """Returns where element i of a view lies in the array that owns its memory."""
    offset = (view.ctypes.data - owner.ctypes.data) // view.itemsize
    if view.flags.c_contiguous:
        return f"{offset}u + i"
    terms = [
        f"i / {math.prod(view.shape[axis + 1 :])}u % {length}u * {stride // view.itemsize}u"
        for axis, (length, stride) in enumerate(zip(view.shape, view.strides, strict=True))
        if stride
    ]
    return " + ".join([f"{offset}u", *terms])


class ShaderPeer(NumpyData):
    @abstractmethod
    def _prepare(self, body: str, arrays: list[np.ndarray], groups: tuple[int, int, int]) -> Callable[[], Any]:
        """Returns a call that runs the body for each i, on copies of the arrays named b0, b1 ..., and returns b0."""

    @abstractmethod
    def _read(self, buffer: Any) -> np.ndarray: ...

    def elementwise(self, expression: str, inputs: list[np.ndarray]) -> Callable[[], Any]:
        """Returns a call of an expression in x1, x2 ..., which WGSL and Slang spell alike."""
        views = np.broadcast_arrays(*inputs)
        owners, count = [x if x.base is None else x.base for x in inputs], views[0].size
        loads = [f"let x{k} = b{k}[{_position(*pair)}];" for k, pair in enumerate(zip(views, owners, strict=True), 1)]
        body = f"let i = id.y * {GROUP * GROUPS_ACROSS}u + id.x; if (i < {count}u) {{ {' '.join(loads)} b0[i] = {expression}; }}"
        groups = math.ceil(count / GROUP)
        grid = (min(groups, GROUPS_ACROSS), math.ceil(groups / GROUPS_ACROSS), 1)
        return self._prepare(body, [np.zeros(count, np.float32), *owners], grid)

    def digest(self, result: Any) -> list[float]:
        self.sync()
        return super().digest(self._read(result))


class Wgpu(ShaderPeer):
    def __init__(self) -> None:
        import wgpu

        adapter = wgpu.gpu.request_adapter_sync(power_preference="high-performance")
        self.device, self._gpu = adapter.info["device"], adapter.request_device_sync()
        self._flag = self._gpu.create_buffer(size=4, usage="COPY_SRC")
        self._pass: Any = None

    def _prepare(self, body: str, arrays: list[np.ndarray], groups: tuple[int, int, int]) -> Callable[[], Any]:
        buffers = [self._gpu.create_buffer_with_data(data=array, usage="STORAGE|COPY_SRC") for array in arrays]
        source = "".join(
            f"@group(0) @binding({k}) var<storage, {'read' if k else 'read_write'}> b{k}: array<f32>;" for k in range(len(arrays))
        )
        source += f"@compute @workgroup_size({GROUP}) fn main(@builtin(global_invocation_id) id: vec3<u32>) {{ {body} }}"
        pipeline = self._gpu.create_compute_pipeline(layout="auto", compute={"module": self._gpu.create_shader_module(code=source)})
        entries = [{"binding": k, "resource": {"buffer": buffer}} for k, buffer in enumerate(buffers)]
        bindings = self._gpu.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries)

        def call() -> Any:
            if not self._pass:
                self._encoder = self._gpu.create_command_encoder()
                self._pass = self._encoder.begin_compute_pass()
                self._pass.set_pipeline(pipeline)
                self._pass.set_bind_group(0, bindings)
            self._pass.dispatch_workgroups(*groups)
            return buffers[0]

        return call

    def sync(self) -> None:
        if self._pass:
            self._pass.end()
            self._gpu.queue.submit([self._encoder.finish()])
            self._gpu.queue.read_buffer(self._flag)
            self._pass = None

    def _read(self, buffer: Any) -> np.ndarray:
        return np.frombuffer(self._gpu.queue.read_buffer(buffer), np.float32)


class Slangpy(ShaderPeer):
    def __init__(self) -> None:
        import slangpy

        self._gpu, self._usage = slangpy.Device(slangpy.DeviceType.vulkan), slangpy.BufferUsage.unordered_access
        self.device, self._cursor = self._gpu.info.adapter_name, slangpy.ShaderCursor
        self._pass: Any = None

    def _prepare(self, body: str, arrays: list[np.ndarray], groups: tuple[int, int, int]) -> Callable[[], Any]:
        buffers = {f"b{k}": self._gpu.create_buffer(data=array, usage=self._usage) for k, array in enumerate(arrays)}
        source = "".join(f"RWStructuredBuffer<float> {name};" for name in buffers)
        source += f'[shader("compute")] [numthreads({GROUP}, 1, 1)] void main(uint3 id: SV_DispatchThreadID) {{ {body} }}'
        module = self._gpu.load_module_from_source(f"case{hash(source)}", source)
        kernel = self._gpu.create_compute_kernel(self._gpu.link_program([module], [module.entry_point("main")]))
        threads = [groups[0] * GROUP, groups[1], 1]

        def call() -> Any:
            if not self._pass:
                self._encoder = self._gpu.create_command_encoder()
                self._pass = self._encoder.begin_compute_pass()
                self._cursor(self._pass.bind_pipeline(kernel.pipeline)).write(buffers)
            self._pass.dispatch(threads)
            return buffers["b0"]

        return call

    def sync(self) -> None:
        if self._pass:
            self._pass.end()
            self._gpu.wait_for_submit(self._gpu.submit_command_buffer(self._encoder.finish()))
            self._pass = None

    def _read(self, buffer: Any) -> np.ndarray:
        return np.asarray(buffer.to_numpy()).view(np.float32)
