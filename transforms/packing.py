"""Stores the operands of a structured op tile by tile, and gives the op a loop within each tile.

    %0 = linalg.matmul ins(%a, %b : tensor<64x32xf32>, tensor<32x48xf32>) outs(%c)
becomes, for the sizes [0, 16, 0],
    %panels = linalg.pack %b inner_dims_pos = [1] inner_tiles = [16] ... -> tensor<32x3x16xf32>
    %packed = linalg.generic ...matmul, over (m, n / 16, k, n % 16)... -> tensor<64x3x16xf32>
    %0 = linalg.unpack %packed inner_dims_pos = [1] inner_tiles = [16] into %c
"""

from collections.abc import Mapping, Sequence

from xdsl.ir import Attribute, Operation

from glow.dialects import shaped
from glow.dialects.attributes import int_array
from glow.dialects.emitter import Emitter, segment_sizes
from glow.dialects.extensions.linalg_packing import Packing
from glow.dialects.index import Dim, as_loop, ceildiv, is_multiple, is_nonnegative, loop, loops_in
from glow.dialects.locations import located
from glow.dialects.shapes import shape_of
from glow.dialects.structured import Access, Structured, Tracer
from glow.dialects.types import element_type, rank
from glow.transforms.base import for_each_loop, require, require_reorderable, transformation
from glow.transforms.editing import discard, replay
from glow.transforms.padding import require_harmless_padding

__all__ = ["pack"]


@transformation("structured.pack", sizes="static_packed_sizes")
def pack(op: Structured, sizes: Sequence[int]) -> Operation:
    """The loops within the tiles come after all the others. A last tile that is not full is padded with zeros.

    >>> Structured.of(pack(Structured.of(matmul), [0, 8, 0])).extents
    (4, 2, 8, 8)
    """
    sizes = for_each_loop(op, sizes)
    tiles = {position: size for position, size in enumerate(sizes) if size}
    uneven = {position for position, size in tiles.items() if not is_multiple(op.extents[position], size)}
    require_harmless_padding(op, uneven, [0] * len(op.op.operands))
    if tiles.keys() & set(op.reduction_loops[:-1]):
        require_reorderable(op)
    moving = (x for access in op.read_inputs for x in access.subscripts if loops_in([x]) & tiles.keys())
    require(all(as_loop(x) is not None for x in moving), "a packed loop is only a part of one of the subscripts")

    emit, count = Emitter.at(op.op), len(op.extents)
    extents = [ceildiv(extent, tiles.get(position, 1)) for position, extent in enumerate(op.extents)]
    kinds = [*op.is_reduction, *(op.is_reduction[position] for position in tiles)]
    tracer = Tracer.with_loops(emit, [*extents, *tiles.values()], kinds)
    within = {position: count + number for number, position in enumerate(tiles)}
    point = [loop(x) * tiles[x] + loop(within[x]) if x in tiles else loop(x) for x in range(count)]
    moved = {access.at(point): _packed(emit, access, tiles, within, uneven) for access in op.read_inputs}
    output = _packed(emit, op.output, tiles, within, uneven)
    new = replay(op, tracer, point, [output], lambda access: moved.get(access, access))
    result = new.results[0]
    if output.value is not op.output.value:
        operands, layout = [result, op.output.value], _layout(op.output, tiles)
        result = emit.op("linalg.unpack", operands, [op.output.value.type], **layout).results[0]
    discard(op.op, [result])
    return new


def as_structured(op: Operation) -> Operation:
    """Replaces a `linalg.pack` or a `linalg.unpack` by a copy with a loop for each axis of its result."""
    if not isinstance(op, Packing):
        return op
    copy = as_copy(op)
    discard(op, copy.results)
    return copy


def as_copy(op: Packing) -> Operation:
    emit, (source, target) = Emitter.at(op), op.operands[:2]
    tiles = _tiles_of(op)
    _check_room(emit, op)
    tracer = Tracer.with_loops(emit, shape_of(target), [False] * rank(target.type))
    point, count = tracer.point, len(op.outer_axes)
    if op.name == "linalg.unpack":
        outer = [point[axis] // tiles.get(axis, 1) for axis in op.outer_axes]
        subscripts = [*outer, *(point[axis] % size for axis, size in tiles.items())]
    else:
        outer_loops, within = dict(zip(op.outer_axes, range(count))), dict(zip(tiles, point[count:]))
        subscripts = [point[outer_loops[x]] * tiles.get(x, 1) + within.get(x, 0) for x in range(count)]
        if op.is_padded:
            whole = {axis: tracer.extents[outer_loops[axis]] * size for axis, size in tiles.items()}
            high = [whole.get(axis, size) - size for axis, size in enumerate(shape_of(source))]
            source = shaped.pad(emit, source, [0] * count, high, op.operands[2])
    copy = tracer.finish([Access(target, point)], [tracer.read(Access(source, tuple(subscripts)))])
    copy.attributes.update(op.attributes)
    return copy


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


def _tiled_axes(access: Access, tiles: Mapping[int, int]) -> dict[int, int]:
    """By axis, the packed loop that walks it, in the order of the loops."""
    return {axis: position for position in tiles for axis, x in enumerate(access.subscripts) if x == loop(position)}


def _layout(access: Access, tiles: Mapping[int, int]) -> dict[str, Attribute]:
    axes = _tiled_axes(access, tiles)
    return {"inner_dims_pos": int_array(axes), "static_inner_tiles": int_array(tiles[x] for x in axes.values())}


def _packed(
    emit: Emitter, access: Access, tiles: Mapping[int, int], within: Mapping[int, int], uneven: set[int]
) -> Access:
    axes, element = _tiled_axes(access, tiles), element_type(access.value.type)
    if not axes:
        return access
    outer = [
        ceildiv(size, tiles[axes[axis]]) if axis in axes else size for axis, size in enumerate(shape_of(access.value))
    ]
    target = shaped.empty(emit, [*outer, *(tiles[position] for position in axes.values())], element)
    padding = [emit.constant(0, element)] if uneven & set(axes.values()) else []
    properties = _layout(access, tiles) | {"operandSegmentSizes": segment_sizes(1, 1, len(padding), 0)}
    packed = emit.value("linalg.pack", [access.value, target, *padding], target.type, **properties)
    return Access(packed, (*access.subscripts, *(loop(within[position]) for position in axes.values())))
