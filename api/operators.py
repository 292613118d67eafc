"""What it takes to define an operator. See docs/custom-operators.md.

from glow.operators import Tensor, lowers

@lowers("com.example.Cube")
def cube(x: Tensor) -> Tensor:
    return x * x * x
"""

from glow.dialects.index import Dim
from glow.lowering.onnx_to_linalg.registry import definitions as _definitions
from glow.lowering.onnx_to_linalg.registry import lowers, standard
from glow.lowering.onnx_to_linalg.scalars import Scalar
from glow.lowering.onnx_to_linalg.tensor import (
    Tensor,
    concatenate,
    constant,
    elementwise,
    full,
    generate,
    reduce,
    reduce_axes,
    require_all,
    require_at_least,
    require_equal,
    require_shape,
)

__all__ = [
    "Dim",
    "Scalar",
    "Tensor",
    "concatenate",
    "constant",
    "elementwise",
    "full",
    "generate",
    "lowers",
    "reduce",
    "reduce_axes",
    "require_all",
    "require_at_least",
    "require_equal",
    "require_shape",
    "standard",
]

# Glow's own definitions are registered first, so that a user's takes the place of one with the same name.
_definitions()
