"""Gives each tile that a loop copies to shared memory several stages, and starts its copies so many steps ahead.

    scf.for %k ... { %tile = memref.alloc() : memref<64x36xf32>; vector.transfer_write x(%k), %tile; ...use %tile... }
becomes, for 2 stages,
    %tiles = memref.alloc() : memref<128x36xf32>
    vector.transfer_write x(0), %tiles[0, 0] {glow.async}; nvvm.cp.async.commit.group
    scf.for %k ... {
      nvvm.cp.async.wait.group 0
      scf.if (%k + 1 < steps) { vector.transfer_write x(%k + 1), %tiles[(%k + 1) % 2 * 64, 0] {glow.async} }
      nvvm.cp.async.commit.group
      ...use %tiles[%k % 2 * 64, 0]...
    }

A step then needs one barrier. After it, all can see this step's tiles, and none still reads those of the step before.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Operation, SSAValue

from glow.analysis.kernels import module_of
from glow.analysis.transfers import READ, WRITE, Transfer
from glow.dialects.attributes import integer
from glow.dialects.emitter import Emitter
from glow.dialects.extensions.nvgpu import COMMIT, WAIT
from glow.dialects.gpu_schedule import ASYNC_ATTRIBUTE, gpu_of
from glow.dialects.index import Dim, ceildiv, is_multiple, minimum
from glow.dialects.rewriting import ancestor_in, users
from glow.dialects.shapes import dim_of, loop_ranges, producer
from glow.dialects.types import I32, INDEX, element_type, is_static, static_sizes
from glow.transforms.base import require, transformation
from glow.transforms.editing import discard, is_defined_in
from glow.transforms.gpu.launches import conditions_for, guarded
from glow.transforms.gpu.shared_memory import allocate_shared, is_shared, order_of
from glow.transforms.pipelining import early_ops

MAX_STAGES = 8


@dataclass(frozen=True)
class _Staged:
    write: Operation
    tiles: SSAValue
    """The stages follow each other along its first axis."""
    height: int


@transformation("glow.copy_asynchronously", on="scf.for", consumes=False)
def copy_asynchronously(loop: Operation, stages: int) -> None:
    """For the copies that `promote_factors` made. One that depends on an earlier step stays as it is."""
    gpu = gpu_of(module_of(loop))
    require(gpu.async_copies, f"asynchronous copies need sm_80 or later, and the target is {gpu.arch}")
    require(2 <= stages <= MAX_STAGES, f"the number of stages must be from 2 to {MAX_STAGES}")
    require(loop.operands[0].type == INDEX, "its counter is not an index")
    ((start, stop, step),), body = loop_ranges(loop), loop.regions[0].block
    found = {op: early_ops(loop, op.operands[0]) for op in body.ops if is_tile_copy(op)}
    writes = [op for op, needed in found.items() if needed]
    require(writes, "it copies no tile to shared memory that could be read a step earlier")
    ops = [op for op in body.ops if any(op in found[write] for write in writes)]
    before, steps = Emitter.at(loop), ceildiv(stop - start, step)
    staged = [_with_stages(before, write, stages) for write in writes]

    def start_step(emit: Emitter, number: Dim) -> None:
        def copy(inner: Emitter) -> None:
            # The minimum changes nothing here, but shows that a short last tile is not empty.
            bounded = number if is_multiple(stop - start, step) else minimum(number, steps - 1)
            values: dict[SSAValue, SSAValue] = {body.args[0]: inner.index(start + bounded * step)}
            for op in ops:
                inner.insert(op.clone(values))
            for tile in staged:
                _write_stage(inner, tile, values[tile.write.operands[0]], number % stages)

        is_past_end = isinstance(excess := number - steps, int) and excess >= 0
        if not is_past_end:
            guarded(emit, conditions_for(emit, [(number, steps)]), copy)
        emit.op(COMMIT)

    for number in range(stages - 1):
        start_step(before, number)
    assert body.first_op is not None
    top, current = Emitter.at(body.first_op), (dim_of(body.args[0]) - start) // step
    top.op(WAIT, n=integer(stages - 2, I32))
    start_step(top, current + stages - 1)
    for tile in staged:
        _read_stage(tile, current % stages)


def is_tile_copy(op: Operation) -> bool:
    """Whether it fills a shared buffer that lives for one step of its loop, and that is then only read."""
    if op.name != WRITE:
        return False
    write, block = Transfer.of(op), op.parent
    assert write is not None and block is not None
    allocation = producer(write.array, "memref.alloc")
    is_own = allocation is not None and allocation.parent is block and is_shared(write.array)
    # The operands are the vector, the buffer and the subscripts, unless there is a mask.
    is_whole = set(write.start) == {0} and len(op.operands) == 2 + len(write.start) and is_static(write.array.type)
    others = [(user, ancestor_in(block, user)) for user in users(write.array) if user is not op]
    are_later = all(user.name == READ and holder and op.is_before_in_block(holder) for user, holder in others)
    return is_own and is_whole and are_later


def _with_stages(emit: Emitter, write: Operation, stages: int) -> _Staged:
    type = write.operands[1].type
    height, *others = static_sizes(type)
    tiles = allocate_shared(emit, [stages * height, *others], element_type(type), order_of(write.operands[1]))
    return _Staged(write, tiles, height)


def _write_stage(emit: Emitter, tile: _Staged, vector: SSAValue, stage: Dim) -> None:
    corner: Sequence[Dim] = [stage * tile.height, *[0] * (len(tile.write.operands) - 3)]
    indices = emit.indices(corner)
    write = emit.insert(tile.write.clone())
    write.operands = [vector, tile.tiles, *indices]
    write.attributes[ASYNC_ATTRIBUTE] = UnitAttr()


def _read_stage(tile: _Staged, stage: Dim) -> None:
    for read in [user for user in users(tile.write.operands[1]) if user is not tile.write]:
        read.operands[0] = tile.tiles
        read.operands[1] = Emitter.at(read).index(dim_of(read.operands[1]) + stage * tile.height)
    discard(tile.write)


@transformation("glow.hoist_copy", on="any", consumes=False)
def hoist_copy(write: Operation) -> None:
    """Moves a copy to shared memory before its loop, if it is the same in each step."""
    loop = write.parent_op()
    assert loop is not None
    require(is_tile_copy(write) and loop.name == "scf.for", "it does not copy a tile in each step of a loop")
    body = loop.regions[0].block
    vector, tile, *indices = write.operands
    needed = {write, tile.owner}
    for value in (vector, *indices):
        own = early_ops(loop, value)
        is_computed = own or not is_defined_in(value, loop)
        require(is_computed and not any(body.args[0] in op.operands for op in own), "it differs from step to step")
        needed |= own
    for op in [op for op in body.ops if op in needed]:
        op.detach()
        Emitter.at(loop).insert(op)
