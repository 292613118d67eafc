"""An operator that computes does so in float32 when its inputs are narrower, and its results are rounded once.

That is arranged here, around the definitions, so that they need not know about the narrow floats.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from glow.dialects.onnx.ops import OnnxOp
from glow.dialects.onnx.schemas import Parameter
from glow.dialects.types import F32
from glow.dialects.weights import constant_attribute, converted
from glow.lowering.onnx_to_linalg.scalars import FLOAT32
from glow.lowering.onnx_to_linalg.site import site
from glow.lowering.onnx_to_linalg.tensor import Tensor
from glow.support.dtypes import is_narrow_float

Input = TypeVar("Input")
Result = TypeVar("Result")

_INTERPOLATING = ("Resize", "Upsample")
"""These compute, although they take strings too."""
_NEEDING_THE_TYPE = (
    *("BitCast", "QuantizeLinear", "DequantizeLinear", "QLinearMatMul"),
    *("Bernoulli", "Dropout", "EyeLike", "RandomNormalLike", "RandomUniformLike"),
)
"""What these give depends on an input's own type."""


def in_working_precision(
    op: OnnxOp, inputs: Sequence[Input], define: Callable[[OnnxOp, Sequence[Input]], Sequence[Result]]
) -> list[Result]:
    """Runs a definition on widened inputs, and rounds each result that the schema gives the type of one of them."""
    narrow = {position: x for position, x in enumerate(inputs) if isinstance(x, Tensor) and is_narrow_float(x.dtype)}
    if not narrow or not _computes(op):
        return list(define(op, inputs))
    dtypes = {_variable(op.schema.inputs, position): x.dtype for position, x in narrow.items()}
    wide: list[Any] = [_widened(narrow[position]) if position in narrow else x for position, x in enumerate(inputs)]
    results: list[Any] = list(define(op, wide))
    for position, result in enumerate(results):
        if isinstance(result, Tensor) and (dtype := dtypes.get(_variable(op.schema.outputs, position))) is not None:
            results[position] = result.astype(dtype)
    return results


def _computes(op: OnnxOp) -> bool:
    """An operator that also takes strings only moves its elements around, or compares them."""
    if op.name == "onnx.Custom" or op.operator in _NEEDING_THE_TYPE:
        return False
    return op.operator in _INTERPOLATING or not any("string" in types for types in op.schema.types.values())


def _variable(parameters: Sequence[Parameter], position: int) -> str:
    return parameters[min(position, len(parameters) - 1)].type


def _widened(x: Tensor) -> Tensor:
    """A constant stays a constant, which the definition can read and a later pass can pack."""
    elements = constant_attribute(x.value)
    if elements is None:
        return x.astype(FLOAT32)
    wide = converted(elements, F32)
    return Tensor(site().outer.value("arith.constant", (), wide.get_type(), value=wide), x.shape, FLOAT32)
