"""Moves an op into a loop, where it computes just the slice that each iteration needs.

    %0 = linalg.fill ... -> tensor<12x64xf32>
    scf.for %i ... { %rows = tensor.extract_slice %0[%i, 0] [6, 64] [1, 1] ... }
becomes
    scf.for %i ... { %rows = linalg.fill ... -> tensor<6x64xf32> ... }
"""

from collections.abc import Sequence
from functools import partial

from xdsl.ir import Operation, OpResult, SSAValue, Use

from glow.dialects import shaped
from glow.dialects.emitter import Emitter
from glow.dialects.index import Dim, as_loop, ceildiv, counter
from glow.dialects.rewriting import ancestor_in, free_values, is_pure, users
from glow.dialects.shapes import LOOPS, Window, loop_arguments, loop_inits, loop_ranges, shape_of
from glow.dialects.structured import Structured
from glow.dialects.types import is_memref, rank
from glow.transforms.base import require, require_regular, transformation
from glow.transforms.editing import discard, erase_if_dead, structured, terminator_of
from glow.transforms.slicing import LoopSlice, Region, region_of, slice_of, take_region
from glow.transforms.tiling import tile_length, tile_using_for, tile_using_forall


def fuse_into_containing_op(op: Operation, container: Operation) -> list[Operation]:
    """Gives the ops that take its place inside. The op itself stays only if something outside needs it."""
    require(op.results, "it has no result, and fusion follows tensors; schedule it before bufferization")
    require(not op.is_ancestor(container) and not container.is_ancestor(op), "it is not outside the containing op")
    reads_memory = any(is_memref(value.type) for value in free_values([op]))
    require(is_pure(op) and not reads_memory, "it touches memory, which the containing op may change in the meantime")
    uses = [use for result in op.results for use in result.uses if container.is_ancestor(use.operation)]
    require(uses, "the containing op does not use its result")
    carried = {use: _slice_of_carried(op, use) for use in uses if use.operation.name in LOOPS}
    fused = [_fuse_destination(structured(op), use, piece) for use, piece in carried.items()]
    for user in dict.fromkeys(use.operation for use in uses if use not in carried):
        fused.append(_fuse_at(op, user))
    erase_if_dead(*op.results)
    return fused


def _is_plain_slice(op: Operation) -> bool:
    is_slice = op.name == "tensor.extract_slice" and rank(op.results[0].type) == rank(op.operands[0].type)
    return is_slice and set(Window.of(op).steps) <= {1}


def _fuse_at(op: Operation, user: Operation) -> Operation:
    """Where no slice can be computed, all of the op is, and so again in each iteration."""
    emit = Emitter.sharing(user)
    emit.location = op.location
    part = slice_of(op, region_of(Window.of(user), shape_of(user.operands[0]))) if _is_plain_slice(user) else None
    if part is None:
        copy = emit.insert(op.clone())
        user.operands = [copy.results[x.index] if isinstance(x, OpResult) and x.op is op else x for x in user.operands]
        return copy
    tile = part.emit(emit, partial(take_region, emit))
    discard(user, [shaped.cast(emit, tile.results[0], user.results[0].type)])
    return tile


def _slice_of_carried(op: Operation, use: Use) -> Operation:
    """For a result that a loop starts from: the slice of it that each iteration takes, and no other does."""
    loops, value = [], use.operation.operands[use.index]
    following: list[Operation] = [use.operation]
    while len(following) == 1 and following[0].name in LOOPS and value in loop_inits(following[0]):
        loops += following
        value = loop_arguments(loops[-1])[list(loop_inits(loops[-1])).index(value)]
        following = [user for user in users(value) if user.name != "tensor.dim"]
    pieces = [user for user in following if _is_plain_slice(user)]
    inserts = [user for user in following if user.name.endswith("insert_slice") and user.operands[1] is value]
    reason = "the loop carries its result from one iteration to the next, which the op would then start afresh"
    require(len(pieces) == len(inserts) == 1 and len(following) == 2, reason)
    window = Window.of(pieces[0])
    require(window == Window.of(inserts[0]) and _covers_once(window, shape_of(value), loops), reason)
    view = Structured.of(op)
    require(view is not None and view.is_regular, "the loop starts from its result, so it must be a structured op")
    return pieces[0]


def _covers_once(window: Window, shape: Sequence[Dim], loops: Sequence[Operation]) -> bool:
    """Whether each counter steps through one axis from end to end, and the window takes the other axes whole."""
    spans = dict(region_of(window, tuple(shape)))
    for loop in loops:
        for argument, (start, stop, step) in zip(loop.regions[0].block.args, loop_ranges(loop)):
            position = counter(argument, start, stop, step)
            walked = (x for x, span in spans.items() if start == 0 and _walks(position, stop, step, span, shape[x]))
            if spans.pop(next(walked, -1), None) is None:
                return False
    return not spans


def _walks(position: Dim, stop: Dim, step: Dim, span: tuple[Dim, Dim], extent: Dim) -> bool:
    start, length = span
    if start == position and stop == extent:
        return length == tile_length(extent, start, step)
    size = start // position if start != 0 else 0
    is_scaled = step == 1 and size != 0 and start == position * size and stop == ceildiv(extent, size)
    return is_scaled and length == tile_length(extent, start, size)


def _fuse_destination(op: Structured, use: Use, piece: Operation) -> Operation:
    """The loop starts from the op's own destination instead, and each iteration runs the op on its slice of that."""
    assert piece.next_op is not None
    emit, (taken,) = Emitter.sharing(piece.next_op), piece.results
    later = list(taken.uses)
    part = slice_of(op.op, region_of(Window.of(piece), shape_of(piece.operands[0])))
    assert isinstance(part, LoopSlice)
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
    """Tiles the op, and fuses its producers and theirs for as long as that computes no more than a slice."""
    tile, *loops = (
        tile_using_forall(op, sizes, interchange=interchange) if use_forall else tile_using_for(op, sizes, interchange)
    )
    tried: set[Operation] = set()
    while loops and (found := [x for x in _sliced_producers(loops) if x not in tried]):
        tried.add(found[0])
        fuse_into_containing_op(found[0], loops[0])
    return tile, *loops


def _sliced_producers(loops: Sequence[Operation]) -> list[Operation]:
    """The producers outside the loops of which these use nothing but slices."""
    found = []
    for value in free_values(loops[:1]):
        op = value.owner
        if not isinstance(op, Operation) or len(op.results) != 1 or not is_pure(op) or slice_of(op, {}) is None:
            continue
        inside = [user for user in users(value) if loops[0].is_ancestor(user) and user.name != "tensor.dim"]
        if inside and all(_is_plain_slice(user) or _is_cut_apart(value, user, loops) for user in inside):
            found.append(op)
    return found


def _is_cut_apart(value: SSAValue, user: Operation, loops: Sequence[Operation]) -> bool:
    if user is not loops[0] or Structured.of(value.owner) is None:
        return False
    carried = loop_arguments(loops[-1])[list(loop_inits(user)).index(value)]
    return any(_is_plain_slice(x) and _covers_once(Window.of(x), shape_of(value), loops) for x in users(carried))


def fuse_consumer(op: Structured, loop: Operation) -> Operation:
    """Moves an elementwise user of a loop's result into the loop, where it works on each slice as that is finished."""
    require_regular(op)
    require(loop.name in LOOPS and len(loop.results) == 1, "the containing op must be a loop with one result")
    (result,) = loop.results
    require(op.is_elementwise and op.is_on_tensors, "it is not an elementwise op on tensors")
    require(users(result) == [op.op] and op.op.parent is loop.parent, "it is not the one user of the loop's result")
    reads = {access for access in op.inputs if access.value is result}
    is_one_to_one = len(reads) == 1 and next(iter(reads)).subscripts == op.output.subscripts
    require(is_one_to_one and op.output.value is not result, "it does not map the result element by element")
    require(op.output.value.type == result.type, "its result has another type than the loop's")
    (carried,) = loop_arguments(loop)
    inserts = [user for user in users(carried) if user.name.endswith("insert_slice") and user.operands[1] is carried]
    is_final = len(inserts) == 1 and _covers_once(Window.of(inserts[0]), shape_of(carried), [loop])
    require(is_final, "no iteration finishes a slice of the result")
    insert, window = inserts[0], Window.of(inserts[0])
    own = [user for user in users(carried) if user is not insert and user.name != "tensor.dim"]
    require(all(_is_plain_slice(x) and Window.of(x) == window for x in own), "an iteration reads another's slice")
    require(insert.parent is loop.regions[0].block or loop.name == "scf.forall", "the slice is inserted conditionally")

    # The op's other operands may be defined after the loop.
    loop.detach()
    Emitter.at(op.op).insert(loop)
    emit = Emitter.at(ancestor_in(loop.regions[0].block, insert) or terminator_of(loop))
    spans = {as_loop(op.output.subscripts[axis]) or 0: x for axis, x in region_of(window, shape_of(carried)).items()}
    finished = insert.operands[0]

    def take(value: SSAValue, region: Region) -> SSAValue:
        return finished if value is result else take_region(emit, value, region)

    tile = LoopSlice(op, spans).emit(emit, take, [finished])
    insert.operands[0] = tile.results[0]
    discard(op.op, [result])
    return tile
