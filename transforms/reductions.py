"""Divides a reduction: into partial results that are combined at the end, or into a main part and a remainder."""

from collections.abc import Sequence
from functools import partial

from xdsl.ir import Operation

from glow.dialects import shaped
from glow.dialects.emitter import CONTRACT, Emitter
from glow.dialects.index import Dim, loop
from glow.dialects.shapes import loop_arguments, shape_of
from glow.dialects.structured import Access, Structured, Tracer, fill, identity_of
from glow.dialects.types import element_type, is_tensor
from glow.transforms.base import (
    for_each_loop,
    require,
    require_loop,
    require_regular,
    require_reorderable,
    transformation,
)
from glow.transforms.editing import discard, replay, structured, terminator_of
from glow.transforms.slicing import LoopSlice, take_region, window_of
from glow.transforms.tiling import tile_length


@transformation("structured.tile_reduction_using_for", sizes="tile_sizes", ignoring=["reduction_dims"])
def tile_reduction_using_for(
    op: Structured, sizes: Sequence[int]
) -> tuple[Operation, Operation, Operation, list[Operation]]:
    """Each position in a tile gets a partial result of its own, so a tile can be the lanes of a vector.

    It gives the fill that starts those, the op for one tile, the op that combines them, and the loops.

        %0 = linalg.generic ...sum of 640... outs(%zero : tensor<f32>)
    becomes, for the sizes [64],
        %parts = scf.for ... step %c64 iter_args(%sums = %fill) { linalg.generic ... outs(%sums : tensor<64xf32>) }
        %0 = linalg.generic ...sum of 64... ins(%parts) outs(%zero : tensor<f32>)
    """
    require_regular(op)
    sizes = for_each_loop(op, sizes)
    tiled = [position for position, size in enumerate(sizes) if size]
    require(tiled and set(tiled) <= set(op.reduction_loops), f"only its reductions {op.reduction_loops} take a size")
    combiner, outer, element = require_reorderable(op), Emitter.sharing(op.op), element_type(op.output.value.type)
    kept = len(op.output.subscripts)
    parts = shaped.scratch(outer, [*shape_of(op.output.value), *(sizes[x] for x in tiled)], op.output.value)
    start = fill(outer, outer.constant(identity_of(combiner, element), element), parts)
    emit, carried = outer, list(start.results)
    loops: list[Operation] = []
    spans: dict[int, tuple[Dim, Dim]] = {}
    for position in tiled:
        tiles, emit, first = emit.open_for(0, op.extents[position], sizes[position], carried)
        for enclosing in loops[-1:]:
            terminator_of(enclosing).operands = tiles.results
        loops.append(tiles)
        spans[position] = first, tile_length(op.extents[position], first, sizes[position])
        carried = list(loop_arguments(tiles))  # type: ignore[arg-type]

    whole = carried[0] if carried else parts
    region = {kept + axis: (0, spans[position][1]) for axis, position in enumerate(tiled)}
    subscripts = (*op.output.subscripts, *map(loop, tiled))
    target = take_region(emit, whole, region)
    tile = _accumulating_apart(emit, LoopSlice(op, spans), tiled, Access(target, subscripts))
    if carried:
        inserted = tile.results[0] if target is whole else None
        terminator_of(loops[-1]).operands = [
            inserted or shaped.insert(emit, tile.results[0], whole, window_of(whole, region))
        ]

    merge = _combining(outer, op, Access(loops[0].results[0] if carried else parts, subscripts), sizes)
    discard(op.op, merge.results)
    return start, tile, merge, loops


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
    """Gives an op for as much of a reduction loop as is a multiple of that number, and one for the rest after it."""
    require_regular(op)
    require_loop(op, loop)
    require(op.is_reduction[loop] and multiple > 0, "it needs a reduction loop, and a multiple of 1 or more")
    if any(op.extents[position] != 1 for position in op.reduction_loops if position < loop):
        require_reorderable(op)
    emit, extent = Emitter.sharing(op.op), op.extents[loop]
    take, split = partial(take_region, emit), extent // multiple * multiple
    main = LoopSlice(op, {loop: (0, split)}).emit(emit, take)
    sums = main.results if is_tensor(op.output.value.type) else ()
    rest = LoopSlice(op, {loop: (split, extent % multiple)}).emit(emit, take, sums)
    discard(op.op, rest.results)
    return main, rest
