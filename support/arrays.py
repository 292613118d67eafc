"""Array types and aligned memory."""

import ctypes
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
DType = np.dtype[Any]

ALIGNMENT = 64
"""Bytes. A cache line, and the widest vector."""


def align(size: int) -> int:
    return -(-size // ALIGNMENT) * ALIGNMENT


def address_of(array: Array) -> int:
    """Ten times faster than `array.ctypes.data`. numpy's ABI has the pointer right after the object's header."""
    return ctypes.c_size_t.from_address(id(array) + object.__basicsize__).value


def aligned_bytes(size: int) -> Array:
    """Zeroed memory that starts on a cache line."""
    memory = np.zeros(size + ALIGNMENT, np.uint8)
    start = -memory.ctypes.data % ALIGNMENT
    return memory[start : start + size]


def raw_bytes(array: Array) -> memoryview:
    """The elements in row-major order, copied only if they are not stored so."""
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
