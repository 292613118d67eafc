"""Shares the kernels of a model between this process and some workers."""

from __future__ import annotations

import sys
import threading
from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pickle import PicklingError
from queue import Empty, SimpleQueue
from typing import Protocol, Self

from xdsl.dialects.builtin import ModuleOp

from glow.backends.cpu.kernels import lowering
from glow.backends.cpu.kernels.extraction import Kernel
from glow.backends.cpu.kernels.lowering import KernelCode, lower_kernel
from glow.backends.cpu.kernels.pickling import pickled
from glow.backends.llvm.codegen import ask_worker, borrowed_worker, start_workers
from glow.passes.manager.runner import PassManager
from glow.support.errors import GlowError
from glow.support.garbage import collect_recent
from glow.support.host.cores import usable_cores
from glow.targets.bundle import Bundle

OPS_PER_WORKER = 100
"""Of a model as it is read. For fewer, a worker takes longer to load the compiler than it can save."""
MAX_WORKERS = 7


class KernelStore(Protocol):
    """Keeps code by the fingerprint of its kernel."""

    def load(self, fingerprint: str) -> bytes | None: ...

    def store(self, fingerprint: str, code: bytes) -> None: ...


class KernelCompiler:
    """Enter it early, so that the workers are ready when the kernels are."""

    def __init__(self, manager: PassManager, store: KernelStore | None, workers: int = 0) -> None:
        self._manager, self._store, self._workers = manager, store, workers
        self._waiting: SimpleQueue[Kernel | None] = SimpleQueue()
        self._outcomes: dict[Kernel, Future[KernelCode | None]] = {}
        """None if a worker has failed."""
        self._stored: set[Kernel] = set()

    def __enter__(self) -> Self:
        # One generates the code of the kernels that this process lowers.
        start_workers(self._workers + 1)
        for _ in range(self._workers):
            threading.Thread(target=self._keep_worker_busy, daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        while self._next() is not None:
            pass
        for _ in range(self._workers):
            self._waiting.put(None)

    def add(self, kernel: Kernel) -> None:
        """Unless the store has its code, the next free worker starts on it."""
        self._outcomes[kernel] = Future()
        if self._store and (found := self._store.load(kernel.fingerprint)) is not None:
            self._stored.add(kernel)
            self._outcomes[kernel].set_result(KernelCode.unpacked(found))
        else:
            self._waiting.put(kernel)

    def finish(self) -> dict[Kernel, KernelCode]:
        """Compiles what the workers have not taken, and waits for the rest."""
        # LLVM takes less time over a kernel than the passes do, so one more process keeps up with this one.
        with ThreadPoolExecutor(1) as generating:
            own = {kernel: self._compile_here(kernel, generating) for kernel in iter(self._next, None)}
            # What a worker could not compile is tried here, where an error has its place in the user's file.
            for kernel, outcome in self._outcomes.items():
                if kernel not in own and outcome.result() is None:
                    own[kernel] = self._compile_here(kernel, generating)
            results = {kernel: own.get(kernel, outcome).result() for kernel, outcome in self._outcomes.items()}
        finished = {kernel: code for kernel, code in results.items() if code is not None}
        for kernel, code in finished.items():
            if self._store and kernel not in self._stored:
                self._store.store(kernel.fingerprint, code.packed())
        return finished

    def _next(self) -> Kernel | None:
        with suppress(Empty):
            return self._waiting.get_nowait()
        return None

    def _compile_here(self, kernel: Kernel, generating: ThreadPoolExecutor) -> Future[KernelCode | None]:
        # Nothing older refers to a copy, so the next collection frees all that is made from it.
        collect_recent()
        request, scratch_bytes = lower_kernel(kernel.module.clone(), kernel.name, self._manager)
        return generating.submit(lambda: KernelCode(ask_worker(request), scratch_bytes))

    def _keep_worker_busy(self) -> None:
        request = {"path": sys.path, "module": lowering.__name__}
        # A plugin's attribute on one of Glow's ops may not be fit for pickling.
        with suppress(GlowError, OSError, AttributeError, PicklingError), borrowed_worker() as worker:
            worker.compile(request | {"function": lowering.prepare_worker.__name__})
            request["function"] = lowering.compile_in_worker.__name__
            for kernel in iter(self._waiting.get, None):
                code = None
                try:
                    arguments = {"kernel": pickled(kernel.module).hex(), "name": kernel.name}
                    code = KernelCode.unpacked(worker.compile(request | arguments))
                finally:
                    self._outcomes[kernel].set_result(code)


def workers_for(module: ModuleOp) -> int:
    return min(usable_cores() - 1, MAX_WORKERS, sum(1 for _ in module.walk()) // OPS_PER_WORKER)


def linked(callers: Bundle, kernels: Collection[KernelCode]) -> Bundle:
    """The kernels' objects come last, and their scratch memory follows that of the callers."""
    objects = (*callers.objects, *(kernel.object for kernel in kernels))
    scratch_bytes = callers.scratch_bytes + max((kernel.scratch_bytes for kernel in kernels), default=0)
    return replace(callers, objects=objects, scratch_bytes=scratch_bytes)
