"""Moves an op into a loop, where it computes just the slice that each iteration needs.

    %0 = linalg.fill ... -> tensor<12x64xf32>
    scf.for %i ... { %rows = tensor.extract_slice %0[%i, 0] [6, 64] [1, 1] ... }
becomes
    scf.for %i ... { %rows = linalg.fill ... -> tensor<6x64xf32> ... }
"""

from collections.abc import Iterator, Sequence
from functools import partial

from xdsl.ir import Operation, SSAValue, Use

from glow.dialects import shaped
from glow.dialects.emitter import Emitter
from glow.dialects.index import Dim, Shape, ceildiv, counter
from glow.dialects.rewriting import free_values, is_pure, users
from glow.dialects.shapes import (
    LOOPS,
    Window,
    destination_of,
    kept_axes,
    loop_arguments,
    loop_ranges,
    shape_of,
)
from glow.dialects.structured import Structured
from glow.dialects.tracing import remembering_traces
from glow.dialects.types import is_tensor, rank
from glow.transforms.base import Refused, require, transformation
from glow.transforms.editing import discard, erase_if_dead, structured, terminator_of
from glow.transforms.slicing import LoopSlice, Region, region_of, slice_of, take_region
from glow.transforms.tiling import tile_length, tile_using_for, tile_using_forall

__all__ = ["fuse_consumer", "fuse_into_containing_op", "tile_and_fuse"]


@remembering_traces()
def fuse_into_containing_op(op: Operation, container: Operation) -> list[Operation]:
    """Gives the ops that take its place inside. The op itself stays only if something outside needs it.

    >>> _, tiles = tile_using_for(Structured.of(absolute), [2])
    >>> [Structured.of(op).extents for op in fuse_into_containing_op(matmul, tiles)]
    [(2, 16, 8)]
    """
    require(op.results, "it has no result, and fusion follows tensors; schedule it before bufferization")
    require(not op.is_ancestor(container) and not container.is_ancestor(op), "it is not outside the containing op")
    require(is_pure(op), "it touches memory, which the containing op may change in the meantime")
    uses = [use for result in op.results for use in result.uses if container.is_ancestor(use.operation)]
    require(uses, "the containing op does not use its result")
    carried = {use: _slice_of_carried(op, use) for use in uses if _is_init(use)}
    fused = [_fuse_destination(structured(op), use, piece) for use, piece in carried.items()]
    for user in dict.fromkeys(use.operation for use in uses if use not in carried):
        if user.name == "tensor.dim" and (destination := destination_of(user.operands[0])) is not None:
            user.operands[0] = destination
        else:
            fused.append(_fuse_at(op, user))
    erase_if_dead(*op.results)
    return fused


def _is_init(use: Use) -> bool:
    return use.operation.name in LOOPS and is_tensor(use.operation.operands[use.index].type)


def _is_plain_slice(op: Operation) -> bool:
    return op.name == "tensor.extract_slice" and set(Window.of(op).steps) <= {1}


def _fuse_at(op: Operation, user: Operation) -> Operation:
    """Where no slice can be computed, all of the op is, and so again in each iteration."""
    emit = Emitter.sharing(_statement_of(user))
    emit.location = op.location
    part = slice_of(op, region_of(Window.of(user), shape_of(user.operands[0]))) if _is_plain_slice(user) else None
    if part is None:
        copy = emit.insert(op.clone())
        copies: dict[SSAValue, SSAValue] = dict(zip(op.results, copy.results))
        user.operands = [copies.get(operand, operand) for operand in user.operands]
        return copy
    tile = part.emit(emit, partial(take_region, emit))
    discard(user, [_as_taken_by(emit, tile.results[0], user)])
    return tile


def _statement_of(op: Operation) -> Operation:
    """The op, or the one around it if that takes no more ops: a structured op, a pad or the end of an `scf.forall`."""
    parent = op.parent_op()
    assert parent is not None
    return _statement_of(parent) if parent.name.startswith(("linalg.", "tensor.", "scf.forall.")) else op


def _as_taken_by(emit: Emitter, tile: SSAValue, extract: Operation) -> SSAValue:
    """With the type of that slice, which may lack axes of size 1."""
    type = extract.results[0].type
    if rank(type) < rank(tile.type):
        window = Window.dense([0] * rank(tile.type), Window.of(extract).sizes)
        tile = shaped.take(emit, tile, window, kept_axes(extract, type))
    return shaped.cast(emit, tile, type)


def _slice_of_carried(op: Operation, use: Use) -> Operation:
    piece = _own_slice(use)
    if piece is None:
        raise Refused("the loop carries its result from one iteration to the next, and the op would start afresh")
    view = Structured.of(op)
    require(view is not None and view.is_regular, "the loop starts from its result, so it must be a structured op")
    return piece


def _own_slice(init: Use) -> Operation | None:
    """For a tensor that a loop starts from: the slice of it that each iteration takes, and no other does."""
    found = _final_insert(init)
    if found is None:
        return None
    _, pieces = found
    return pieces[0] if len(pieces) == 1 else None


def _final_insert(init: Use) -> tuple[Operation, list[Operation]] | None:
    """The one insert by which loops write each element of a tensor once, and the ops that take the same slice before.

    None if they do anything else with that tensor.
    """
    loops: list[Operation] = []
    uses = [init]
    while len(uses) == 1 and _is_init(uses[0]):
        loop = uses[0].operation
        position = uses[0].index - (len(loop.operands) - len(loop.results))
        if loops and not _is_only_yielded(loop.results[position], loops[-1]):
            return None
        loops.append(loop)
        carried = loop_arguments(loop)[position]
        uses = [use for use in carried.uses if use.operation.name != "tensor.dim"]
    pieces = [use.operation for use in uses if use.operation.name == "tensor.extract_slice"]
    others = [use for use in uses if use.operation not in pieces]
    if len(others) != 1 or not others[0].operation.name.endswith("insert_slice"):
        return None
    insert = others[0].operation
    window = Window.of(insert)
    if not all(_is_only_yielded(result, loops[-1]) for result in insert.results):
        return None
    if any(Window.of(piece) != window for piece in pieces) or not _covers_once(window, shape_of(carried), loops):
        return None
    tiles = [insert.operands[0], *(piece.results[0] for piece in pieces)]
    return (insert, pieces) if all(rank(tile.type) == rank(carried.type) for tile in tiles) else None


def _is_only_yielded(value: SSAValue, loop: Operation) -> bool:
    return value.get_user_of_unique_use() is terminator_of(loop)


def _covers_once(window: Window, shape: Shape, loops: Sequence[Operation]) -> bool:
    """Whether each counter steps through one axis from end to end, and the window takes the other axes whole."""
    spans = dict(region_of(window, shape))
    for loop in loops:
        for argument, (start, stop, step) in zip(loop.regions[0].block.args, loop_ranges(loop)):
            position = counter(argument, start, stop, step)
            walked = [axis for axis, span in spans.items() if _walks(position, stop, step, span, shape[axis])]
            if start != 0 or not walked:
                return False
            del spans[walked[0]]
    return not spans


def _walks(position: Dim, stop: Dim, step: Dim, span: tuple[Dim, Dim], extent: Dim) -> bool:
    """The counter is where a tile starts, or else the number of the tile."""
    start, length = span
    if (start, stop) == (position, extent):
        return length == tile_length(extent, start, step)
    size = start // position
    if size == 0:
        return False
    return (step, start, stop, length) == (1, position * size, ceildiv(extent, size), tile_length(extent, start, size))


def _fuse_destination(op: Structured, use: Use, piece: Operation) -> Operation:
    """The loop starts from the op's own destination instead, and each iteration runs the op on its slice of that."""
    assert piece.next_op is not None
    emit, (taken,) = Emitter.sharing(piece.next_op), piece.results
    later = list(taken.uses)
    part = LoopSlice.writing(op, region_of(Window.of(piece), shape_of(piece.operands[0])))
    tile = part.emit(emit, partial(take_region, emit), [taken])
    for other in later:
        other.operation.operands[other.index] = tile.results[0]
    use.operation.operands[use.index] = op.output.value
    return tile


@transformation(
    "structured.fuse", sizes="static_tile_sizes", interchange="static_tile_interchange", ignoring=["apply_cleanup"]
)
def tile_and_fuse(
    op: Structured, sizes: Sequence[Dim] = (), interchange: Sequence[int] = (), use_forall: bool = False
) -> tuple[Operation, ...]:
    """Tiles the op, and fuses its producers and theirs for as long as that computes no more than a slice.

    >>> _, tiles = tile_and_fuse(Structured.of(absolute), [2])
    >>> len(nests_among(ops_in(tiles))[0].ops)
    2
    """
    if use_forall:
        tile, *loops = tile_using_forall(op, sizes, interchange=interchange)
    else:
        tile, *loops = tile_using_for(op, sizes, interchange)
    while loops and (found := next(_sliced_producers(loops[0]), None)) is not None:
        fuse_into_containing_op(found, loops[0])
    return tile, *loops


def _sliced_producers(loop: Operation) -> Iterator[Operation]:
    """The producers outside the loop of which it uses nothing but slices."""
    for value in free_values([loop]):
        op = value.owner
        if not isinstance(op, Operation) or not is_pure(op) or slice_of(op, {}) is None:
            continue
        inside = [use for use in value.uses if loop.is_ancestor(use.operation) and use.operation.name != "tensor.dim"]
        if inside and all(_takes_slices(use, op) for use in inside):
            yield op


def _takes_slices(use: Use, op: Operation) -> bool:
    if _is_init(use):
        return Structured.of(op) is not None and _own_slice(use) is not None
    return _is_plain_slice(use.operation)


def fuse_consumer(op: Structured, loop: Operation) -> Operation:
    """Moves an elementwise user of a loop's result into the loop, where it works on each slice as that is finished.

    >>> _, tiles = tile_using_for(Structured.of(matmul), [2])
    >>> Structured.of(fuse_consumer(Structured.of(absolute), tiles)).extents
    (2, 16)
    """
    require(loop.name in LOOPS and len(loop.results) == 1, "the containing op must be a loop with one result")
    (result,) = loop.results
    require(op.is_elementwise and op.is_on_tensors, "it is not an elementwise op on tensors")
    require(users(result) == [op.op] and op.op.parent is loop.parent, "it is not the one user of the loop's result")
    reads = {access.subscripts for access in op.inputs if access.value is result}
    require(reads == {op.output.subscripts}, "it does not map the result element by element")
    require(op.output.value.type == result.type, "its result has another type than the loop's")
    found = _final_insert(Use(loop, len(loop.operands) - 1))
    if found is None:
        raise Refused("no iteration finishes a slice of the result that is its own")
    insert, _ = found
    window, carried = Window.of(insert), insert.operands[1]

    # The op's other operands may be defined after the loop.
    loop.detach()
    Emitter.at(op.op).insert(loop)
    emit = Emitter.at(_statement_of(insert))
    finished = insert.operands[0]

    def take(value: SSAValue, region: Region) -> SSAValue:
        return finished if value is result else take_region(emit, value, region)

    tile = LoopSlice.writing(op, region_of(window, shape_of(carried))).emit(emit, take, [finished])
    insert.operands[0] = tile.results[0]
    discard(op.op, [result])
    return tile
