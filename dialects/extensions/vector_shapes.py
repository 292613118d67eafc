"""What the verifiers of the vector dialect share. An axis may be scalable, as in `vector<[4]xf32>`."""

from collections.abc import Sequence
from typing import NamedTuple

from xdsl.dialects.builtin import ArrayAttr, BoolAttr, VectorType
from xdsl.dialects.vector import CombiningKindAttr
from xdsl.ir import Attribute
from xdsl.utils.exceptions import VerifyException

from glow.dialects.types import element_type, is_float


class Axis(NamedTuple):
    size: int
    is_scalable: bool = False


def axes_of(type: Attribute) -> list[Axis]:
    """A scalar has none."""
    return list(map(Axis, type.get_shape(), type.get_scalable_dims())) if isinstance(type, VectorType) else []


def vector_with(axes: Sequence[Axis], element: Attribute) -> Attribute:
    flags = ArrayAttr([BoolAttr.from_bool(axis.is_scalable) for axis in axes])
    return VectorType(element, [axis.size for axis in axes], flags)


def vector_or_scalar(axes: Sequence[Axis], element: Attribute) -> Attribute:
    return vector_with(axes, element) if axes else element


def require_type(type: Attribute, expected: Attribute) -> None:
    if type != expected:
        raise VerifyException(f"expected {expected}, not {type}")


def require_combinable(kind: CombiningKindAttr | None, type: Attribute) -> None:
    """Without a kind, the terms are added."""
    if kind is not None and kind.data not in ("add", "mul") and kind.data.endswith("f") != is_float(type):
        raise VerifyException(f"cannot combine {element_type(type)} by {kind.data}")
