"""Loads a bundle's code into this process, and starts its thread pool."""

import ctypes
import os
import weakref
from collections.abc import Callable

from glow.runtime.linker import Image
from glow.support.arrays import aligned_bytes
from glow.support.errors import BundleError
from glow.targets.abi import ENTRY_SYMBOL
from glow.targets.bundle import Bundle
from glow.targets.machine import host_features
from glow.targets.triples import X86_LINUX

POINTER, INT64 = ctypes.c_void_p, ctypes.c_int64


class Library:
    def __init__(self, bundle: Bundle) -> None:
        machine = bundle.machine
        if machine is None or machine.triple != X86_LINUX:
            target = machine.triple if machine else bundle.backend
            raise BundleError(f"the model was compiled for {target}, and this machine is {X86_LINUX}")
        if missing := [feature for feature in machine.features if feature not in host_features()]:
            raise BundleError(f"the model was compiled for {machine.cpu}, and this CPU lacks {', '.join(missing)}")
        self._code, self._deployment = Image(bundle.objects), bundle.deployment
        self.run: Callable[..., int] = ctypes.CFUNCTYPE(ctypes.c_int32, *[POINTER] * 6)(self[ENTRY_SYMBOL])
        self.allocate, self.release = self["glow_recycling_allocate"], self["glow_recycling_release"]
        self.parallel_for = self["glow_parallel_for"]

    def __getitem__(self, name: str) -> int:
        return self._code[self._deployment.symbol(name) if self._deployment else name]


class Pool:
    """Its threads end when it does."""

    def __init__(self, library: Library, threads: int) -> None:
        memory = aligned_bytes(ctypes.CFUNCTYPE(INT64, INT64)(library["glow_pool_bytes"])(threads))
        self.address: int = memory.ctypes.data
        ctypes.CFUNCTYPE(None, POINTER, INT64)(library["glow_pool_start"])(self.address, threads)
        stop = ctypes.CFUNCTYPE(None, POINTER)(library["glow_pool_stop"])
        weakref.finalize(self, _stop_pool, stop, self.address, os.getpid(), (memory, library))


def _stop_pool(stop: Callable[[int], None], pool: int, owner: int, kept_alive: object) -> None:
    # A forked child has the pool's memory, but none of its threads.
    if os.getpid() == owner:
        stop(pool)
