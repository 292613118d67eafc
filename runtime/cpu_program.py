"""Calls a bundle's native code."""

import ctypes
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from glow.runtime.allocator import Allocator
from glow.runtime.forking import notify_after_fork
from glow.runtime.library import Library, Pool
from glow.support.arrays import Array, address_of, aligned_bytes
from glow.support.errors import RunError
from glow.support.interface import TensorInfo
from glow.targets.abi import RECYCLING_CONTEXT_WORDS, ContextField, DescriptorField, RecyclerField
from glow.targets.backend import Program
from glow.targets.bundle import Bundle

DESCRIPTOR_WORDS = len(DescriptorField)


class CpuProgram(Program):
    """Calls that overlap share the code, the weights and the thread pool, and each has a workspace of its own."""

    def __init__(self, bundle: Bundle, threads: int) -> None:
        self._bundle, self._threads, self._library = bundle, threads, Library(bundle)
        self._pool: Pool | None = None
        self._lender: CpuProgram | None = None
        self._idle: list[_Workspace] = []
        # The state lies in the workspace, of which there is only one if calls take turns.
        self.is_reentrant = not bundle.state_bytes
        notify_after_fork(self)

    def borrow_pool(self, lender: "CpuProgram") -> None:
        """The pieces of a partitioned model take turns, so one pool serves them all."""
        self._lender = lender

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        owner = self._lender or self
        if owner._pool is None and self._threads > 1:
            owner._pool = Pool(owner._library, self._threads)
        try:
            workspace = self._idle.pop()
        except IndexError:
            workspace = _Workspace(self._bundle, self._library)
        try:
            return workspace.run(inputs, owner._pool)
        finally:
            self._idle.append(workspace)

    def _after_fork(self) -> None:
        """The child has none of the pool's threads, so its first call starts another."""
        self._pool = None


class _Descriptors:
    """A pointer to the data and a pointer to the sizes, for each input or each output."""

    def __init__(self, infos: Sequence[TensorInfo]) -> None:
        self.sizes = [(ctypes.c_int64 * len(info.shape))() for info in infos]
        self.words = (ctypes.c_size_t * (DESCRIPTOR_WORDS * len(infos)))()
        self.words[DescriptorField.SIZES :: DESCRIPTOR_WORDS] = [ctypes.addressof(sizes) for sizes in self.sizes]
        self.address = ctypes.addressof(self.words)

    def set(self, position: int, array: Array) -> None:
        self.words[position * DESCRIPTOR_WORDS] = address_of(array)
        self.sizes[position][:] = array.shape  # type: ignore[call-overload]

    def data(self, position: int) -> int:
        return int(self.words[position * DESCRIPTOR_WORDS])


class _Workspace:
    """The memory that one call works in."""

    def __init__(self, bundle: Bundle, library: Library) -> None:
        self.library, self.allocator = library, Allocator()
        interface = bundle.interface.flattened
        self.outputs = interface.outputs
        self.static_outputs = [(position, info) for position, info in enumerate(self.outputs) if info.is_static]
        self.dynamic_outputs = [position for position, info in enumerate(self.outputs) if not info.is_static]
        self.input_descriptors = _Descriptors(interface.inputs)
        self.output_descriptors = _Descriptors(interface.outputs)
        self.context = (ctypes.c_void_p * RECYCLING_CONTEXT_WORDS)()
        self.context[ContextField.ALLOCATE] = self.library.allocate
        self.context[ContextField.RELEASE] = self.library.release
        self.context[RecyclerField.HOST_ALLOCATE] = self.allocator.allocate
        self.context[RecyclerField.HOST_RELEASE] = self.allocator.release
        self.context[ContextField.PARALLEL_FOR] = self.library.parallel_for
        try:
            self.memories = bundle.weights, aligned_bytes(bundle.state_bytes), aligned_bytes(bundle.scratch_bytes)
        except (MemoryError, ValueError):
            raise RunError(f"out of memory: the model needs {bundle.scratch_bytes:,} bytes to work in") from None
        self.memories[1][:] = bundle.weights[bundle.weights.size - bundle.state_bytes :]
        pointers = (ctypes.addressof(self.context), *(memory.ctypes.data for memory in self.memories))
        descriptors = self.input_descriptors.address, self.output_descriptors.address
        self.arguments = tuple(map(ctypes.c_void_p, (*pointers, *descriptors)))

    def run(self, inputs: Sequence[Array], pool: Pool | None) -> list[Array]:
        self.context[ContextField.POOL] = pool.address if pool else None
        for position, array in enumerate(inputs):
            self.input_descriptors.set(position, array)
        results: list[Any] = [None] * len(self.outputs)
        is_clean = False
        try:
            for position, info in self.static_outputs:
                results[position] = np.empty(info.shape, info.dtype)  # type: ignore[type-var]
                self.output_descriptors.set(position, results[position])
            if self.library.run(*self.arguments):
                raise RunError(ctypes.string_at(self.context[ContextField.ERROR] or 0).decode(errors="replace"))
            for position in self.dynamic_outputs:
                results[position] = self._take(position)
            is_clean = not (self.dynamic_outputs or self.allocator.blocks.is_in_use)
            return results
        except (MemoryError, ValueError):
            raise RunError("out of memory for the model's outputs") from None
        finally:
            if not is_clean:
                self.context[ContextField.ERROR] = self.context[RecyclerField.COUNT] = None
                self.allocator.blocks.end_run()

    def _take(self, position: int) -> Array:
        dtype, shape = self.outputs[position].dtype, tuple(self.output_descriptors.sizes[position])
        block = self.allocator.blocks.take(self.output_descriptors.data(position), math.prod(shape) * dtype.itemsize)
        return block.view(dtype).reshape(shape)
