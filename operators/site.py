"""The place in the IR where the tensor builder is emitting."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from xdsl.ir import SSAValue

from glow.dialects.emitter import Emitter
from glow.dialects.index import Dim
from glow.dialects.locations import describe
from glow.dialects.structured import Tracer


@dataclass
class Site:
    outer: Emitter
    tracer: Tracer | None = None
    """Set while the body of a structured op is being built."""
    dims: dict[SSAValue, Dim] = field(default_factory=dict)
    """What the integers that were made from sizes stand for."""

    @property
    def emit(self) -> Emitter:
        """Where scalar arithmetic goes."""
        return self.outer if self.tracer is None else self.tracer.body

    def check(self, condition: SSAValue, message: str) -> None:
        """Stops the run, naming the node, unless the condition holds."""
        where = describe(self.outer.location) if self.outer.location else ""
        self.outer.check(condition, f"{where}: {message}" if where else message)


_current: ContextVar[Site] = ContextVar("site")


def site() -> Site:
    return _current.get()


@contextmanager
def building_at(place: Site) -> Iterator[None]:
    token = _current.set(place)
    try:
        yield
    finally:
        _current.reset(token)


@contextmanager
def tracing(tracer: Tracer) -> Iterator[None]:
    with building_at(Site(site().outer, tracer, site().dims)):
        yield
