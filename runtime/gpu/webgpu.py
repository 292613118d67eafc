"""Runs WGSL kernels through wgpu, on Vulkan, Metal or DirectX. The weights and the arena stay on the device."""

import bisect
import threading
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from glow.runtime.gpu.adapters import ENTRY, library, open_device, require_limits
from glow.runtime.gpu.plan import Memory, Plan, Tensor
from glow.support.arrays import Array
from glow.support.errors import RunError
from glow.targets.backend import Program
from glow.targets.bundle import Bundle

WORD = 4
"""Every copy and every binding is a whole number of these."""

_queue_lock = threading.Lock()
"""All models share one device, whose errors and mapped buffers wgpu tracks without regard to threads."""


def _words(size: int) -> int:
    return max(size + -size % WORD, WORD)


class _Buffers:
    """One memory of the plan. If it is larger than a buffer may be, it is cut between its tensors."""

    def __init__(self, device: Any, plan: Plan, memory: Memory) -> None:
        limit, usage = device.limits["max-buffer-size"], library().BufferUsage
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
        flags = usage.STORAGE | usage.COPY_SRC | usage.COPY_DST
        self.buffers = [device.create_buffer(size=end - start, usage=flags) for start, end in self.spans]

    def place(self, tensor: Tensor) -> tuple[Any, int]:
        number = bisect.bisect(self.spans, tensor.offset, key=lambda span: span[0]) - 1
        return self.buffers[number], tensor.offset - self.spans[number][0]


class WebGpuProgram(Program):
    def __init__(self, bundle: Bundle, adapter: str) -> None:
        self._plan = plan = Plan.decoded(bundle.objects[0])
        self._interface, wgpu = bundle.interface, library()
        self._results = (*plan.outputs, *(check.flag for check in plan.checks))
        self._opened = open_device(adapter)
        self._opened.require_own_process()
        self._device = self._opened.device
        with _queue_lock:
            try:
                require_limits(plan, self._device)
                self._memories = {memory: _Buffers(self._device, plan, memory) for memory in ("weights", "arena")}
                size, usage = sum(_words(x.size) for x in self._results), wgpu.BufferUsage
                self._readback = self._device.create_buffer(size=_words(size), usage=usage.MAP_READ | usage.COPY_DST)
                for buffer, (start, end) in zip(self._memories["weights"].buffers, self._memories["weights"].spans):
                    self._write(buffer, 0, bundle.weights[start:end])
                self._steps = self._prepare([code.decode() for code in bundle.objects[1:]])
            except wgpu.GPUError as error:
                if isinstance(error, wgpu.GPUOutOfMemoryError) or "memory" in str(error).lower():
                    raise plan.out_of_memory(self._device.adapter.summary, bundle.weights.size) from None
                raise RunError(f"WebGPU refused the model: {error}") from None

    def _place(self, tensor: Tensor) -> tuple[Any, int]:
        return self._memories[tensor.memory].place(tensor)

    def _prepare(self, sources: Sequence[str]) -> list[tuple[Any, Any, tuple[int, ...]]]:
        """The pipeline, the bind group and the grid of each launch."""
        device, steps, made = self._device, [], {}
        for launch in self._plan.launches:
            if launch.kernel not in made:
                # One buffer cannot be bound both to be read and to be written, so all bindings allow both.
                binding = {"visibility": library().ShaderStage.COMPUTE, "buffer": {"type": "storage"}}
                entries = [{"binding": number, **binding} for number in range(len(launch.arguments))]
                layout = device.create_bind_group_layout(entries=entries)
                stage = {"module": device.create_shader_module(code=sources[launch.kernel]), "entry_point": ENTRY}
                layouts = device.create_pipeline_layout(bind_group_layouts=[layout])
                made[launch.kernel] = layout, device.create_compute_pipeline(layout=layouts, compute=stage)
            layout, pipeline = made[launch.kernel]
            entries = []
            for number, tensor in enumerate(launch.arguments):
                buffer, offset = self._place(tensor)
                resource = {"buffer": buffer, "offset": offset, "size": _words(tensor.size)}
                entries.append({"binding": number, "resource": resource})
            steps.append((pipeline, device.create_bind_group(layout=layout, entries=entries), launch.grid))
        return steps

    def _write(self, buffer: Any, offset: int, array: Array) -> None:
        data = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
        if data.size:
            self._device.queue.write_buffer(
                buffer, offset, np.pad(data, (0, -data.size % WORD)) if data.size % WORD else data
            )

    def run(self, inputs: Sequence[Any]) -> list[Any]:
        self._opened.require_own_process()
        with _queue_lock:
            try:
                results = self._run(inputs)
            except library().GPUError as error:
                raise RunError(f"WebGPU failed: {error}") from None
        self._plan.require_passed(results[len(self._plan.outputs) :])
        return [data.view(info.dtype).reshape(info.shape) for info, data in zip(self._interface.outputs, results)]

    def _run(self, inputs: Sequence[Array]) -> list[Array]:
        for tensor, array in zip(self._plan.inputs, inputs):
            self._write(*self._place(tensor), array)
        encoder = self._device.create_command_encoder()
        compute = encoder.begin_compute_pass()
        for pipeline, bindings, grid in self._steps:
            compute.set_pipeline(pipeline)
            compute.set_bind_group(0, bindings)
            compute.dispatch_workgroups(*grid)
        compute.end()
        starts = [0, *np.cumsum([_words(tensor.size) for tensor in self._results]).tolist()]
        for tensor, start in zip(self._results, starts):
            encoder.copy_buffer_to_buffer(*self._place(tensor), self._readback, start, _words(tensor.size))
        self._device.queue.submit([encoder.finish()])
        self._readback.map_sync("READ")
        try:
            data = np.frombuffer(self._readback.read_mapped(copy=False), np.uint8)
            return [data[start : start + tensor.size].copy() for tensor, start in zip(self._results, starts)]
        finally:
            self._readback.unmap()

    def statistics(self) -> Mapping[str, float]:
        return self._plan.statistics
