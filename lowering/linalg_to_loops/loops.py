"""The plain lowering of a structured op: one scalar loop for each of its loops, and blocks for a long sum."""

from collections.abc import Sequence
from functools import partial

from xdsl.ir import SSAValue

from glow.dialects.emitter import Emitter, Values
from glow.dialects.index import Dim
from glow.dialects.locations import located
from glow.dialects.rewriting import replace
from glow.dialects.structured import Access, Structured
from glow.dialects.sums import PLAIN_BLOCKING, reduction_loops
from glow.dialects.types import element_type, is_tensor
from glow.support.errors import IRError


def require_buffers(op: Structured) -> None:
    if any(is_tensor(operand.type) for operand in op.op.operands):
        raise IRError(located(op.op, "works on tensors, and loops need memrefs; run bufferize or glow-to-memref first"))


def lower_to_loops(op: Structured) -> None:
    require_buffers(op)
    emit = Emitter.at(op.op)
    if op.is_regular and op.sums_floats and any(PLAIN_BLOCKING.block_sizes(_extents(op, op.reduction_loops))):
        emit.loops(_extents(op, op.parallel_loops), partial(_long_sum, op))
    else:
        emit.loops(op.extents, partial(_one_point, op))
    replace(op.op)


def _extents(op: Structured, loops: Sequence[int]) -> list[Dim]:
    return [op.extents[position] for position in loops]


def _one_point(op: Structured, emit: Emitter, point: Sequence[Dim], _: Values) -> None:
    for output, value in zip(op.outputs, op.evaluate(emit, point, partial(_load, emit))):
        _store(emit, output.at(point), value)


def _long_sum(op: Structured, emit: Emitter, counters: Sequence[Dim], _: Values) -> None:
    """All the terms of one element of the output."""

    def point(steps: Sequence[Dim]) -> list[Dim]:
        known = dict(zip((*op.parallel_loops, *op.reduction_loops), (*counters, *steps)))
        return [known.get(position, 0) for position in range(len(op.extents))]

    def add_term(inner: Emitter, steps: list[Dim], sums: Values) -> Values:
        return op.evaluate(inner, point(steps), partial(_load, inner), sums)

    output = op.output.at(point([]))
    (total,) = reduction_loops(emit, op, _extents(op, op.reduction_loops), add_term, [_load(emit, output)])
    _store(emit, output, total)


def _load(emit: Emitter, access: Access) -> SSAValue:
    operands = [access.value, *emit.indices(access.subscripts)]
    return emit.value("memref.load", operands, element_type(access.value.type))


def _store(emit: Emitter, access: Access, value: SSAValue) -> None:
    emit.op("memref.store", [value, access.value, *emit.indices(access.subscripts)])
