"""Packing as a pad and a copy, and softmax as two reductions and a division."""

from collections.abc import Callable

from xdsl.ir import Operation, SSAValue

from glow.dialects import shaped
from glow.dialects.attributes import get
from glow.dialects.emitter import Emitter
from glow.dialects.extensions.linalg_packing import Packing
from glow.dialects.index import Dim, is_nonnegative
from glow.dialects.locations import located
from glow.dialects.patterns import Outcome
from glow.dialects.shapes import shape_of
from glow.dialects.structured import Access, Tracer, fill, identity_of
from glow.dialects.types import element_type
from glow.passes.common.decompositions import decomposes


def _tiles_of(op: Packing) -> dict[int, Dim]:
    return dict(zip(op.tiled_axes, shape_of(op.operands[op.PACKED])[len(op.outer_axes) :]))


def _check_room(emit: Emitter, op: Packing) -> None:
    """Stops the run unless the tiles hold the plain tensor."""
    tiles, plain, packed = _tiles_of(op), shape_of(op.operands[1 - op.PACKED]), shape_of(op.operands[op.PACKED])
    for axis, count in zip(op.outer_axes, packed):
        spare = count * tiles.get(axis, 1) - plain[axis]
        is_exact = axis not in tiles or (op.PACKED and not op.is_padded)
        if spare != 0 and (is_exact or not is_nonnegative(spare)):
            fits = emit.compare("eq" if is_exact else "sge", *emit.indices((spare, 0)))
            emit.check(fits, located(op, "has operands whose sizes disagree"))


@decomposes("linalg.pack")
def _pack(op: Packing) -> Outcome:
    emit, tiles, (source, target) = Emitter.at(op), _tiles_of(op), op.operands[:2]
    shape, count = shape_of(target), len(op.outer_axes)
    _check_room(emit, op)
    if op.is_padded:
        high = [
            shape[op.outer_axes.index(axis)] * tiles.get(axis, 1) - size if axis in tiles else 0
            for axis, size in enumerate(shape_of(source))
        ]
        source = shaped.pad(emit, source, [0] * count, high, op.operands[2])
    tracer = Tracer(emit, shape)
    within = dict(zip(tiles, tracer.point[count:]))
    subscripts = (tracer.point[op.outer_axes.index(x)] * tiles.get(x, 1) + within.get(x, 0) for x in range(count))
    return tracer.finish([Access(target, tracer.point)], [tracer.read(Access(source, tuple(subscripts)))]).results


@decomposes("linalg.unpack")
def _unpack(op: Packing) -> Outcome:
    tiles, (source, target) = _tiles_of(op), op.operands[:2]
    _check_room(Emitter.at(op), op)
    tracer = Tracer(Emitter.at(op), shape_of(target))
    outer = [tracer.point[axis] // tiles.get(axis, 1) for axis in op.outer_axes]
    element = tracer.read(Access(source, (*outer, *(tracer.point[axis] % size for axis, size in tiles.items()))))
    return tracer.finish([Access(target, tracer.point)], [element]).results


def _written(op: Operation) -> SSAValue:
    """The tensor that a structured op gives, or the memref that it writes to."""
    return op.results[0] if op.results else op.operands[-1]


@decomposes("linalg.softmax")
def _softmax(op: Operation) -> Outcome:
    emit, (source, target), axis = Emitter.at(op), op.operands, get(op, "dimension")
    shape, element = shape_of(source), element_type(source.type)
    rows = shape[:axis] + shape[axis + 1 :]

    def of_row(array: SSAValue, tracer: Tracer) -> Access:
        return Access(array, tracer.point[:axis] + tracer.point[axis + 1 :])

    def reduced(combiner: str, term: Callable[[Tracer], SSAValue]) -> SSAValue:
        start = emit.constant(identity_of(combiner, element), element)
        totals = _written(fill(emit, start, shaped.scratch(emit, rows, source)))
        tracer = Tracer.with_loops(emit, shape, [position == axis for position in range(len(shape))])
        updated = tracer.body.pure(combiner, [term(tracer), tracer.accumulator(element)])
        return _written(tracer.finish([of_row(totals, tracer)], [updated]))

    def read(tracer: Tracer) -> SSAValue:
        return tracer.read(Access(source, tracer.point))

    def power(tracer: Tracer) -> SSAValue:
        below = tracer.body.pure("arith.subf", [read(tracer), tracer.read(of_row(largest, tracer))])
        return tracer.body.pure("math.exp", [below])

    largest = reduced("arith.maximumf", read)
    total, tracer = reduced("arith.addf", power), Tracer(emit, shape)
    share = tracer.body.pure("arith.divf", [power(tracer), tracer.read(of_row(total, tracer))])
    return tracer.finish([Access(target, tracer.point)], [share]).results
