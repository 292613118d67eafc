"""Memory for buffers whose sizes are only known at run time."""

import ctypes
from collections import defaultdict

import numpy as np

from glow.support.arrays import ALIGNMENT, Array

_ALLOCATE = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int64)
_RELEASE = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)
SIZE_BITS = 3
"""Sizes are rounded up to this many significant bits, so that similar requests share blocks."""


class Blocks:
    """Keeps the blocks of one run for the next, since fresh pages are slow to touch."""

    def __init__(self) -> None:
        self._live: dict[int, Array] = {}
        self._free: dict[int, list[tuple[int, Array]]] = defaultdict(list)
        self._spare: dict[int, list[tuple[int, Array]]] = defaultdict(list)

    @property
    def is_in_use(self) -> bool:
        """Whether `end_run` has anything to do."""
        return bool(self._live or self._free)

    def allocate(self, context: int, size: int) -> int:
        """Gives 0 if there is not enough memory."""
        if size < 0:
            return 0
        step = 1 << max(size.bit_length() - SIZE_BITS, 0)
        size = -(-size // step) * step + ALIGNMENT
        if reusable := self._free[size] or self._spare[size]:
            address, block = reusable.pop()
        else:
            try:
                block = np.empty(size, np.uint8)
            except (MemoryError, ValueError):
                return 0
            address = block.ctypes.data + -block.ctypes.data % ALIGNMENT
        self._live[address] = block
        return address

    def release(self, context: int, address: int) -> None:
        if (block := self._live.pop(address, None)) is not None:
            self._free[block.size].append((address, block))

    def take(self, address: int, size: int) -> Array:
        """Hands over a block that holds an output."""
        block = self._live.pop(address)
        start = address - block.ctypes.data
        return block[start : start + size]

    def end_run(self) -> None:
        """Frees what the run left, and drops the blocks that it did not need."""
        for address in list(self._live):
            self.release(0, address)
        if self._free:
            self._spare, self._free = self._free, defaultdict(list)


class Allocator:
    """`Blocks`, with the function pointers through which compiled code reaches it."""

    def __init__(self) -> None:
        self.blocks = Blocks()
        self._callbacks = _ALLOCATE(self.blocks.allocate), _RELEASE(self.blocks.release)
        self.allocate, self.release = (ctypes.cast(callback, ctypes.c_void_p).value for callback in self._callbacks)
