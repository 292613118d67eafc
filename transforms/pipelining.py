"""Reads in each step of a loop what the next will copy to a buffer, so that the loads are under way while it computes.

    scf.for %k ... { %0 = vector.transfer_read %x[%k]; vector.transfer_write %0, %tile; ...use %tile... }
becomes
    %first = vector.transfer_read %x[%c0]
    scf.for %k ... iter_args(%0 = %first) {
      vector.transfer_write %0, %tile; %next = vector.transfer_read %x[min(%k + 1, last)]; ...use %tile... }
"""

from collections.abc import Sequence

from xdsl.ir import Operation, OpResult, SSAValue

from glow.analysis.aliasing import may_overwrite
from glow.analysis.transfers import WRITE
from glow.dialects.emitter import Emitter
from glow.dialects.index import Dim, ceildiv, is_nonnegative, minimum
from glow.dialects.rewriting import READS, is_pure, ops_in
from glow.dialects.shapes import dim_of, loop_ranges
from glow.dialects.types import INDEX
from glow.transforms.base import require, transformation
from glow.transforms.editing import add_carried, erase_if_dead, is_defined_in, terminator_of


@transformation("loop.pipeline", on="scf.for", ignoring=["iteration_interval", "read_latency"])
def pipeline(loop: Operation) -> Operation:
    """The last step reads its own part again. A vector that depends on an earlier step stays where it is."""
    require(loop.operands[0].type == INDEX, "its counter is not an index")
    ((start, stop, step),), body = loop_ranges(loop), loop.regions[0].block
    require(is_nonnegative(stop - start - 1), "it may take no step, and then there is nothing to read")
    found = {op: early_ops(loop, op.operands[0]) for op in body.ops if op.name == WRITE and not op.results}
    writes = [op for op, needed in found.items() if needed]
    require(writes, "it writes no vector to a buffer that could be read a step earlier")
    last_step = ceildiv(stop - start, step) - 1
    if last_step == 0:
        return loop
    ops = [op for op in body.ops if any(op in found[write] for write in writes)]
    vectors = [write.operands[0] for write in writes]

    def read_at(emit: Emitter, position: Dim) -> Sequence[SSAValue]:
        values: dict[SSAValue, SSAValue] = {body.args[0]: emit.index(position)}
        for op in ops:
            emit.insert(op.clone(values))
        return [values[vector] for vector in vectors]

    assert writes[-1].next_op is not None
    following = start + minimum((dim_of(body.args[0]) - start) // step + 1, last_step) * step
    firsts, nexts = read_at(Emitter.at(loop), start), read_at(Emitter.at(writes[-1].next_op), following)
    for write, first, next_one in zip(writes, firsts, nexts):
        write.operands[0], _ = add_carried(loop, first)
        terminator_of(loop).operands[len(loop.results) - 1] = next_one
    erase_if_dead(*vectors)
    return loop


def early_ops(loop: Operation, vector: SSAValue) -> set[Operation]:
    """The ops of the loop that make the vector. None at all if that needs more than the counter and invariants."""
    found: set[Operation] = set()
    waiting = [vector]
    while waiting:
        value = waiting.pop()
        if not is_defined_in(value, loop) or value is loop.regions[0].block.args[0] or value.owner in found:
            continue
        if not isinstance(value, OpResult) or not _can_run_early(loop, value.op):
            return set()
        found.add(value.op)
        waiting += value.op.operands
    return found


def _can_run_early(loop: Operation, op: Operation) -> bool:
    if op.regions:
        return False
    if is_pure(op):
        return True
    if op.name not in READS:
        return False
    return not any(may_overwrite(other, op.operands[0]) for other in ops_in(loop))
