"""Keeps chosen onnx ops from being decomposed, by hiding them from the conversion."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Operation, SSAValue

from glow.dialects.emitter import Emitter
from glow.dialects.module import functions
from glow.dialects.onnx.ops import NONE, OPSET_ATTRIBUTE, NoValueOp, OnnxOp
from glow.dialects.onnx.schemas import schema_of
from glow.dialects.rewriting import replace
from glow.operators.graph import CAST
from glow.support.errors import PipelineError


class _StandIn(Operation):
    """The conversion gives it signless operands and results, as it does any op of another dialect."""

    name = "glow.stand_in"


@contextmanager
def kept_whole(module: ModuleOp, operators: Collection[str]) -> Iterator[None]:
    if unknown := [name for name in operators if "." not in name and schema_of(name) is None]:
        raise PipelineError(f"cannot keep '{unknown[0]}', which is not an ONNX operator")
    blocks = [block for function in functions(module) for block in function.body.blocks] if operators else []
    kept = [op for block in blocks for op in block.ops if isinstance(op, OnnxOp) and op.operator in operators]
    opset = module.attributes.get(OPSET_ATTRIBUTE)
    hidden = [(op, op.operand_types, _hide(op)) for op in kept if not op.regions]
    try:
        yield
    finally:
        for op, types, stand_in in hidden:
            _restore(op, types, stand_in)
        if hidden and opset is not None:
            module.attributes[OPSET_ATTRIBUTE] = opset


def _hide(op: Operation) -> Operation:
    operands = [operand for operand in op.operands if operand.type != NONE]
    stand_in = Emitter.at(op).insert(_StandIn.create(operands=operands, result_types=op.result_types))
    stand_in.location = op.location
    for result, value in zip(op.results, stand_in.results):
        result.replace_all_uses_with(value)
    op.operands = []
    op.detach()
    return stand_in


def _restore(op: OnnxOp, types: Sequence[Attribute], stand_in: Operation) -> None:
    emit, given = Emitter.at(stand_in), iter(stand_in.operands)

    def as_type(value: SSAValue, type: Attribute) -> SSAValue:
        return value if value.type == type else emit.value(CAST, [value], type)

    op.operands = [emit.insert(NoValueOp.new()).results[0] if t == NONE else as_type(next(given), t) for t in types]
    emit.insert(op)
    replace(stand_in, list(map(as_type, op.results, stand_in.result_types)))
