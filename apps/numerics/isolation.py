"""Runs code in a child process, since that of a faulty pass may write anywhere or never end."""

import faulthandler
import multiprocessing
import os
import signal
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import NoReturn, TypeVar

from glow.support.errors import GlowError, RunError

Result = TypeVar("Result")
Abort = Callable[[GlowError], NoReturn]
"""Ends the child at once, and has the parent raise the error."""


def run_apart(work: Callable[[Abort], Result], seconds: float | None) -> Result:
    forking = multiprocessing.get_context("fork")
    receiver, sender = forking.Pipe(duplex=False)
    child = forking.Process(target=_work_and_send, args=(work, sender), daemon=True)
    child.start()
    sender.close()
    try:
        if not receiver.poll(seconds):
            raise RunError(f"it was stopped after {seconds:.0f} s")
        outcome: Result | GlowError = receiver.recv()
    except EOFError:
        child.join()
        status = child.exitcode or 0
        raise RunError(f"it crashed ({signal.strsignal(-status) if status < 0 else f'status {status}'})") from None
    finally:
        child.kill()
        child.join()
        receiver.close()
    if isinstance(outcome, GlowError):
        raise outcome
    return outcome


def _work_and_send(work: Callable[[Abort], object], sender: Connection) -> None:
    def abort(error: GlowError) -> NoReturn:
        sender.send(error)
        os._exit(1)

    # The parent reports a crash, and Python's stack says nothing about it.
    faulthandler.disable()
    try:
        sender.send(work(abort))
    except GlowError as error:
        abort(error)
