"""In a kernel an index has 32 bits, which holds any position. An op's body may also keep a model's i64 data in one."""

from xdsl.ir import Block, Operation, SSAValue

from glow.dialects.emitter import Emitter
from glow.dialects.rewriting import replace
from glow.dialects.shapes import constant_int
from glow.dialects.types import I64, INDEX

_CASTS = ("arith.index_cast", "arith.index_castui")


def widen_indices(block: Block) -> None:
    """Computes in i64 whatever depends on such an index, or on a constant that does not fit."""
    wide: dict[SSAValue, SSAValue] = {}
    for op in [op for op in block.walk() if op.name.startswith("arith.") and len(op.results) == 1]:
        result, emit = op.results[0], Emitter.at(op)
        if result.type == INDEX and op.name in _CASTS and op.operands[0].type == I64:
            wide[result] = op.operands[0]
        elif result.type == INDEX and abs(constant := constant_int(result) or 0) >= 2**31:
            wide[result] = emit.constant(constant, I64)
        elif any(operand in wide for operand in op.operands):
            value = _in_64_bits(emit, op, wide)
            if result.type == INDEX:
                narrow = emit.value("arith.index_cast", [value], INDEX)
                wide[narrow], value = value, narrow
            replace(op, [value])


def _in_64_bits(emit: Emitter, op: Operation, wide: dict[SSAValue, SSAValue]) -> SSAValue:
    type = I64 if op.results[0].type == INDEX else op.results[0].type
    operands = [
        wide.get(x) or (emit.value("arith.index_cast", [x], I64) if x.type == INDEX else x) for x in op.operands
    ]
    if op.name in _CASTS:
        return operands[0] if type == I64 else emit.value("arith.trunci", operands, type)
    return emit.value(op.name, operands, type, **op.properties)
