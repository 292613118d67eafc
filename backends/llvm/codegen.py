"""Compiles LLVM IR to object code in worker processes, since LLVM holds a global lock and aborts on fatal errors."""

import atexit
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import llvmlite

from glow.backends.llvm.machine_code import late_functions
from glow.support.errors import IRError
from glow.support.host.forks import after_fork
from glow.targets.machine import Machine, relocation_model_for

WORKER = Path(__file__).with_name("worker.py")
SHOWN_CHARACTERS = 600


class _Worker:
    def __init__(self) -> None:
        # Run as a script, the worker starts quickly and never imports the user's `__main__`.
        search_path = [str(Path(llvmlite.__file__).parent.parent), os.environ.get("PYTHONPATH", "")]
        self._messages = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-P", str(WORKER)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._messages,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, search_path))},
        )

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def compile(self, request: Mapping[str, object]) -> bytes:
        assert self._process.stdin is not None and self._process.stdout is not None
        # A worker that has died is noticed below.
        with suppress(OSError):
            self._process.stdin.write(json.dumps(request).encode() + b"\n")
            self._process.stdin.flush()
        if (reply := self._process.stdout.readline()).endswith(b"\n"):
            return bytes.fromhex(reply.decode())
        status = self._process.wait()
        self._messages.seek(0)
        reason = self._messages.read(SHOWN_CHARACTERS).decode(errors="replace").strip() or f"exit status {status}"
        raise IRError(f"LLVM could not compile the module: {reason}")

    def stop(self) -> None:
        self._process.kill()
        self._process.communicate()
        self._messages.close()


_idle: list[_Worker] = []
"""Starting a worker takes longer than compiling a small model, so they are kept."""
after_fork(_idle.clear)


@atexit.register
def stop_workers() -> None:
    while _idle:
        _idle.pop().stop()


def start_workers(count: int) -> None:
    """Until that many are idle. They load LLVM while this process is still busy with the passes."""
    _idle.extend(_Worker() for _ in range(count - len(_idle)))


def _take_worker() -> _Worker:
    with suppress(IndexError):
        while not (worker := _idle.pop()).is_alive:
            worker.stop()
        return worker
    return _Worker()


@contextmanager
def borrowed_worker() -> Iterator[_Worker]:
    worker = _take_worker()
    try:
        yield worker
    except BaseException:
        worker.stop()
        raise
    _idle.append(worker)


def ask_worker(request: Mapping[str, object]) -> bytes:
    """The request is the arguments of the worker's `compile_object`, or of another function that it names."""
    with borrowed_worker() as worker:
        return worker.compile(request)


def request_for(
    modules: Sequence[str], machine: Machine, exports: Mapping[str, str] | None, relocation_model: str | None = None
) -> dict[str, Any]:
    """For one object from all the modules. With `exports`, it defines only those symbols, each under its new name."""
    return {
        "modules": list(modules),
        "exports": None if exports is None else dict(exports),
        "triple": machine.triple,
        "features": machine.features,
        "relocation_model": relocation_model_for(machine, relocation_model),
        "late_functions": late_functions(machine.system),
    }


def compile_linked(
    modules: Sequence[str], machine: Machine, exports: Mapping[str, str] | None, relocation_model: str | None = None
) -> bytes:
    return ask_worker(request_for(modules, machine, exports, relocation_model))


def compile_modules(modules: Sequence[str], machine: Machine) -> list[bytes]:
    """Compiles all the modules at once, each in a worker of its own."""
    with ThreadPoolExecutor(len(modules)) as executor:
        return list(executor.map(lambda text: compile_linked([text], machine, None), modules))
