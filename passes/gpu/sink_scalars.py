from dataclasses import dataclass

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, OpResult, SSAValue

from glow.dialects.attributes import get
from glow.dialects.emitter import Emitter
from glow.dialects.patterns import CHANGED_IN_PLACE, Outcome, apply_patterns, pattern
from glow.dialects.rewriting import free_values, is_pure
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
        # The first two leave scalars in the bodies of their new ops, for the third to find.
        apply_patterns(function, [defer_check, capture_scalar_inputs], visit_new_ops=False)
        apply_patterns(function, [sink_captured_scalars], visit_new_ops=False)


@pattern("cf.assert")
def defer_check(check: Operation) -> Outcome:
    condition = check.operands[0]
    if not _always_runs(check) or not _is_computed(condition):
        return None
    read = producer(condition, "tensor.extract")
    if read is not None and None not in map(constant_int, read.operands[1:]):
        flag = list(read.operands)
    else:
        flag = [Tracer(Emitter.at(check), []).generate([], condition)]
    assert check.parent is not None
    emit = Emitter(check.parent, check.location, before=check.parent.last_op)
    emit.check(emit.value("tensor.extract", flag, I1), get(check, "msg"))
    return ()


@pattern(rewritable)
def capture_scalar_inputs(op: Structured) -> Outcome:
    if not _always_runs(op.op) or not any(_is_computed(access.value) for access in op.inputs):
        return None
    return rebuild(op)


@pattern(Structured.of)
def sink_captured_scalars(op: Structured) -> Outcome:
    captured = [value for value in free_values(op.body.ops) if _is_computed(value)]
    if not captured or not _always_runs(op.op):
        return None
    assert op.body.first_op is not None
    emit = Emitter.at(op.body.first_op)
    inside: dict[SSAValue, SSAValue] = {}

    def sink(value: SSAValue) -> None:
        if isinstance(value, OpResult) and _is_computed(value) and value not in inside:
            for operand in value.op.operands:
                sink(operand)
            emit.insert(value.op.clone(inside))

    for value in captured:
        sink(value)
        value.replace_uses_with_if(inside[value], lambda use: op.body.is_ancestor(use.operation))
    return CHANGED_IN_PLACE


def _always_runs(op: Operation) -> bool:
    """Whether it is in the first block of its function."""
    function = op.parent_op()
    return isinstance(function, FuncOp) and op.parent is function.body.first_block


def _is_computed(value: SSAValue) -> bool:
    if not isinstance(value, OpResult) or is_tensor(value.type) or value.op.name == "arith.constant":
        return False
    return not value.op.regions and is_pure(value.op) and value.op.dialect_name() != "memref"
