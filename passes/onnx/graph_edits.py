"""What the rewrites of this stage share: asking about neighbours, and making ops."""

from collections.abc import Sequence

import numpy as np
from xdsl.dialects.builtin import TensorType
from xdsl.ir import Attribute, Operation, SSAValue

from glow.dialects.emitter import Emitter
from glow.dialects.onnx.ops import ConstantOp, OnnxOp, onnx_attribute
from glow.dialects.rewriting import users
from glow.dialects.shapes import producer
from glow.dialects.types import F32, element_type
from glow.dialects.weights import constant_array, elements_attribute, name_of
from glow.support.arrays import Array


def made_by(value: SSAValue, *operators: str) -> OnnxOp | None:
    op = producer(value, *(f"onnx.{operator}" for operator in operators))
    return op if isinstance(op, OnnxOp) else None


def only_user(value: SSAValue, *operators: str) -> OnnxOp | None:
    """It must be in the value's own block."""
    match users(value):
        case [OnnxOp() as user] if user.operator in operators and user.parent is value.owner.parent:
            return user
    return None


def other_operand(op: Operation, value: SSAValue) -> SSAValue:
    return op.operands[op.operands[0] is value]


def is_ranked_f32(value: SSAValue) -> bool:
    """Narrower floats would be rounded differently after a rewrite."""
    return isinstance(value.type, TensorType) and element_type(value.type) == F32


def scaled_in_range(array: Array, factors: Array | float) -> Array | None:
    """The product in the array's own type, unless that would make an element overflow or underflow."""
    with np.errstate(all="ignore"):
        product = array * np.asarray(factors, np.float64)
    limits, magnitudes = np.finfo(array.dtype), np.abs(product)
    lowest = np.minimum(np.abs(array), limits.tiny) * (np.asarray(factors) != 0)
    return product.astype(array.dtype) if ((lowest <= magnitudes) & (magnitudes <= limits.max)).all() else None


def number_of(value: SSAValue) -> float | None:
    array = constant_array(value)
    return float(array.item()) if array is not None and array.size == 1 else None


def constant(before: Operation, array: Array, *origins: SSAValue) -> SSAValue:
    op = ConstantOp.of(elements_attribute(array, name=name_of(*origins)))
    op.location = before.location
    return Emitter.at(before).insert(op).results[0]


def node(
    before: Operation, operator: str, operands: Sequence[SSAValue], types: Sequence[Attribute], **attributes: object
) -> Operation:
    op = Emitter.at(before).op(f"onnx.{operator}", operands, types)
    op.attributes.update({name: onnx_attribute(value) for name, value in attributes.items()})
    return op
