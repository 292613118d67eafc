"""Reads and builds the branches between blocks."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.ir import Block, Operation, SSAValue

from glow.dialects.attributes import get
from glow.dialects.emitter import Emitter, segment_sizes
from glow.dialects.shapes import segments

BRANCHES = ("cf.br", "cf.cond_br")


@dataclass(frozen=True)
class Edge:
    """A block to go to, and the values that its arguments get."""

    target: Block
    values: Sequence[SSAValue] = ()


def edges_of(op: Operation) -> list[Edge]:
    """Of a `cf.br`, a `cf.cond_br`, or a `cf.switch`, whose default comes first."""
    if op.name == "cf.br":
        return [Edge(op.successors[0], tuple(op.operands))]
    _, first, rest = segments(op)
    groups = [first]
    for count in get(op, "case_operand_segments") if op.name == "cf.switch" else [len(rest)]:
        groups.append(rest[:count])
        rest = rest[count:]
    return [Edge(target, tuple(values)) for target, values in zip(op.successors, groups)]


def jump(emit: Emitter, edge: Edge) -> None:
    emit.op("cf.br", edge.values).successors = [edge.target]


def fork(emit: Emitter, condition: SSAValue, then: Edge, otherwise: Edge) -> None:
    counts = segment_sizes(1, len(then.values), len(otherwise.values))
    branch = emit.op("cf.cond_br", [condition, *then.values, *otherwise.values], operandSegmentSizes=counts)
    branch.successors = [then.target, otherwise.target]


def splice(block: Block, arguments: Sequence[SSAValue], before: Operation) -> list[SSAValue]:
    """Moves all but the block's terminator before an op. Gives the terminator's operands."""
    for argument, value in zip(block.args, arguments):
        argument.replace_all_uses_with(value)
    *ops, terminator = block.ops
    emit = Emitter.at(before)
    for op in ops:
        op.detach()
        emit.insert(op)
    return list(terminator.operands)
