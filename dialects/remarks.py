"""What passes have to say short of an error, such as why they left an op alone, for whoever is listening."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from xdsl.ir import Operation

from glow.dialects.locations import located
from glow.support.diagnostics import Diagnostic, Severity, diagnostics_of

__all__ = ["remark"]

Listener = Callable[[Diagnostic], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def remark(op: Operation, message: str, severity: Severity = "remark") -> None:
    """`glow-opt` shows remarks with `--remarks`, and warnings and notes always.

    >>> remark(loop, "stays: it is too short")
    """
    if (listener := _listener.get()) is not None:
        for diagnostic in diagnostics_of(located(op, message), severity):
            listener(diagnostic)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
