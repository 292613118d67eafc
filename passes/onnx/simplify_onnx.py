from dataclasses import dataclass

from xdsl.dialects.builtin import TensorType
from xdsl.ir import Operation

from glow.dialects.attributes import to_attribute
from glow.dialects.onnx.ops import OnnxOp
from glow.dialects.rewriting import erase_dead_ops, ops_in, replace
from glow.dialects.shapes import producer
from glow.dialects.types import is_narrow_float, is_static, rank
from glow.dialects.weights import constant_array
from glow.passes.base import OperationPass

RESHAPES = ("onnx.Reshape", "onnx.Flatten", "onnx.Squeeze", "onnx.Unsqueeze")


@dataclass(frozen=True)
class SimplifyOnnx(OperationPass):
    """Removes onnx ops that change nothing, and merges chains of transposes and of reshapes.

    Reshapes are only touched where their shapes are static, since a size of 0 or -1 depends on the operand. A Cast
    to a float of fewer than 32 bits stays, since it asks for the operand to be rounded.

        %0 = "onnx.Transpose"(%x) {perm = [1, 0]}
        %1 = "onnx.Transpose"(%0) {perm = [1, 0]}
        return %1
    becomes
        return %x
    """

    name = "simplify-onnx"

    def run(self, root: Operation) -> None:
        for op in ops_in(root):
            if isinstance(op, OnnxOp) and op.operands:
                _merge_with_producer(op)
                if op.operands[0].type == op.results[0].type and _changes_nothing(op):
                    replace(op, op.operands[:1])
        erase_dead_ops(root)


def _permutation(op: Operation | None) -> list[int] | None:
    if not isinstance(op, OnnxOp) or op.operator != "Transpose" or not isinstance(op.operands[0].type, TensorType):
        return None
    axes = list(range(rank(op.operands[0].type)))
    order: list[int] = op.attribute("perm") or axes[::-1]
    return order if sorted(order) == axes else None


def _merge_with_producer(op: OnnxOp) -> None:
    source = producer(op.operands[0], "onnx.Transpose", *RESHAPES)
    if source is None:
        return
    if (outer := _permutation(op)) and (inner := _permutation(source)):
        op.attributes["perm"] = to_attribute(inner[axis] for axis in outer)
        op.operands[0] = source.operands[0]
    elif op.operator == "Reshape" and source.name in RESHAPES and is_static(source.operands[0].type):
        shape = constant_array(op.operands[1])
        if shape is not None and shape.all():
            op.operands[0] = source.operands[0]


def _changes_nothing(op: OnnxOp) -> bool:
    """For an op whose result has the type of its operand."""
    if op.operator == "Transpose":
        return (order := _permutation(op)) is not None and order == sorted(order)
    if op.name in (*RESHAPES, "onnx.Expand"):
        return is_static(op.results[0].type)
    if op.operator == "Cast":
        return isinstance(op.results[0].type, TensorType) and not is_narrow_float(op.results[0].type)
    return op.operator == "Identity"
