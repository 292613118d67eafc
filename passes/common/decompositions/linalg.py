"""Packing as a pad and a copy."""

from glow.dialects import shaped
from glow.dialects.attributes import get
from glow.dialects.emitter import Emitter
from glow.dialects.extensions.linalg_packing import Packing
from glow.dialects.index import Dim
from glow.dialects.patterns import Outcome
from glow.dialects.shapes import mixed, shape_of
from glow.dialects.structured import Access, Tracer
from glow.passes.common.decompositions import decomposes


def _tiles_of(op: Packing) -> dict[int, Dim]:
    return dict(zip(op.tiled_axes, mixed(get(op, "static_inner_tiles"), op.operands[2 + op.is_padded :])))


@decomposes("linalg.pack")
def _pack(op: Packing) -> Outcome:
    emit, tiles, (source, target) = Emitter.at(op), _tiles_of(op), op.operands[:2]
    shape, count = shape_of(target), len(op.outer_axes)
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
    tracer = Tracer(Emitter.at(op), shape_of(target))
    outer = [tracer.point[axis] // tiles.get(axis, 1) for axis in op.outer_axes]
    element = tracer.read(Access(source, (*outer, *(tracer.point[axis] % size for axis, size in tiles.items()))))
    return tracer.finish([Access(target, tracer.point)], [element]).results
