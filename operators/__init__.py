"""What it takes to define an operator. See docs/custom-operators.md.

from glow.operators import Tensor, lowers

@lowers("com.example.Cube")
def cube(x: Tensor) -> Tensor:
    return x * x * x
"""

from glow.dialects.index import Dim
from glow.operators.custom import lowers
from glow.operators.meanings import evaluates
from glow.operators.registry import standard
from glow.operators.scalars import Scalar
from glow.operators.tensor import (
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
    "evaluates",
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
