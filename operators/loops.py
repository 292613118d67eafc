"""Sequential control flow for the tensor builder, for what `generate` and `reduce` cannot say.

    loop(n, Scalar.of(0, x.dtype), lambda i, total: total * 2 + x[i])

The state is a tensor, a scalar, or a tuple of states. Its shapes and types stay the same from one iteration to the
next. A body may use the whole builder, but none of this works inside the function that `generate` or `reduce` is given.
"""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import SSAValue

from glow.dialects import shaped
from glow.dialects.emitter import Emitter, Values
from glow.dialects.index import Dim, Shape
from glow.dialects.module import INTERRUPTIBLE_ATTRIBUTE
from glow.dialects.shapes import producer
from glow.operators.scalars import Scalar
from glow.operators.site import building_at, site
from glow.operators.tensor import Tensor, require_shape
from glow.support.errors import ModelError

State = TypeVar("State", bound=Tensor | Scalar | tuple[Any, ...])


def loop(count: Dim, state: State, body: Callable[[Dim, State], State]) -> State:
    """Replaces the state with `body(i, state)` for each `i` from 0 up to `count`."""

    def iteration(inner: Emitter, counter: Dim, values: Values) -> Values:
        with building_at(dataclasses.replace(site(), outer=inner)):
            return _values_like(state, body(counter, _holding(state, iter(values))))

    results = _emitter().loop(0, count, iteration, _values(state))
    made = producer(results[0], "scf.for") if results else None
    # A loop over whole tensors, such as a recurrent layer's steps, takes far longer than its count suggests.
    if made is not None and any(op.name == "linalg.generic" for op in made.walk()):
        made.attributes[INTERRUPTIBLE_ATTRIBUTE] = UnitAttr()
    return _holding(state, iter(results))


def loops(extents: Sequence[Dim], state: State, body: Callable[[Shape, State], State]) -> State:
    """A nest of loops, which visits all subscripts in row-major order."""
    if not extents:
        return body((), state)
    return loop(extents[0], state, lambda i, outer: loops(extents[1:], outer, lambda j, inner: body((i, *j), inner)))


def loop_while(condition: Callable[[State], Scalar], state: State, body: Callable[[State], State]) -> State:
    """Replaces the state with `body(state)` for as long as `condition(state)` holds."""
    emit, initial = _emitter(), _values(state)
    types = [value.type for value in initial]
    before, after = emit.nested(types), emit.nested(types)
    with building_at(dataclasses.replace(site(), outer=before)):
        before.op("scf.condition", [condition(_holding(state, iter(before.block.args))).value, *before.block.args])
    with building_at(dataclasses.replace(site(), outer=after)):
        after.op("scf.yield", _values_like(state, body(_holding(state, iter(after.block.args)))))
    return _holding(state, iter(emit.op("scf.while", initial, types, before.block, after.block).results))


def _emitter() -> Emitter:
    if site().tracer is not None:
        raise ModelError("cannot have a loop inside `generate` or `reduce`")
    return site().outer


def _parts(state: object) -> list[Any]:
    return [part for item in state for part in _parts(item)] if isinstance(state, tuple) else [state]


def _values(state: object) -> Values:
    return [part.value for part in _parts(state)]


def _holding(state: State, values: Iterator[SSAValue]) -> State:
    """A state of the same form, with other values in it."""
    result: Any
    if isinstance(state, tuple):
        result = tuple(_holding(item, values) for item in state)
    else:
        result = dataclasses.replace(state, value=next(values))
    return result  # type: ignore[no-any-return]


def _values_like(initial: object, state: object) -> Values:
    """The values of a state, with the types that the loop started with."""
    before, after = _parts(initial), _parts(state)
    if [(type(part), part.dtype) for part in before] != [(type(part), part.dtype) for part in after]:
        raise ModelError("has a loop that changes the type of its state")
    for old, new in zip(before, after):
        if isinstance(old, Tensor):
            require_shape(new, old.shape, "has a loop that changes the shape of its state")
    return [shaped.cast(site().outer, new.value, old.value.type) for old, new in zip(before, after)]
