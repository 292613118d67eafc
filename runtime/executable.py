"""A compiled model, ready to run."""

import ctypes
import math
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from glow.runtime.allocator import Allocator
from glow.runtime.arguments import input_arrays, output_values
from glow.runtime.library import Library
from glow.runtime.storage import load_bundle, save_bundle
from glow.support.arrays import Array, address_of, aligned_bytes
from glow.support.errors import PipelineError, RunError
from glow.support.files import PathLike
from glow.support.interface import TensorInfo
from glow.targets.abi import RECYCLING_CONTEXT_WORDS, ContextField, DescriptorField, RecyclerField
from glow.targets.backend import Bundle
from glow.targets.machine import usable_cores

MAX_THREADS = 1024
DESCRIPTOR_WORDS = len(DescriptorField)


def thread_count(threads: int | None) -> int:
    if threads is None:
        return usable_cores()
    if not isinstance(threads, int | np.integer) or not 1 <= threads <= MAX_THREADS:
        raise PipelineError(f"threads must be a whole number from 1 to {MAX_THREADS}, not {threads!r}")
    return int(threads)


class Executable:
    """Made by `glow.compile` and `glow.load`. Calls from several threads are safe, and take turns."""

    def __init__(self, bundle: Bundle, threads: int | None = None) -> None:
        self._bundle, self._threads = bundle, thread_count(threads)
        self._lock = threading.Lock()
        # Loaded on first use, so that a model for another CPU can still be saved.
        self._session: _Session | None = None

    @property
    def inputs(self) -> list[TensorInfo]:
        return list(self._bundle.interface.inputs)

    @property
    def outputs(self) -> list[TensorInfo]:
        return list(self._bundle.interface.outputs)

    def run(self, inputs: Mapping[str, Any]) -> list[Any]:
        """Runs the model on arrays given by name, and returns new arrays in the order of `outputs`.

        A sequence is a list of arrays, and an empty optional is None.
        """
        interface = self._bundle.interface
        arrays = input_arrays(interface, inputs)
        with self._lock:
            if self._session is None:
                self._session = _Session(self._bundle, self._threads)
            results = self._session.run(arrays)
        return results if len(results) == len(interface.outputs) else output_values(interface.outputs, results)

    def save(self, path: PathLike) -> None:
        """Writes the bundle to a folder, in place of any bundle that is there."""
        save_bundle(self._bundle, Path(path))


def load(path: PathLike, threads: int | None = None) -> Executable:
    """Loads a bundle that `Executable.save` or `model-compiler` wrote. Its code runs in this process, so trust it."""
    return Executable(load_bundle(Path(path)), threads)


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


class _Session:
    """The loaded code, and the memory that it works in."""

    def __init__(self, bundle: Bundle, threads: int) -> None:
        self.library, self.allocator = Library(bundle, threads), Allocator()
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
        self.context[ContextField.POOL] = self.library.pool
        try:
            self.memories = bundle.weights, aligned_bytes(bundle.state_bytes), aligned_bytes(bundle.scratch_bytes)
        except (MemoryError, ValueError):
            raise RunError(f"out of memory: the model needs {bundle.scratch_bytes:,} bytes to work in") from None
        self.memories[1][:] = bundle.weights[bundle.weights.size - bundle.state_bytes :]
        pointers = (ctypes.addressof(self.context), *(memory.ctypes.data for memory in self.memories))
        descriptors = self.input_descriptors.address, self.output_descriptors.address
        self.arguments = tuple(map(ctypes.c_void_p, (*pointers, *descriptors)))

    def run(self, inputs: Sequence[Array]) -> list[Array]:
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
