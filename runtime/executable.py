"""A compiled model, ready to run."""

import ctypes
import math
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from glow.runtime.allocator import Allocator
from glow.runtime.library import Library
from glow.runtime.storage import load_bundle, save_bundle
from glow.support.arrays import Array, aligned_bytes
from glow.support.dtypes import kind_of
from glow.support.errors import InputError, PipelineError, RunError
from glow.support.files import PathLike
from glow.support.interface import TensorInfo
from glow.targets.abi import ContextField, DescriptorField
from glow.targets.backend import Bundle
from glow.targets.machine import usable_cores

MAX_THREADS = 1024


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

    def run(self, inputs: Mapping[str, ArrayLike]) -> list[Array]:
        """Runs the model on arrays given by name, and returns new arrays in the order of `outputs`."""
        arrays = self._checked(inputs)
        with self._lock:
            if self._session is None:
                self._session = _Session(self._bundle, self._threads)
            return self._session.run(arrays)

    def save(self, path: PathLike) -> None:
        """Writes the bundle to a folder, in place of any bundle that is there."""
        save_bundle(self._bundle, Path(path))

    def _checked(self, inputs: Mapping[str, ArrayLike]) -> list[Array]:
        interface = self._bundle.interface
        if not isinstance(inputs, Mapping):
            raise InputError(f"the inputs must be a dictionary of arrays by name, not a {type(inputs).__name__}")
        missing = [info.name for info in interface.inputs if info.name not in inputs]
        if missing or len(inputs) != len(interface.inputs):
            for name in inputs:
                interface.input(name)
            raise InputError(f"missing input{'s' if len(missing) > 1 else ''} {', '.join(map(repr, missing))}")
        symbols: dict[str, int] = {}
        arrays = [_as_array(info, inputs[info.name]) for info in interface.inputs]
        for info, array in zip(interface.inputs, arrays):
            if array.shape != info.shape:
                info.check_shape(array.shape, symbols)
        return arrays


def load(path: PathLike, threads: int | None = None) -> Executable:
    """Loads a bundle that `Executable.save` or `model-compiler` wrote. Its code runs in this process, so trust it."""
    return Executable(load_bundle(Path(path)), threads)


def _as_array(info: TensorInfo, value: ArrayLike) -> Array:
    """An array must have the input's type. Python's lists and numbers are converted to it, if nothing is cut off."""
    try:
        array = np.asarray(value)
    except (ValueError, TypeError, RuntimeError):
        raise InputError(f"input '{info.name}' is not an array") from None
    if array.dtype != info.dtype and isinstance(value, list | tuple | int | float) and array.dtype.kind in "biuf":
        with np.errstate(all="ignore"):
            converted = array.astype(info.dtype)
        array = converted if kind_of(info.dtype) == "f" or np.array_equal(converted, array) else array
    if array.dtype != info.dtype:
        raise InputError(f"input '{info.name}' has type {array.dtype}, expected {info.dtype}")
    flags = array.flags
    return array if flags.c_contiguous and flags.aligned else array.copy(order="C")


class _Descriptors:
    """A pointer to the data and a pointer to the sizes, for each input or each output."""

    def __init__(self, infos: Sequence[TensorInfo]) -> None:
        self.sizes = [(ctypes.c_int64 * len(info.shape))() for info in infos]
        self.words = (ctypes.c_size_t * (len(DescriptorField) * len(infos)))()
        self.words[DescriptorField.SIZES :: len(DescriptorField)] = [ctypes.addressof(sizes) for sizes in self.sizes]
        self.address = ctypes.addressof(self.words)

    def set(self, position: int, array: Array) -> None:
        self.words[position * len(DescriptorField)] = array.ctypes.data
        self.sizes[position][:] = list(array.shape)

    def data(self, position: int) -> int:
        return int(self.words[position * len(DescriptorField)])


class _Session:
    """The loaded code, and the memory that it works in."""

    def __init__(self, bundle: Bundle, threads: int) -> None:
        self.library, self.allocator = Library(bundle, threads), Allocator()
        self.outputs = [(info, info.is_static) for info in bundle.interface.outputs]
        self.input_descriptors = _Descriptors(bundle.interface.inputs)
        self.output_descriptors = _Descriptors(bundle.interface.outputs)
        self.context = (ctypes.c_void_p * len(ContextField))()
        self.context[ContextField.ALLOCATE] = self.allocator.allocate
        self.context[ContextField.RELEASE] = self.allocator.release
        self.context[ContextField.PARALLEL_FOR] = self.library.parallel_for
        self.context[ContextField.POOL] = self.library.pool
        try:
            self.memories = bundle.weights, aligned_bytes(bundle.state_bytes), aligned_bytes(bundle.scratch_bytes)
        except (MemoryError, ValueError):
            raise RunError(f"out of memory: the model needs {bundle.scratch_bytes:,} bytes to work in") from None
        self.memories[1][:] = bundle.weights[bundle.weights.size - bundle.state_bytes :]
        pointers = (ctypes.addressof(self.context), *(memory.ctypes.data for memory in self.memories))
        self.arguments = (*pointers, self.input_descriptors.address, self.output_descriptors.address)

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        for position, array in enumerate(inputs):
            self.input_descriptors.set(position, array)
        results: dict[int, Array] = {}
        try:
            for position, (info, is_static) in enumerate(self.outputs):
                if is_static:
                    results[position] = np.empty(info.shape, info.dtype)  # type: ignore[type-var]
                    self.output_descriptors.set(position, results[position])
            if self.library.run(*self.arguments):
                raise RunError(ctypes.string_at(self.context[ContextField.ERROR] or 0).decode(errors="replace"))
            return [
                results[position] if position in results else self._take(position)
                for position in range(len(self.outputs))
            ]
        except (MemoryError, ValueError):
            raise RunError("out of memory for the model's outputs") from None
        finally:
            self.context[ContextField.ERROR] = None
            self.allocator.blocks.end_run()

    def _take(self, position: int) -> Array:
        dtype, shape = self.outputs[position][0].dtype, tuple(self.output_descriptors.sizes[position])
        block = self.allocator.blocks.take(self.output_descriptors.data(position), math.prod(shape) * dtype.itemsize)
        return block.view(dtype).reshape(shape)
