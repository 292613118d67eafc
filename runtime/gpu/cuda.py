"""The CUDA launch code. The weights and the arena stay on the device, and a call that comes again replays a graph."""

import math
import time
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from glow.runtime.gpu.copies import Copier
from glow.runtime.gpu.dlpack import Borrowed, borrow, is_on
from glow.runtime.gpu.driver import Call, Driver
from glow.runtime.gpu.outputs import DeviceOutputs, callers_stream
from glow.runtime.gpu.plan import ARENA, WEIGHTS, Launch, Plan, Tensor
from glow.runtime.gpu.pool import OutOfDeviceMemory, Pool
from glow.runtime.gpu.program import GpuProgram, Trace
from glow.support.arrays import Array
from glow.support.errors import RunError
from glow.targets.bundle import Bundle
from glow.targets.gpu import CUDA_ARCHITECTURES, capability_of


class CudaProgram(GpuProgram):
    def __init__(self, bundle: Bundle, driver: Driver, outputs_on_device: bool) -> None:
        super().__init__(bundle, driver.name, Pool(driver.allocate, driver.free))
        plan, self._driver, self._copier = self._plan, driver, Copier(driver)
        self._outputs = DeviceOutputs(driver, self._copier) if outputs_on_device else None
        self._bases: dict[str | int, int] = {}
        driver.on_collection(self, partial(_release, driver, self._bases, self._pool))
        _require_capability(driver, plan.arch)
        _require_shared_memory(driver, plan)
        with driver.current():
            free = driver.free_bytes()
            try:
                self._bases[WEIGHTS] = driver.allocate(bundle.weights.size)
                self._bases[ARENA] = driver.allocate(plan.arena_bytes)
                self._copier.upload(self._bases[WEIGHTS], bundle.weights)
                self._copier.wait()
                sizes = {kernel.name: kernel.dynamic_shared_bytes for kernel in plan.kernels}
                self._functions = driver.load(bundle.objects[1], sizes) if sizes else []
            except OutOfDeviceMemory:
                raise plan.out_of_memory(driver.name, bundle.weights.size, free) from None

    def takes(self, value: object) -> bool:
        return is_on(value, self._driver.dlpack_device)

    def run(self, inputs: Sequence[Any]) -> list[Any]:
        """A borrowed input must be copied before its owner changes it, so a run waits unless it is on their stream."""
        driver, stream = self._driver, callers_stream.get()
        with self._copier.lock, driver.current(), driver.on(stream):
            sources = self._sources(inputs)
            try:
                trace = self._start(sources)
                if self._outputs is None:
                    return self._results(trace)
                outputs = self._on_device(trace, self._outputs)
                if stream is None or self._plan.checks:
                    self._results(trace, reads_outputs=False)
                return outputs
            except OutOfDeviceMemory:
                self._copier.wait()
                raise RunError(f"too little memory on {driver.name} to run; free some, or earlier outputs") from None
            except BaseException:
                self._copier.wait()
                raise

    def _sources(self, inputs: Sequence[Any]) -> list[Array | Borrowed]:
        pairs = zip(self._interface.inputs, inputs)
        stream = self._driver.dlpack_stream
        sources = [borrow(info, x, stream) if self.takes(x) else np.asarray(x) for info, x in pairs]
        if any(isinstance(source, Borrowed) for source in sources):
            symbols: dict[str, int] = {}
            for info, source in zip(self._interface.inputs, sources):
                info.check_shape(source.shape, symbols)
        return sources

    def _on_device(self, trace: Trace, outputs: DeviceOutputs) -> list[Any]:
        copies = []
        for info, tensor, shape in zip(self._interface.outputs, trace.outputs, trace.shapes):
            size = math.prod(shape) * info.dtype.itemsize
            try:
                copies.append(outputs.copy_of(self._address(tensor), size, shape, info.dtype))
            except OutOfDeviceMemory:
                problem = f"too little memory on {self._driver.name} for output '{info.name}', of {size:,} bytes"
                raise RunError(f"{problem}; free earlier outputs") from None
        return copies

    def _address(self, tensor: Tensor) -> int:
        return tensor.offset + (tensor.memory if isinstance(tensor.memory, int) else self._bases[tensor.memory])

    def _write(self, tensor: Tensor, source: Array | Borrowed) -> None:
        if not isinstance(source, Borrowed):
            self._copier.upload(self._address(tensor), source)
        elif tensor.size:
            self._driver.copy(self._address(tensor), source.pointer, tensor.size)

    def _read(self, tensors: Sequence[Tensor]) -> list[Array]:
        arrays = [self._copier.download(self._address(tensor), tensor.size) for tensor in tensors]
        self._copier.wait()
        return arrays

    def _call(self, launch: Launch) -> Call:
        kernel = self._plan.kernels[launch.kernel]
        words = [self._address(x) if isinstance(x, Tensor) else int(x) for x in launch.arguments]
        function = self._functions[launch.kernel]
        return Call(function, launch.grid, kernel.threads, words, kernel.dynamic_shared_bytes, kernel.starts_early)

    def _launch(self, launches: list[Launch]) -> None:
        for launch in launches:
            self._driver.launch(self._call(launch))

    def _record(self, launches: list[Launch]) -> Any:
        return self._driver.record(list(map(self._call, launches)))

    def _replay(self, recording: Any) -> None:
        self._driver.replay(recording)

    def _forget_all(self) -> None:
        super()._forget_all()
        if self._outputs is not None:
            self._outputs.pool.trim()

    def launch_times(self, repeats: int) -> list[tuple[str, float]]:
        """The kernel and the seconds of each launch of the last call, from a graph that runs it so many times."""
        times = []
        with self._driver.current():
            for launch in self._launches:
                graph = self._record([launch] * repeats)
                for _ in range(2):
                    # The first time uploads the graph.
                    start = time.perf_counter()
                    self._replay(graph)
                    self._driver.synchronize()
                times.append((self._plan.kernels[launch.kernel].name, (time.perf_counter() - start) / repeats))
        return times


def _require_capability(driver: Driver, arch: str) -> None:
    if driver.capability >= capability_of(arch):
        return
    older = [known for known in CUDA_ARCHITECTURES if capability_of(known) <= driver.capability]
    advice = f'target="cuda{{arch={older[-1]}}}"' if older else f'target="webgpu"; cuda needs {CUDA_ARCHITECTURES[0]}'
    found = ".".join(map(str, driver.capability))
    raise RunError(f"{driver.name} is too old for code for {arch}: its compute capability is {found}. Use {advice}")


def _require_shared_memory(driver: Driver, plan: Plan) -> None:
    for kernel in plan.kernels:
        if kernel.shared_bytes > driver.shared_bytes:
            raise RunError(
                f"the kernel {kernel.name} needs {kernel.shared_bytes:,} bytes of shared memory, and a block of "
                f"{driver.name} has {driver.shared_bytes:,}. Give it a schedule with smaller tiles or fewer stages"
            )


def _release(driver: Driver, bases: Mapping[str | int, int], pool: Pool) -> None:
    pool.trim()
    for pointer in bases.values():
        driver.free(pointer)
    driver.unload()
