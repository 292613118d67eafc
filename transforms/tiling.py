"""Cuts the loops of a structured op into tiles, and puts a smaller op into loops over the tiles.

    %0 = linalg.matmul ins(%a, %b) outs(%c : tensor<12x64xf32>)
becomes, for the sizes [6, 0, 0],
    %0 = scf.for %i = %c0 to %c12 step %c6 iter_args(%result = %c) {
      %tile = linalg.matmul ins(%rows_of_a, %b) outs(%rows_of_result : tensor<6x64xf32>)
      tensor.insert_slice %tile into %result[%i, 0] [6, 64] [1, 1]
    }
"""

from collections.abc import Mapping, Sequence
from functools import partial

from xdsl.ir import Attribute, Operation, SSAValue

from glow.dialects import shaped
from glow.dialects.attributes import to_attribute
from glow.dialects.emitter import Emitter, Values
from glow.dialects.index import Dim, as_loop, ceildiv, is_multiple, maximum, minimum
from glow.dialects.shapes import Window, loop_arguments
from glow.dialects.structured import Structured
from glow.dialects.tracing import remembering_traces
from glow.dialects.types import element_type, is_tensor, tensor_type
from glow.transforms.base import (
    for_each_loop,
    require,
    require_loop,
    require_plain,
    require_reorderable,
    transformation,
)
from glow.transforms.editing import LoopNest, discard, maker_of
from glow.transforms.slicing import LoopSlice, Region, region_of, take_region, window_of

__all__ = ["tile_using_for", "tile_using_forall"]


@transformation("structured.tile_using_for", sizes="static_sizes", ignoring=["scalable_sizes"])
@remembering_traces()
def tile_using_for(op: Structured, sizes: Sequence[Dim], interchange: Sequence[int] = ()) -> tuple[Operation, ...]:
    """Gives the op for one tile, and an `scf.for` for each size that is not 0. `interchange` orders those loops.

    >>> tile, *loops = tile_using_for(Structured.of(matmul), [2, 8])
    >>> Structured.of(tile).extents, len(loops)
    ((2, 8, 8), 2)
    """
    sizes = _tile_sizes(op, sizes)
    tiled = _tiled_loops(op, sizes, interchange)
    if _reorders_terms(op, sizes, tiled):
        require_reorderable(op)
    if not tiled:
        return (op.op,)
    nest, spans = open_tiles(Emitter.sharing(op.op), op, {x: sizes[x] for x in tiled}, _destinations(op))
    tile, windows = _emit_tile(nest.emit, op, spans, nest.carried)
    inserted = [insert_tile(nest.emit, *parts) for parts in zip(tile.results, nest.carried, windows)]
    discard(op.op, nest.close(inserted))
    return tile, *nest.loops


def open_tiles(emit: Emitter, op: Structured, sizes: Mapping[int, Dim], carried: Values) -> tuple[LoopNest, Region]:
    """Loops over the tiles, in the order of `sizes`, and the part of the op's loops that one iteration covers."""
    nest = LoopNest.open(emit, [(op.extents[position], size) for position, size in sizes.items()], carried)
    starts = zip(sizes, nest.counters)
    return nest, {x: (start, tile_length(op.extents[x], start, sizes[x])) for x, start in starts}


@transformation("structured.tile_using_forall", sizes="static_tile_sizes", num_threads="static_num_threads")
@remembering_traces()
def tile_using_forall(
    op: Structured,
    sizes: Sequence[Dim] = (),
    num_threads: Sequence[Dim] = (),
    mapping: Sequence[Attribute] = (),
    interchange: Sequence[int] = (),
) -> tuple[Operation, Operation]:
    """Gives the op for one tile, and the `scf.forall`, whose iterations may run in parallel.

    In place of the sizes it takes the number of tiles. `interchange` orders the counters; upstream lacks it.

    >>> tile, tasks = tile_using_forall(Structured.of(matmul), num_threads=[0, 2])
    >>> Structured.of(tile).extents, tasks.name
    ((4, 8, 8), 'scf.forall')
    """
    require(bool(sizes) != bool(num_threads), "it needs either tile_sizes or num_threads")
    if num_threads:
        counts = for_each_loop(op, num_threads, "numbers of threads")
        sizes = [0 if count == 0 else maximum(ceildiv(extent, count), 1) for extent, count in zip(op.extents, counts)]
    sizes = _tile_sizes(op, sizes)
    tiled = _tiled_loops(op, sizes, interchange)
    require(tiled, "all the sizes are 0")
    require(len(mapping) in (0, len(tiled)), f"it has {len(tiled)} tiled loops, and the mapping {len(mapping)} entries")
    for position in tiled:
        is_parallel = not op.is_reduction[position] and all(position in output.loops for output in op.outputs)
        require(is_parallel, f"its loop {position} is a reduction, so its tiles cannot run in parallel")
    counts = [ceildiv(op.extents[position], sizes[position]) for position in tiled]
    loop, emit, counters = Emitter.sharing(op.op).open_forall(counts, _destinations(op))
    if mapping:
        loop.properties["mapping"] = to_attribute(mapping)
    starts = {position: counter * sizes[position] for position, counter in zip(tiled, counters)}
    spans = {x: (start, tile_length(op.extents[x], start, sizes[x])) for x, start in starts.items()}
    tile, windows = _emit_tile(emit, op, spans, loop_arguments(loop))
    for result, shared, window in zip(tile.results, loop_arguments(loop), windows):
        # A slice that is the whole tensor has that one's type, which may lack a size that the window has.
        sized = shaped.cast(emit, result, tensor_type(window.sizes, element_type(result.type)))
        shaped.insert_in_parallel(emit, sized, shared, window)
    discard(op.op, loop.results)
    return tile, loop


@transformation("glow.even_size", consumes=False)
def even_size(op: Structured, loop: int, at_most: int, multiple: int = 1) -> Operation:
    """Gives an op that computes a size of tile for a loop of dynamic length, which leaves no small last tile."""
    require_loop(op, loop)
    require(0 < multiple <= at_most, "at_most must be at least multiple, and that at least 1")
    steps, most = ceildiv(op.extents[loop], multiple), at_most // multiple
    size = minimum(maximum(steps - 1, 0) // maximum(ceildiv(steps, most), 1) + 1, most)
    return maker_of(Emitter.sharing(op.op).index(size * multiple))


def tile_length(extent: Dim, start: Dim, size: Dim) -> Dim:
    return size if is_multiple(extent, size) else minimum(size, extent - start)


def _tile_sizes(op: Structured, given: Sequence[Dim]) -> list[Dim]:
    """A size that is computed counts as 1 if it turns out to be less, so that the loop ends."""
    return [size if isinstance(size, int) else maximum(size, 1) for size in for_each_loop(op, given)]


def _tiled_loops(op: Structured, sizes: Sequence[Dim], interchange: Sequence[int]) -> list[int]:
    require_plain(op)
    for subscript in (subscript for output in op.outputs for subscript in output.subscripts):
        require(isinstance(subscript, int) or as_loop(subscript) is not None, "an output is not indexed by plain loops")
    order = [*interchange, *range(len(interchange), len(sizes))]
    require(sorted(order) == list(range(len(sizes))), f"{list(interchange)} is no permutation of its loops")
    return [position for position in order if sizes[position] != 0]


def _reorders_terms(op: Structured, sizes: Sequence[Dim], tiled: Sequence[int]) -> bool:
    """The order stays if the reductions are tiled from the first on, in turn, and all but the last of those by 1."""
    reductions = [position for position in op.reduction_loops if op.extents[position] != 1]
    cut = [position for position in tiled if position in reductions]
    return cut != reductions[: len(cut)] or any(sizes[position] != 1 for position in cut[:-1])


def _destinations(op: Structured) -> Values:
    return [output.value for output in op.outputs if is_tensor(output.value.type)]


def _emit_tile(emit: Emitter, op: Structured, spans: Region, carried: Values) -> tuple[Operation, list[Window]]:
    """The op for one tile, and where each of its results goes in the tensors that the loops carry."""
    part = LoopSlice(op, spans)
    regions = [shifted.region for shifted in part.written]
    outputs = [take_region(emit, whole, region) for whole, region in zip(carried, regions)]
    windows = [window_of(output.value, region) for output, region in zip(op.outputs, regions)]
    return part.emit(emit, partial(take_region, emit), outputs), windows


def insert_tile(emit: Emitter, part: SSAValue, whole: SSAValue, window: Window) -> SSAValue:
    is_all = not region_of(window, window_of(whole, {}).sizes)
    return part if is_all else shaped.insert(emit, part, whole, window)
