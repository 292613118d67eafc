"""Notes from passes on what they chose not to do, for whoever is listening."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from xdsl.ir import Operation

Listener = Callable[[Operation, str], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def remark(op: Operation, message: str) -> None:
    if (listener := _listener.get()) is not None:
        listener(op, message)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
