"""What the rewrites of this stage share: asking about neighbours, and making ops."""

from collections.abc import Sequence

import numpy as np
from xdsl.dialects.builtin import TensorType
from xdsl.ir import Attribute, Operation, SSAValue

from glow.dialects.emitter import Emitter
from glow.dialects.onnx.ops import ConstantOp, OnnxOp, onnx_attribute
from glow.dialects.rewriting import users
from glow.dialects.shapes import producer
from glow.dialects.types import F32, dtype_of, element_type, like
from glow.dialects.weights import Deferred, constant_array, elements_attribute, name_of
from glow.support.arrays import Array

_CAST_TO = {"float32": 1, "uint8": 2, "int8": 3, "int16": 5, "float16": 10, "bfloat16": 16}
"""ONNX's numbers for the types that rewrites cast to."""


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
    first, second = op.operands
    return second if first is value else first


def is_ranked(value: SSAValue) -> bool:
    return isinstance(value.type, TensorType)


def is_ranked_f32(value: SSAValue) -> bool:
    """Narrower floats would be rounded differently after a rewrite."""
    return is_ranked(value) and element_type(value.type) == F32


def scaled_in_range(array: Array, factors: Array | float) -> Array | None:
    """The product in the array's own type, unless that would make an element overflow or underflow."""
    with np.errstate(all="ignore"):
        product = array * np.asarray(factors, np.float64)
    limits = np.finfo(array.dtype)
    magnitudes = np.abs(product)
    # A NaN fails this comparison too.
    if not (magnitudes <= limits.max).all():
        return None
    shrunk = (magnitudes < limits.tiny) & (magnitudes < np.abs(array))
    if (shrunk & (np.asarray(factors) != 0)).any():
        return None
    return product.astype(array.dtype)


def number_of(value: SSAValue) -> float | None:
    array = constant_array(value)
    return float(array.item()) if array is not None and array.size == 1 else None


def constant(before: Operation, array: Array | Deferred, *origins: SSAValue) -> SSAValue:
    op = ConstantOp.of(elements_attribute(array, name=name_of(*origins)))
    op.location = before.location
    return Emitter.at(before).insert(op).results[0]


def node(
    before: Operation, operator: str, operands: Sequence[SSAValue], types: Sequence[Attribute], **attributes: object
) -> Operation:
    op = Emitter.at(before).op(f"onnx.{operator}", operands, types)
    op.attributes.update({name: onnx_attribute(value) for name, value in attributes.items()})
    return op


def cast(before: Operation, value: SSAValue, element: Attribute) -> SSAValue:
    return node(before, "Cast", [value], [like(value.type, element)], to=_CAST_TO[dtype_of(element).name]).results[0]


def copy_of(before: Operation, op: OnnxOp, operands: Sequence[SSAValue], element: Attribute) -> Operation:
    """The same operator with the same attributes on other operands, so that its results have another element type."""
    copy = node(before, op.operator, operands, [like(type, element) for type in op.result_types])
    copy.attributes.update(op.attributes)
    return copy
