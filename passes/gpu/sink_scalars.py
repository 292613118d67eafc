from dataclasses import dataclass

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, OpResult, SSAValue

from glow.dialects.emitter import Emitter
from glow.dialects.rewriting import erase_dead_ops, free_values, is_pure, replace
from glow.dialects.shapes import constant_int, producer
from glow.dialects.structured import Structured, Tracer
from glow.dialects.types import I1, is_tensor
from glow.passes.base import FunctionPass
from glow.transforms.rebuilding import rebuild, rewritable


@dataclass(frozen=True)
class SinkScalars(FunctionPass):
    """Leaves the host nothing to compute between launches, since it would have to wait for the GPU to do so.

    A scalar that comes from tensors is computed again inside each structured op that uses it. A check's condition goes
    into a tensor, and is read when the run has ended. Constants stay outside, and so does anything from a memref.

        %s = tensor.extract %scale[]
        %0 = linalg.generic ins(%x) { arith.mulf %e, %s }
    becomes
        %0 = linalg.generic ins(%x) { %s = tensor.extract %scale[]; arith.mulf %e, %s }
    """

    name = "sink-scalars"

    def run(self, function: FuncOp) -> None:
        block = function.body.blocks[0]
        for op in list(block.ops):
            if op.name == "cf.assert" and _is_computed(op.operands[0]) and block.last_op is not None:
                _defer(op, block.last_op)
            elif (structured := rewritable(op)) and any(_is_computed(x.value) for x in structured.inputs):
                replace(op, [rebuild(structured)])
        for structured in filter(None, map(Structured.of, block.ops)):
            _sink_into(structured)
        erase_dead_ops(function)


def _is_computed(value: SSAValue) -> bool:
    if not isinstance(value, OpResult) or is_tensor(value.type) or value.op.name == "arith.constant":
        return False
    return not value.op.regions and is_pure(value.op) and not value.op.name.startswith("memref.")


def _defer(check: Operation, end: Operation) -> None:
    condition = check.operands[0]
    read = producer(condition, "tensor.extract")
    if read is not None and None not in map(constant_int, read.operands[1:]):
        flag = list(read.operands)
    else:
        flag = [Tracer(Emitter.at(check), []).generate([], condition)]
    check.detach()
    emit = Emitter.at(end)
    check.operands[0] = emit.value("tensor.extract", flag, I1)
    emit.insert(check)


def _sink_into(op: Structured) -> None:
    assert op.body.first_op is not None
    emit, inside = Emitter.at(op.body.first_op), dict[SSAValue, SSAValue]()

    def sink(value: SSAValue) -> None:
        if isinstance(value, OpResult) and _is_computed(value) and value not in inside:
            for operand in value.op.operands:
                sink(operand)
            emit.insert(value.op.clone(inside))

    for value in filter(_is_computed, free_values(op.body.ops)):
        sink(value)
        value.replace_uses_with_if(inside[value], lambda use: op.body.is_ancestor(use.operation))
