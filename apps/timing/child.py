"""Keeps an object in a child process, so that code which crashes or hangs there cannot harm this one.

The child is not forked, since neither a GPU's driver nor a worker of Dask allows that.
"""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar

from glow.support.errors import GlowError, GlowWarning, RunError
from glow.support.inputs import note_input, noted_inputs, protecting_inputs

T = TypeVar("T")
R = TypeVar("R")
P = ParamSpec("P")


class Child(Generic[T]):
    """After a crash or a hang, the next call finds a new process with the object as it was at first."""

    def __init__(self, held: T) -> None:
        self._held = held
        self._running: tuple[subprocess.Popen[bytes], Connection] | None = None

    def call(
        self, seconds: float | None, function: Callable[Concatenate[T, P], R], *arguments: P.args, **options: P.kwargs
    ) -> R:
        """Gives `function(held, ...)`. A crash, or taking more than `seconds`, is a `RunError`."""
        process, connection = self._running or self._start()
        try:
            connection.send((function, arguments, options))
            if not connection.poll(seconds):
                self.stop()
                raise RunError(f"it was stopped after {seconds:.0f} s")
            outcome, messages, inputs = connection.recv()
        except (EOFError, ConnectionError):
            status = process.wait()
            self.stop()
            raise RunError(f"it crashed ({signal.strsignal(-status) if status < 0 else f'status {status}'})") from None
        for path in inputs:
            note_input(path)
        for message in messages:
            warnings.warn(message, GlowWarning, stacklevel=2)
        if isinstance(outcome, GlowError | MemoryError):
            raise outcome
        result: R = outcome
        return result

    def _start(self) -> tuple[subprocess.Popen[bytes], Connection]:
        ours, theirs = Pipe()
        code = f"import sys; sys.path[:] = {sys.path!r}; import {__name__} as child; child.serve({theirs.fileno()})"
        # In a group of its own, it does not get the Ctrl-C that is meant for this process.
        process = subprocess.Popen(
            [sys.executable, "-c", code], stdin=subprocess.PIPE, pass_fds=[theirs.fileno()], process_group=0
        )
        theirs.close()
        self._running = process, ours
        ours.send(self._held)
        return self._running

    def stop(self) -> None:
        if self._running is not None:
            (process, connection), self._running = self._running, None
            process.kill()
            process.communicate()
            connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()


def serve(descriptor: int) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    connection = Connection(descriptor)
    with suppress(EOFError, ConnectionError), protecting_inputs():
        held = connection.recv()
        while True:
            function, arguments, options = connection.recv()
            with warnings.catch_warnings(record=True) as caught:
                try:
                    outcome: Any = function(held, *arguments, **options)
                except (GlowError, MemoryError) as error:
                    outcome = error
            sys.stdout.flush()
            connection.send((outcome, [str(warning.message) for warning in caught], noted_inputs()))


def _end_with_parent() -> None:
    """The parent holds the other end of the standard input, and writes nothing."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)
