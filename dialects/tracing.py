"""Remembers what values of index type were traced back to. Tracing them again would be most of a tile's cost."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from xdsl.ir import SSAValue

from glow.dialects.index import Dim


@dataclass
class Traces:
    dims: dict[SSAValue | tuple[SSAValue, int], Dim] = field(default_factory=dict)
    """By the value, and also by the depth if the trace stopped short."""
    leaves: set[SSAValue] = field(default_factory=set)
    """The indices that could not be traced further, and the arrays whose sizes they were traced to."""
    stops: int = 0
    """How often a trace has stopped short."""


TRACES: ContextVar[Traces | None] = ContextVar("traces", default=None)


@contextmanager
def remembering_traces() -> Iterator[None]:
    """For code that changes no loop's bounds and no index arithmetic that exists already, unless by `replace`.

    An inner scope shares what the outer one remembers.
    """
    token = TRACES.set(TRACES.get() or Traces())
    try:
        yield
    finally:
        TRACES.reset(token)


def forget_traces(replaced: Iterable[SSAValue]) -> None:
    """Before these values lose their users.

    An array that takes the place of another has its sizes, so what was traced through that still holds.
    """
    if (traces := TRACES.get()) is not None:
        for value in replaced:
            if value in traces.leaves or (value.first_use is not None and value in traces.dims):
                traces.dims.clear()
                traces.leaves.clear()
