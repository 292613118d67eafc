"""The helpers for IR that `glow.backend` offers to backends outside Glow."""

from xdsl.dialects.builtin import ModuleOp, TensorType, UnrankedTensorType
from xdsl.ir import Attribute, Operation, OpResult, SSAValue

from glow.dialects.attributes import get, to_attribute
from glow.dialects.locations import located
from glow.dialects.module import entry_function, interface_of, write_interface
from glow.dialects.onnx.ops import OnnxOp
from glow.dialects.remarks import remark
from glow.dialects.rewriting import erase_dead_ops, free_values
from glow.dialects.rewriting import replace as replace_op
from glow.dialects.structured import Access, Structured
from glow.dialects.types import dtype_of, element_type, is_static, onnx_type, static_sizes
from glow.dialects.weights import array_of, constant_array, elements_attribute
from glow.interpreter.evaluator import Evaluator
from glow.passes.onnx.graph_edits import constant as onnx_constant
from glow.passes.onnx.graph_edits import made_by, only_user
from glow.passes.onnx.graph_edits import node as onnx_node
from glow.support.arrays import Array, DType
from glow.support.errors import UnsupportedError

__all__ = [
    "Access",
    "OnnxOp",
    "Structured",
    "array_of",
    "constant_array",
    "declare_interface",
    "element_dtype",
    "elements_attribute",
    "entry_function",
    "erase_dead_ops",
    "evaluate_constant",
    "get",
    "interface_of",
    "located",
    "made_by",
    "only_user",
    "onnx_constant",
    "onnx_node",
    "remark",
    "replace_op",
    "static_shape",
    "to_attribute",
    "with_dtype",
]


def static_shape(value: SSAValue) -> tuple[int, ...]:
    if not is_static(value.type):
        raise UnsupportedError(f"the backend needs static shapes, and a value is a {value.type}")
    return static_sizes(value.type)


def element_dtype(value: SSAValue) -> DType:
    """Below the onnx stage, the ops carry the sign, and every integer reads as signed."""
    return dtype_of(element_type(value.type))


def with_dtype(type: Attribute, dtype: DType) -> Attribute:
    """A tensor type of the same shape, in the onnx dialect."""
    element = onnx_type(dtype)
    return TensorType(element, type.shape) if isinstance(type, TensorType) else UnrankedTensorType(element)


def declare_interface(module: ModuleOp) -> None:
    """Records the entry function's inputs and outputs in the module, so that a pass may change its signature."""
    write_interface(module, interface_of(module))


def evaluate_constant(value: SSAValue) -> Array | None:
    """The result of linalg, tensor and arith ops on constants, or None if it depends on anything else."""
    waiting, seen = [value], set[Operation]()
    while waiting:
        current = waiting.pop()
        if constant_array(current) is not None:
            continue
        if not isinstance(current, OpResult) or not current.op.name.startswith(
            ("linalg.", "tensor.", "arith.", "math.")
        ):
            return None
        if current.op.name == "linalg.index":
            return None
        if current.op not in seen:
            seen.add(current.op)
            waiting += free_values([current.op])
    return Evaluator()[value]
