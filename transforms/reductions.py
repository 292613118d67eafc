"""Divides a reduction: into partial results that are combined at the end, or into a main part and a remainder."""

from collections.abc import Sequence
from functools import partial

from xdsl.ir import Operation

from glow.dialects import shaped
from glow.dialects.emitter import CONTRACT, Emitter
from glow.dialects.index import loop
from glow.dialects.shapes import shape_of
from glow.dialects.structured import Access, Structured, Tracer, fill, identity_of
from glow.dialects.types import element_type
from glow.transforms.base import (
    for_each_loop,
    require,
    require_loop,
    require_regular,
    require_reorderable,
    transformation,
)
from glow.transforms.editing import discard, replay, structured
from glow.transforms.slicing import LoopSlice, take_region, window_of
from glow.transforms.tiling import insert_tile, open_tiles

__all__ = ["split_remainder", "tile_reduction_using_for"]


@transformation("structured.tile_reduction_using_for", sizes="tile_sizes", ignoring=["reduction_dims"])
def tile_reduction_using_for(op: Structured, sizes: Sequence[int]) -> tuple[Operation, Operation, Operation, Operation]:
    """Each position in a tile gets a partial result of its own, so a tile can be the lanes of a vector.

    It gives the fill that starts those, the op for one tile, the op that combines them, and the outermost loop.

        %0 = linalg.generic ...sum of 640... outs(%zero : tensor<f32>)
    becomes, for the sizes [64],
        %parts = scf.for ... step %c64 iter_args(%sums = %fill) { linalg.generic ... outs(%sums : tensor<64xf32>) }
        %0 = linalg.generic ...sum of 64... ins(%parts) outs(%zero : tensor<f32>)

    >>> start, tile, merge, steps = tile_reduction_using_for(Structured.of(matmul), [0, 0, 2])
    >>> print(tile.results[0].type)
    tensor<4x16x2xf32>
    """
    require_regular(op)
    sizes = for_each_loop(op, sizes)
    tiled = [position for position, size in enumerate(sizes) if size]
    require(tiled and set(tiled) <= set(op.reduction_loops), f"only its reductions {op.reduction_loops} take a size")
    combiner = require_reorderable(op)
    outer, element = Emitter.sharing(op.op), element_type(op.output.value.type)
    parts = shaped.scratch(outer, [*shape_of(op.output.value), *(sizes[x] for x in tiled)], op.output.value)
    start = fill(outer, outer.constant(identity_of(combiner, element), element), parts)
    nest, spans = open_tiles(outer, op, {position: sizes[position] for position in tiled}, start.results)

    # Tensors pass through the loops, and a buffer stays as it is.
    (whole,) = nest.carried or [parts]
    subscripts = (*op.output.subscripts, *map(loop, tiled))
    region = {axis: (0, spans[position][1]) for axis, position in enumerate(tiled, len(op.output.subscripts))}
    target = take_region(nest.emit, whole, region)
    tile = _accumulating_apart(nest.emit, LoopSlice(op, spans), tiled, Access(target, subscripts))
    inserted = [insert_tile(nest.emit, result, whole, window_of(whole, region)) for result in tile.results]
    (finished,) = nest.close(inserted) or [parts]

    merge = _combining(outer, op, Access(finished, subscripts), sizes)
    discard(op.op, merge.results)
    return start, tile, merge, nest.loops[0]


def _accumulating_apart(emit: Emitter, part: LoopSlice, tiled: Sequence[int], output: Access) -> Operation:
    """The op for a tile, in which the tiled loops have become parallel."""
    sliced = structured(part.emit(emit, partial(take_region, emit)))
    for step in sliced.multiply_add:
        step.properties["fastmath"] = CONTRACT
    kinds = [reduces and position not in tiled for position, reduces in enumerate(sliced.is_reduction)]
    tracer = Tracer.with_loops(emit, part.extents, kinds)
    new = replay(sliced, tracer, tracer.point, [output])
    discard(sliced.op)
    return new


def _combining(emit: Emitter, op: Structured, parts: Access, sizes: Sequence[int]) -> Operation:
    assert op.combiner is not None
    kept = [position for position, reduces in enumerate(op.is_reduction) if sizes[position] or not reduces]
    extents = [sizes[position] or op.extents[position] for position in kept]
    tracer = Tracer.with_loops(emit, extents, [op.is_reduction[position] for position in kept])
    point = [loop(kept.index(position)) if position in kept else 0 for position in range(len(op.extents))]
    element = tracer.read(parts.at(point))
    total = tracer.body.pure(op.combiner[0], [tracer.accumulator(element.type), element])
    return tracer.finish([op.output.at(point)], [total])


@transformation("glow.split_remainder")
def split_remainder(op: Structured, loop: int, multiple: int) -> tuple[Operation, Operation]:
    """Gives an op for as much of a reduction loop as is a multiple of that number, and one for the rest after it.

    >>> [Structured.of(op).extents for op in split_remainder(Structured.of(matmul), loop=2, multiple=3)]
    [(4, 16, 6), (4, 16, 2)]
    """
    require_regular(op)
    require_loop(op, loop)
    require(op.is_reduction[loop] and multiple > 0, "it needs a reduction loop, and a multiple of 1 or more")
    if any(op.extents[position] != 1 for position in op.reduction_loops if position < loop):
        require_reorderable(op)
    emit, extent = Emitter.sharing(op.op), op.extents[loop]
    take, split = partial(take_region, emit), extent // multiple * multiple
    main = LoopSlice(op, {loop: (0, split)}).emit(emit, take)
    rest = LoopSlice(op, {loop: (split, extent % multiple)}).emit(emit, take, main.results)
    discard(op.op, rest.results)
    return main, rest
