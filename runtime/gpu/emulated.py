"""A driver whose device is this process: its memory is numpy's, and its kernels are compiled for the CPU."""

import ctypes
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from glow.runtime.gpu.dlpack import CPU
from glow.runtime.gpu.driver import Call, Driver
from glow.runtime.gpu.pool import OutOfDeviceMemory
from glow.runtime.image import Image
from glow.support.arrays import Array, aligned_bytes
from glow.support.errors import BundleError, RunError
from glow.targets.gpu import BINDING_ALIGNMENT, Gpu, capability_of
from glow.targets.machine import Machine
from glow.targets.processor import host_features, require_host_triple

ENTRY_PREFIX = "emulate_"
"""int32 emulate_KERNEL(arguments, grid x, grid y, grid z, threads). It gives 0, or the number of a fault."""
FAULTS = {
    1: "only some threads of a block reached a barrier or a shuffle",
    2: "an asynchronous copy or a load of matrices has an address that is not aligned",
}
POISON = 0xFF
"""New memory holds NaNs, so that a kernel which reads what nothing wrote gets a wrong result."""

Entry = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, *[ctypes.c_int32] * 4)


def require_completed(kernel: str, status: int) -> None:
    if status:
        raise RunError(f"in the kernel {kernel}, {FAULTS[status]}")


class EmulatedDriver(Driver):
    name = "the CUDA emulator"
    dlpack_device, dlpack_stream = (CPU, 0), None

    def __init__(self, machine: Machine | None, gpu: Gpu, memory_bytes: int) -> None:
        if (
            machine is None
            or machine.triple != require_host_triple()
            or not host_features().issuperset(machine.features)
        ):
            raise BundleError("the emulator runs only on machines like the one that compiled the model")
        self.capability, self.shared_bytes, self._memory_bytes = capability_of(gpu.arch), gpu.shared_bytes, memory_bytes
        self._allocations: dict[int, Array] = {}
        self._image: Image | None = None

    def current(self) -> AbstractContextManager[None]:
        return nullcontext()

    def free_bytes(self) -> int:
        return self._memory_bytes - sum(array.size for array in list(self._allocations.values()))

    def allocate(self, size: int) -> int:
        try:
            if size > self.free_bytes():
                raise MemoryError
            array = aligned_bytes(size + BINDING_ALIGNMENT)
        except MemoryError:
            raise OutOfDeviceMemory from None
        array[:] = POISON
        skipped = -array.ctypes.data % BINDING_ALIGNMENT
        self._allocations[array.ctypes.data + skipped] = array[skipped : skipped + size]
        return int(array.ctypes.data + skipped)

    def free(self, pointer: int) -> None:
        del self._allocations[pointer]

    def pinned(self, size: int) -> Array:
        return aligned_bytes(size)

    def upload(self, pointer: int, array: Array) -> None:
        ctypes.memmove(pointer, array.ctypes.data, array.nbytes)

    def download(self, array: Array, pointer: int) -> None:
        ctypes.memmove(array.ctypes.data, pointer, array.nbytes)

    def copy(self, target: int, source: int, size: int) -> None:
        ctypes.memmove(target, source, size)

    def load(self, code: bytes, shared_bytes: Mapping[str, int]) -> list[Any]:
        self._image = image = Image([code])
        return [(name, Entry(image[ENTRY_PREFIX + name])) for name in shared_bytes]

    def unload(self) -> None:
        self._image = None

    def launch(self, call: Call) -> None:
        name, entry = call.function
        arguments = (ctypes.c_uint64 * len(call.arguments))(*call.arguments)
        require_completed(name, entry(arguments, *call.grid, call.threads))

    def record(self, calls: Sequence[Call]) -> Sequence[Call]:
        return calls

    def replay(self, graph: Sequence[Call]) -> None:
        for call in graph:
            self.launch(call)

    def synchronize(self) -> None:
        """Everything has happened already."""

    def on(self, stream: int | None) -> AbstractContextManager[None]:
        return nullcontext()

    def wait_for(self, stream: int) -> None:
        """There are no other streams."""

    def hold_back(self, stream: int) -> None:
        """There are no other streams."""
