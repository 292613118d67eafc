"""Decides which product an addition takes in. Left to LLVM, that choice would depend on the order of the ops."""

from xdsl.dialects.utils import FastMathFlag
from xdsl.ir import Operation, SSAValue

from glow.dialects.shapes import producer
from glow.dialects.types import is_narrow_float
from glow.lowering.to_llvm.instructions import LlvmEmitter

_SUMS = ("arith.addf", "arith.subf")


def fused_product(total: Operation) -> Operation | None:
    """The multiplication that only this op uses, if both allow contraction. Of two, it is the second."""
    if total.name not in _SUMS or not _may_contract(total) or is_narrow_float(total.results[0].type):
        return None
    for operand in reversed(total.operands):
        product = producer(operand, "arith.mulf")
        if product and product.parent is total.parent and operand.has_one_use() and _may_contract(product):
            return product
    return None


def is_fused(product: Operation) -> bool:
    user = product.results[0].get_user_of_unique_use() if product.name == "arith.mulf" else None
    return user is not None and fused_product(user) is product


def _may_contract(op: Operation) -> bool:
    return FastMathFlag.ALLOW_CONTRACT in getattr(op.properties.get("fastmath"), "data", ())


def multiply_add(
    emit: LlvmEmitter, total: Operation, product: Operation, a: SSAValue, b: SSAValue, c: SSAValue
) -> SSAValue:
    """`a` and `b` are what the factors became, and `c` the other operand of `total`."""
    if total.name == "arith.subf" and total.operands[1] is product.results[0]:
        a = emit.pure("arith.negf", [a])
    elif total.name == "arith.subf":
        c = emit.pure("arith.negf", [c])
    return emit.intrinsic("fmuladd", [a, b, c], a.type)
