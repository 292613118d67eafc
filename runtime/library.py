"""Loads a bundle's code into this process, and starts its thread pool."""

import ctypes
import os
from functools import partial

from glow.runtime.host import POINTER, Finalizer, host_code, host_function
from glow.runtime.linker import Image
from glow.support.arrays import aligned_bytes
from glow.support.errors import BundleError
from glow.targets.abi import CHECKPOINT_SYMBOL, ENTRY_SYMBOL
from glow.targets.bundle import Bundle
from glow.targets.machine import host_features
from glow.targets.triples import X86_LINUX

INT64 = ctypes.c_int64


def require_this_machine(bundle: Bundle) -> None:
    machine = bundle.machine
    if machine is None or machine.triple != X86_LINUX:
        target = machine.triple if machine else bundle.backend
        raise BundleError(f"the model was compiled for {target}, and this machine is {X86_LINUX}")
    if missing := [feature for feature in machine.features if feature not in host_features()]:
        raise BundleError(f"the model was compiled for {machine.cpu}, and this CPU lacks {', '.join(missing)}")


class Library:
    def __init__(self, bundle: Bundle) -> None:
        require_this_machine(bundle)
        self._deployment = bundle.deployment
        self._code = Image(bundle.objects, {self._symbol(CHECKPOINT_SYMBOL): host_code()["glow_host_checkpoint"]})
        self.entry = self[ENTRY_SYMBOL]
        self.allocate, self.release = self["glow_recycling_allocate"], self["glow_recycling_release"]
        self.parallel_for = self["glow_parallel_for"]

    def __getitem__(self, name: str) -> int:
        return self._code[self._symbol(name)]

    def _symbol(self, name: str) -> str:
        return self._deployment.symbol(name) if self._deployment else name


class Pool:
    """Its threads end when it does."""

    def __init__(self, library: Library, threads: int) -> None:
        memory = aligned_bytes(ctypes.CFUNCTYPE(INT64, INT64)(library["glow_pool_bytes"])(threads))
        self.address: int = memory.ctypes.data
        stop = host_function("glow_host_stop_pool", POINTER, POINTER, ctypes.c_int32)
        # It comes first, so that no exception can leave threads running in memory that is freed.
        self._finalizer = Finalizer(
            partial(stop, library["glow_pool_stop"], self.address, os.getpid()), memory, library
        )
        ctypes.CFUNCTYPE(None, POINTER, INT64)(library["glow_pool_start"])(self.address, threads)
