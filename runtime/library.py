"""Loads a bundle's code into this process, and starts its thread pool."""

import ctypes
import os
import weakref
from collections.abc import Callable

from glow.runtime.linker import Image
from glow.support.arrays import aligned_bytes
from glow.support.errors import BundleError
from glow.targets.abi import ENTRY_SYMBOL
from glow.targets.backend import Bundle
from glow.targets.machine import host_features

POINTER, INT64 = ctypes.c_void_p, ctypes.c_int64


class Library:
    def __init__(self, bundle: Bundle, threads: int) -> None:
        machine = bundle.machine
        if bundle.backend != "cpu" or not machine.triple.startswith("x86_64-"):
            raise BundleError(f"the model was compiled for {bundle.backend} on {machine.triple}, not for this machine")
        if missing := [feature for feature in machine.features if feature not in host_features()]:
            raise BundleError(f"the model was compiled for {machine.cpu}, and this CPU lacks {', '.join(missing)}")
        self._code = Image(bundle.objects)
        self.run: Callable[..., int] = ctypes.CFUNCTYPE(ctypes.c_int32, *[POINTER] * 6)(self._code[ENTRY_SYMBOL])
        self.allocate: int = self._code["glow_recycling_allocate"]
        self.release: int = self._code["glow_recycling_release"]
        self.parallel_for: int = self._code["glow_parallel_for"]
        self.pool = self._start_pool(threads) if threads > 1 else 0

    def _start_pool(self, threads: int) -> int:
        memory = aligned_bytes(ctypes.CFUNCTYPE(INT64, INT64)(self._code["glow_pool_bytes"])(threads))
        ctypes.CFUNCTYPE(None, POINTER, INT64)(self._code["glow_pool_start"])(memory.ctypes.data, threads)
        stop = ctypes.CFUNCTYPE(None, POINTER)(self._code["glow_pool_stop"])
        weakref.finalize(self, _stop_pool, stop, memory.ctypes.data, os.getpid(), (memory, self._code))
        return memory.ctypes.data


def _stop_pool(stop: Callable[[int], None], pool: int, owner: int, kept_alive: object) -> None:
    # A forked child has the pool's memory, but none of its threads.
    if os.getpid() == owner:
        stop(pool)
