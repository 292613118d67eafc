from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, TensorType, f16
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.passes import ModulePass

from glow.dialects.gpu_schedule import gpu_of
from glow.dialects.rewriting import ops_in, retype
from glow.dialects.types import F32, element_type, sizes, tensor_type
from glow.passes.onnx.graph_edits import node

_PRODUCTS = ("onnx.Conv", "onnx.Gemm", "onnx.MatMul")
_NUMBERS: dict[Attribute, int] = {F32: 1, f16: 10}
"""ONNX's, for element types."""


@dataclass(frozen=True)
class ExposeHalfProducts(ModulePass):
    """Puts casts around each MatMul, Gemm and Conv of f16, if the GPU has tensor cores.

    Otherwise such an op would take its operands in f32, unrounded from the op before it. With the casts they are
    stored in f16, and `narrow-products` finds them.

        %0 = "onnx.MatMul"(%x, %w) : (tensor<8x8xf16>, tensor<8x8xf16>) -> tensor<8x8xf16>
    becomes
        %a = "onnx.Cast"(%x) -> tensor<8x8xf32>
        %b = "onnx.Cast"(%w) -> tensor<8x8xf32>
        %0 = "onnx.Cast"("onnx.MatMul"(%a, %b)) -> tensor<8x8xf16>
    """

    name = "expose-half-products"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for product in ops_in(op) if gpu_of(op).tensor_cores else ():
            if product.name in _PRODUCTS and all(map(_is_half, (*product.operands[:2], *product.results))):
                _widen(product)


def _is_half(value: SSAValue) -> bool:
    return isinstance(value.type, TensorType) and element_type(value.type) == f16


def _cast(before: Operation, value: SSAValue, element: Attribute) -> SSAValue:
    return node(before, "Cast", [value], [tensor_type(sizes(value.type), element)], to=_NUMBERS[element]).results[0]


def _widen(op: Operation) -> None:
    assert op.next_op is not None
    op.operands = [_cast(op, operand, F32) if _is_half(operand) else operand for operand in op.operands]
    wide = retype(op.results[0], tensor_type(sizes(op.results[0].type), F32))
    narrow = _cast(op.next_op, wide, f16)
    wide.replace_uses_with_if(narrow, lambda use: use.operation is not narrow.owner)
    narrow.owner.location = op.location  # type: ignore[union-attr]
