"""A kernel sees each buffer as a flat array, so views and subscripts become one address."""

import math
from collections.abc import Sequence

from xdsl.ir import OpResult, SSAValue

from glow.analysis.aliasing import VIEWS
from glow.dialects.index import Dim, Expr, Loop, dot, loop, loops_in, row_major_strides
from glow.dialects.structured import Access, Structured
from glow.dialects.types import is_memref, static_layout, static_sizes

TENSOR_RESHAPES = ("tensor.collapse_shape", "tensor.expand_shape")
_SAME_ELEMENTS = frozenset((*VIEWS, *TENSOR_RESHAPES)) - {"memref.view", "vector.type_cast"}


def storage_of(array: SSAValue) -> SSAValue:
    """The memref or tensor from whose first element the addresses in this one count."""
    while isinstance(array, OpResult) and array.op.name in _SAME_ELEMENTS:
        array = array.op.operands[0]
    return array


def element_count(array: SSAValue) -> int:
    return math.prod(static_sizes(array.type))


def address_of(access: Access) -> Dim:
    type = access.value.type
    if not is_memref(type):
        return dot(access.subscripts, row_major_strides(static_sizes(type)))
    strides, offset = static_layout(type)
    return (offset or 0) + dot(access.subscripts, [stride or 0 for stride in strides])


def stride_in(access: Access, position: int) -> int | None:
    """How many elements a step of that loop moves the access; None if that varies."""
    address = address_of(access)
    stride = address.terms.get(Loop(position), 0) if isinstance(address, Expr) else 0
    return None if position in loops_in([address - loop(position) * stride]) else stride


def by_stride(access: Access, loops: Sequence[int]) -> tuple[int, ...]:
    """The loops, with the one last that takes the shortest steps in the access."""
    return tuple(sorted(loops, key=lambda position: -abs(stride_in(access, position) or 0)))


def extents_of(op: Structured, loops: Sequence[int]) -> list[int]:
    extents = [op.extents[position] for position in loops]
    assert all(isinstance(extent, int) for extent in extents)
    return extents  # type: ignore[return-value]


def trips_of(op: Structured, loops: Sequence[int]) -> int:
    return math.prod(extents_of(op, loops))
