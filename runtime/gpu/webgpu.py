"""Runs WGSL kernels through wgpu, on Vulkan, Metal or DirectX. The weights and the arena stay on the device."""

import bisect
import threading
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from glow.runtime.gpu.adapters import ENTRY, library, open_device, require_limits
from glow.runtime.gpu.plan import ARENA, WEIGHTS, Launch, Plan, Tensor
from glow.runtime.gpu.pool import OutOfDeviceMemory, Pool
from glow.runtime.gpu.program import GpuProgram
from glow.support.arrays import Array
from glow.support.errors import RunError
from glow.targets.bundle import Bundle
from glow.targets.gpu import BINDING_ALIGNMENT

WORD = 4
"""Every copy and every binding is a whole number of these."""
WIDEST_ELEMENT = 8
"""A binding must hold at least one element, even that of an empty tensor."""
SCALAR_BYTES = 16
"""For each of a kernel's scalars, in its uniform buffer."""

_queue_lock = threading.Lock()
"""All models share one device, whose errors and mapped buffers wgpu tracks without regard to threads."""


def _words(size: int) -> int:
    return max(size + -size % WORD, WORD)


def _new_buffer(device: Any, size: int) -> Any:
    usage = library().BufferUsage
    return device.create_buffer(size=size, usage=usage.STORAGE | usage.COPY_SRC | usage.COPY_DST)


def _is_for_memory(error: Exception) -> bool:
    return isinstance(error, library().GPUOutOfMemoryError) or "memory" in str(error).lower()


class _Blocks:
    """The buffers of the pool."""

    def __init__(self, device: Any) -> None:
        self._device, self.buffers = device, dict[int, Any]()

    def allocate(self, size: int) -> int:
        if size > self._device.limits["max-buffer-size"]:
            raise OutOfDeviceMemory
        try:
            buffer = _new_buffer(self._device, size)
        except library().GPUError as error:
            if _is_for_memory(error):
                raise OutOfDeviceMemory from None
            raise
        self.buffers[id(buffer)] = buffer
        return id(buffer)

    def free(self, block: int) -> None:
        del self.buffers[block]


class _Buffers:
    """One memory of the plan. If it is larger than a buffer may be, it is cut between its tensors."""

    def __init__(self, device: Any, plan: Plan, memory: str) -> None:
        limit = device.limits["max-buffer-size"]
        clusters: list[list[int]] = []
        for tensor in sorted((x for x in plan.tensors if x.memory == memory), key=lambda x: x.offset):
            end = tensor.offset + _words(tensor.size)
            if clusters and tensor.offset < clusters[-1][1]:
                clusters[-1][1] = max(clusters[-1][1], end)
            else:
                clusters.append([tensor.offset, end])
            if clusters[-1][1] - clusters[-1][0] > limit:
                raise RunError(
                    f"{tensor.name} does not fit this adapter's buffers of {limit:,} bytes; use a smaller batch"
                )
        self.spans: list[list[int]] = []
        for start, end in clusters:
            if self.spans and end - self.spans[-1][0] <= limit:
                self.spans[-1][1] = end
            else:
                self.spans.append([start, end])
        self.buffers = [_new_buffer(device, end - start) for start, end in self.spans]

    def place(self, tensor: Tensor) -> tuple[Any, int]:
        number = bisect.bisect(self.spans, tensor.offset, key=lambda span: span[0]) - 1
        return self.buffers[number], tensor.offset - self.spans[number][0]


class WebGpuProgram(GpuProgram):
    def __init__(self, bundle: Bundle, adapter: str) -> None:
        self._opened = open_device(adapter)
        self._opened.require_own_process()
        self._device = device = self._opened.device
        self._blocks = _Blocks(device)
        super().__init__(bundle, device.adapter.summary, Pool(self._blocks.allocate, self._blocks.free))
        plan = self._plan
        self._readback: Any = None
        with _queue_lock:
            try:
                require_limits(plan, device)
                self._memories = {memory: _Buffers(device, plan, memory) for memory in (WEIGHTS, ARENA)}
                for buffer, (start, end) in zip(self._memories[WEIGHTS].buffers, self._memories[WEIGHTS].spans):
                    self._fill(buffer, 0, bundle.weights[start:end])
                self._sources, self._pipelines = bundle.objects[1:], dict[int, tuple[Any, Any]]()
            except library().GPUError as error:
                if _is_for_memory(error):
                    raise plan.out_of_memory(self._device_name, bundle.weights.size) from None
                raise RunError(f"WebGPU refused the model: {error}") from None

    def run(self, inputs: Sequence[Any]) -> list[Any]:
        self._opened.require_own_process()
        with _queue_lock:
            try:
                return self._results(self._start(inputs))
            except library().GPUError as error:
                raise RunError(f"WebGPU failed: {error}") from None

    def _place(self, tensor: Tensor) -> tuple[Any, int]:
        if isinstance(tensor.memory, int):
            return self._blocks.buffers[tensor.memory], tensor.offset
        return self._memories[tensor.memory].place(tensor)

    def _pipeline(self, kernel: int, buffers: int, has_scalars: bool) -> tuple[Any, Any]:
        """With the layout of its bindings."""
        if kernel not in self._pipelines:
            # One buffer cannot be bound both to be read and to be written, so all bindings allow both.
            device, types = self._device, ["storage"] * buffers + (["uniform"] if has_scalars else [])
            stage = library().ShaderStage.COMPUTE
            entries = [{"binding": n, "visibility": stage, "buffer": {"type": type}} for n, type in enumerate(types)]
            layout = device.create_bind_group_layout(entries=entries)
            code = {"module": device.create_shader_module(code=self._sources[kernel].decode()), "entry_point": ENTRY}
            layouts = device.create_pipeline_layout(bind_group_layouts=[layout])
            self._pipelines[kernel] = device.create_compute_pipeline(layout=layouts, compute=code), layout
        return self._pipelines[kernel]

    def _binding(self, tensor: Tensor) -> dict[str, Any]:
        if tensor.size > (limit := self._device.limits["max-storage-buffer-binding-size"]):
            problem = f"{tensor.name} has {tensor.size:,} bytes, and a binding of this adapter holds {limit:,}"
            raise RunError(f"{problem}; use smaller inputs, or pin their shapes")
        if not tensor.size:
            return {"buffer": _new_buffer(self._device, WIDEST_ELEMENT), "offset": 0, "size": WIDEST_ELEMENT}
        buffer, offset = self._place(tensor)
        return {"buffer": buffer, "offset": offset, "size": _words(tensor.size)}

    def _record(self, launches: list[Launch]) -> list[tuple[Any, Any, tuple[int, ...]]]:
        """The pipeline, the bind group and the grid of each launch. All their scalars lie in one buffer."""
        device, steps = self._device, []
        scalars = [
            b"".join(x.to_bytes(SCALAR_BYTES, "little") for x in y.arguments if isinstance(x, int)) for y in launches
        ]
        padded = [own + bytes(-len(own) % BINDING_ALIGNMENT) for own in scalars]
        usage = library().BufferUsage.UNIFORM
        uniforms = device.create_buffer_with_data(data=b"".join(padded), usage=usage) if any(scalars) else None
        for launch, own, offset in zip(launches, scalars, accumulate(map(len, padded), initial=0)):
            resources = [self._binding(x) for x in launch.arguments if isinstance(x, Tensor)]
            pipeline, layout = self._pipeline(launch.kernel, len(resources), bool(own))
            resources += [{"buffer": uniforms, "offset": offset, "size": len(own)}] if own else []
            entries = [{"binding": number, "resource": resource} for number, resource in enumerate(resources)]
            steps.append((pipeline, device.create_bind_group(layout=layout, entries=entries), launch.grid))
        return steps

    def _replay(self, recording: Any) -> None:
        encoder = self._device.create_command_encoder()
        compute = encoder.begin_compute_pass()
        for pipeline, bindings, grid in recording:
            compute.set_pipeline(pipeline)
            compute.set_bind_group(0, bindings)
            compute.dispatch_workgroups(*grid)
        compute.end()
        self._device.queue.submit([encoder.finish()])

    def _launch(self, launches: list[Launch]) -> None:
        self._replay(self._record(launches))

    def _write(self, tensor: Tensor, source: Array) -> None:
        self._fill(*self._place(tensor), source)

    def _fill(self, buffer: Any, offset: int, array: Array) -> None:
        data = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
        if data.size:
            self._device.queue.write_buffer(
                buffer, offset, np.pad(data, (0, -data.size % WORD)) if data.size % WORD else data
            )

    def _read(self, tensors: Sequence[Tensor]) -> list[Array]:
        whole = [tensor.part(-(tensor.offset % WORD), _words(tensor.offset % WORD + tensor.size)) for tensor in tensors]
        *starts, size = accumulate((tensor.size for tensor in whole), initial=0)
        if self._readback is None or self._readback.size < size:
            usage = library().BufferUsage
            self._readback = self._device.create_buffer(size=_words(size), usage=usage.MAP_READ | usage.COPY_DST)
        encoder = self._device.create_command_encoder()
        for tensor, start in zip(whole, starts):
            encoder.copy_buffer_to_buffer(*self._place(tensor), self._readback, start, tensor.size)
        self._device.queue.submit([encoder.finish()])
        self._readback.map_sync("READ")
        try:
            data = np.frombuffer(self._readback.read_mapped(copy=False), np.uint8)
            return [data[start + x.offset % WORD :][: x.size].copy() for x, start in zip(tensors, starts)]
        finally:
            self._readback.unmap()
