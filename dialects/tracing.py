"""Remembers what values of index type were traced back to. Tracing them again would be most of a tile's cost."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from xdsl.ir import SSAValue

from glow.dialects.index import Dim


@dataclass
class Traces:
    dims: dict[SSAValue | tuple[SSAValue, int], Dim] = field(default_factory=dict)
    """By the value, and also by the depth if the trace stopped short."""
    stops: int = 0
    """How often a trace has stopped short."""


TRACES: ContextVar[Traces | None] = ContextVar("traces", default=None)


@contextmanager
def remembering_traces() -> Iterator[None]:
    """For code that changes no loop's bounds and no index arithmetic that exists already, unless by `replace`."""
    token = TRACES.set(Traces())
    try:
        yield
    finally:
        TRACES.reset(token)


def forget_traces() -> None:
    if (traces := TRACES.get()) is not None:
        traces.dims.clear()
