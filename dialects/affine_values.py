"""Reads the maps of affine ops as symbolic expressions over SSA values, and builds such ops from expressions."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import AffineMapAttr, IntegerAttr
from xdsl.ir import Block, Operation, OpResult, SSAValue
from xdsl.ir.affine import AffineExpr

from glow.dialects.affine import apply_map, is_affine, to_map
from glow.dialects.attributes import get
from glow.dialects.emitter import Emitter, Values, segment_sizes
from glow.dialects.index import Dim, Shape, Symbol, as_atom, ceildiv, leaves, loop, substitute, symbol, variable
from glow.dialects.rewriting import is_pure
from glow.dialects.shapes import constant_int, producer, segments
from glow.dialects.types import INDEX

MAX_DEPTH = 6
"""How many `affine.apply` ops in a row are looked through. Each may double the length of an expression."""
MAP_OPERANDS = {
    **dict.fromkeys(("affine.apply", "affine.min", "affine.max"), 0),
    **dict.fromkeys(("affine.load", "affine.vector_load"), 1),
    **dict.fromkeys(("affine.store", "affine.vector_store"), 2),
}
"""For the ops with one map, the position of its first operand."""


def affine_dim(value: SSAValue, depth: int = MAX_DEPTH) -> Dim:
    """What an index is, in terms of the values that are neither constants nor results of `affine.apply`."""
    if (constant := constant_int(value)) is not None:
        return constant
    op = producer(value, "affine.apply")
    if op is None or depth == 0:
        return symbol(value)
    return apply_map(get(op, "map").data, [affine_dim(operand, depth - 1) for operand in op.operands])[0]


def applied(map: AffineMapAttr, operands: Values) -> Shape:
    return apply_map(map.data, [affine_dim(operand) for operand in operands])


def map_results(op: Operation) -> Shape:
    """Of one of the ops in `MAP_OPERANDS`."""
    return applied(get(op, "map"), op.operands[MAP_OPERANDS[op.name] :])


def values_in(dims: Sequence[Dim]) -> list[SSAValue]:
    return list(dict.fromkeys(leaf.value for dim in dims for leaf in leaves(dim) if isinstance(leaf, Symbol)))


def is_symbol(value: SSAValue, depth: int = MAX_DEPTH) -> bool:
    """Whether it has one value throughout its function, as the symbols of a map must."""
    owner = value.owner.parent_op()
    if owner is None or owner.name == "func.func":
        return True
    if not isinstance(value, OpResult) or depth == 0 or value.op.regions or not is_pure(value.op):
        return False
    return value.op.name != "linalg.index" and all(is_symbol(operand, depth - 1) for operand in value.op.operands)


def map_over(dims: Sequence[Dim]) -> tuple[AffineMapAttr, list[SSAValue]] | None:
    """A map with these results, and its operands. None unless they are affine."""
    values = sorted(values_in(dims), key=is_symbol)
    variables = {value: loop(position) for position, value in enumerate(values)}
    results = tuple(
        substitute(dim, lambda atom: variables[atom.value] if isinstance(atom, Symbol) else variable(atom))
        for dim in dims
    )
    if not all(map(is_affine, results)):
        return None
    symbols = sum(map(is_symbol, values))
    count = len(values) - symbols
    inputs = [*map(AffineExpr.dimension, range(count)), *map(AffineExpr.symbol, range(symbols))]
    return AffineMapAttr(to_map(len(values), results).data.replace_dims_and_symbols(inputs, (), count, symbols)), values


def emit_mapped(emit: Emitter, name: str, leading: Values, dims: Sequence[Dim], *types: object) -> Operation:
    """One of the ops in `MAP_OPERANDS`, whose map has these affine results."""
    found = map_over(dims)
    assert found is not None
    return emit.op(name, [*leading, *found[1]], types, map=found[0])  # type: ignore[arg-type]


def emit_index(emit: Emitter, dim: Dim) -> SSAValue:
    """As `Emitter.index`, but by an `affine.apply`, so that affine ops may use the value."""
    if isinstance(dim, int) or isinstance(as_atom(dim), Symbol):
        return emit.index(dim)
    return emit_mapped(emit, "affine.apply", (), [dim], INDEX).results[0]


@dataclass(frozen=True)
class Range:
    """What an `affine.for` counts: from the greatest of `starts` to the least of `stops`."""

    starts: Shape
    stops: Shape
    step: int = 1

    @staticmethod
    def of(op: Operation) -> "Range":
        lower, upper, _ = segments(op)
        starts, stops = applied(get(op, "lowerBoundMap"), lower), applied(get(op, "upperBoundMap"), upper)
        return Range(starts, stops, get(op, "step"))

    @property
    def is_affine(self) -> bool:
        return map_over([*self.starts, *self.stops]) is not None

    @property
    def trips(self) -> int | None:
        """How many steps it takes, if that is a constant."""
        lengths = [stop - start for start in self.starts for stop in self.stops]
        known = [length for length in lengths if isinstance(length, int)]
        if known and (len(known) == len(lengths) or min(known) <= 0):
            return max(-(-min(known) // self.step), 0)
        return None

    def whole_steps(self, count: int) -> Dim:
        """With one start and one stop: where the last complete group of `count` steps ends."""
        (start,), (stop,) = self.starts, self.stops
        return start + ceildiv(stop - start, self.step) // count * count * self.step


def set_range(op: Operation, bounds: Range, inits: Values = ()) -> None:
    lower, upper = map_over(bounds.starts), map_over(bounds.stops)
    assert lower is not None and upper is not None
    op.operands = [*lower[1], *upper[1], *inits]
    op.properties.update(
        lowerBoundMap=lower[0],
        upperBoundMap=upper[0],
        step=IntegerAttr(bounds.step, INDEX),
        operandSegmentSizes=segment_sizes(len(lower[1]), len(upper[1]), len(inits)),
    )


def open_affine_for(emit: Emitter, bounds: Range, inits: Values = ()) -> tuple[Operation, Emitter]:
    """An `affine.for` that yields what it gets, and an emitter for its body."""
    types = [value.type for value in inits]
    body = Block(arg_types=[INDEX, *types])
    op = emit.op("affine.for", (), types, body)
    set_range(op, bounds, inits)
    return op, emit.inside(op, Emitter(body, emit.location).op("affine.yield", body.args[1:]))


def counter_of(op: Operation) -> SSAValue:
    return op.regions[0].block.args[0]
