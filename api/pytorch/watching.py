"""Tells whether a tensor still holds what was compiled in.

A tensor's version counter is not enough: a write through `.data` or through numpy leaves it as it is. So memory that
only PyTorch can reach is marked copy-on-write, a mark that any write removes, and all other memory is read again.
"""

import ctypes
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from weakref import WeakKeyDictionary

import numpy as np
import torch

from glow.support.arrays import Array

ROW_WORDS = 1024
_FACTORS = np.random.default_rng(0).integers(0, 2**63, ROW_WORDS, np.uint64) * np.uint64(2) + np.uint64(1)
"""They are odd, so a change to any one word changes its row's sum, and they differ, so the order counts too."""
BYTES_PER_THREAD = 4 << 20
"""Reading fewer takes about as long as starting a thread."""
OWN_REFERENCES = 2
"""To a storage: its tensor's and Python's. A further one may be another library's view."""

_marks = WeakKeyDictionary[torch.UntypedStorage, object]()
"""Each marking is told from the last by a new object, since several compiled functions may watch one storage."""


def _mark_of(tensor: torch.Tensor) -> object | None:
    """The same for as long as nothing writes to the storage, and None where that cannot be known."""
    storage = tensor.untyped_storage()
    # Memory that numpy or a mapped file shares cannot be resized.
    if not storage.resizable():
        return None
    if torch._C._is_cow_tensor(tensor):  # type: ignore[attr-defined]
        return _marks.get(storage)
    _marks.pop(storage, None)
    is_private = tensor.requires_grad or tensor._use_count() == 1  # type: ignore[attr-defined]
    if is_private and torch._C._storage_Use_Count(storage._cdata) <= OWN_REFERENCES:
        with suppress(RuntimeError):
            # The clone dies at once, so the next write takes the memory back without copying it.
            torch._lazy_clone(tensor)
            _marks[storage] = object()
    return _marks.get(storage)


class Watch:
    def __init__(self, tensor: torch.Tensor) -> None:
        self._mark, self._address, self._layout = _mark_of(tensor), _address_of(tensor), _layout_of(tensor)
        self._memory = _memory_of(tensor)
        self._digest, self._next_mark = self._read(), self._mark

    def glance(self, tensor: torch.Tensor) -> bool | None:
        """Whether it is the same, or None if only `reread` can tell. Another tensor with the same contents will do."""
        if _layout_of(tensor) != self._layout:
            return False
        mark, address = _mark_of(tensor), _address_of(tensor)
        if mark is not None and mark is self._mark and address == self._address:
            return True
        if address != self._address:
            self._address, self._memory = address, _memory_of(tensor)
        self._mark, self._next_mark = None, mark
        return None

    def reread(self) -> bool:
        is_same = self._read() == self._digest
        self._mark = self._next_mark if is_same else None
        return is_same

    @property
    def bytes_to_read(self) -> int:
        return self._memory[0].nbytes

    def _read(self) -> bytes:
        rows, rest = self._memory
        return (np.einsum("ij,j->i", rows, _FACTORS).tobytes() if len(rows) else b"") + rest.tobytes()


def changed(watches: Mapping[int, Watch], tensors: Sequence[torch.Tensor], threads: int) -> list[int]:
    """The positions of the tensors that no longer hold what their watches saw."""
    verdicts = {position: watch.glance(tensors[position]) for position, watch in watches.items()}
    unsure = sorted((i for i, verdict in verdicts.items() if verdict is None), key=lambda i: watches[i].bytes_to_read)
    shares = min(threads, 1 + sum(watches[i].bytes_to_read for i in unsure) // BYTES_PER_THREAD)

    def reread(share: int) -> None:
        verdicts.update({position: watches[position].reread() for position in unsure[share::shares]})

    helpers = [threading.Thread(target=reread, args=(share,)) for share in range(1, shares)]
    for helper in helpers:
        helper.start()
    reread(0)
    for helper in helpers:
        helper.join()
    return [position for position, verdict in verdicts.items() if not verdict]


def _address_of(tensor: torch.Tensor) -> int:
    """`data_ptr` would count as a write."""
    return int(tensor.const_data_ptr())  # type: ignore[attr-defined]


def _layout_of(tensor: torch.Tensor) -> object:
    return tensor.shape, tensor.stride(), tensor.dtype


def _memory_of(tensor: torch.Tensor) -> tuple[Array, Array]:
    """From the first element to the last, as whole rows of words and the bytes that remain."""
    span = 1 + sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride())) if tensor.numel() else 0
    buffer = (ctypes.c_char * (span * tensor.itemsize)).from_address(_address_of(tensor)) if span else b""
    memory = np.frombuffer(memoryview(buffer), np.uint8)
    whole = memory.size - memory.size % _FACTORS.nbytes
    return memory[:whole].view(np.uint64).reshape(-1, ROW_WORDS), memory[whole:]
