"""Building and reading types. xDSL builds them slowly, so each is built once."""

import math
from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np
from xdsl.dialects import builtin
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AffineMapAttr,
    IndexType,
    IntegerType,
    MemRefType,
    NoneAttr,
    ShapedType,
    Signedness,
    StridedLayoutAttr,
    TensorType,
    UnrankedTensorType,
    VectorType,
)
from xdsl.ir import Attribute, ParametrizedAttribute, TypeAttribute
from xdsl.ir.affine import AffineBinaryOpExpr, AffineBinaryOpKind, AffineMap
from xdsl.irdl import irdl_attr_definition

from glow.support.arrays import DType
from glow.support.dtypes import OBJECT, bits_of, dtype_named, kind_of
from glow.support.errors import UnsupportedError

__all__ = [
    "F32",
    "F64",
    "I1",
    "I8",
    "I32",
    "I64",
    "INDEX",
    "bit_width",
    "dtype_of",
    "element_type",
    "is_float",
    "is_integer",
    "is_memref",
    "is_static",
    "is_tensor",
    "is_vector",
    "like",
    "memref_type",
    "onnx_type",
    "rank",
    "signless_type",
    "sizes",
    "static_sizes",
    "tensor_type",
    "vector_type",
]

INDEX = IndexType()
"""The type of sizes, subscripts and loop counters.

>>> emit.index(3).type == INDEX
True
"""
I1, I8, I32, I64 = builtin.i1, builtin.i8, builtin.i32, builtin.i64
"""Integers without a sign. Below the onnx stage, the ops carry the sign.

>>> print(tensor_type([2], I8))
tensor<2xi8>
"""
F32, F64 = builtin.f32, builtin.f64
"""Floats of single and double precision.

>>> element_type(a.type) == F32
True
"""


class ObjectType(ParametrizedAttribute, TypeAttribute):
    """Of an element that is one of Python's objects. Only the host backend holds such elements."""


@irdl_attr_definition
class StringType(ObjectType):
    name = "onnx.String"


STRING = StringType()

Sizes = tuple[int | None, ...]
"""None stands for a dynamic size."""

_FLOATS: dict[str, Attribute] = {
    "float64": F64,
    "float32": F32,
    "float16": builtin.f16,
    "bfloat16": builtin.bf16,
    "float8_e4m3fn": builtin.f8E4M3FN,
    "float8_e4m3fnuz": builtin.f8E4M3FNUZ,
    "float8_e5m2": builtin.f8E5M2,
    "float8_e5m2fnuz": builtin.f8E5M2FNUZ,
    "float8_e8m0fnu": builtin.f8E8M0FNU,
    "float6_e2m3fn": builtin.f6E2M3FN,
    "float6_e3m2fn": builtin.f6E3M2FN,
    "float4_e2m1fn": builtin.f4E2M1FN,
}
"""By their names in numpy and ml_dtypes."""


def _dimensions(shape: Sizes) -> list[int]:
    return [DYNAMIC_INDEX if size is None else size for size in shape]


def static_part(shape: Sequence[object]) -> Sizes:
    """The sizes that are ints, and None for the rest."""
    return tuple(size if isinstance(size, int) else None for size in shape)


def tensor_type(shape: Sequence[object], element: Attribute) -> TensorType[Attribute]:
    """The type of a tensor. Every size but an int is dynamic.

    >>> print(tensor_type([None, 8], F32))
    tensor<?x8xf32>
    """
    return _tensor_type(static_part(shape), element)


@cache
def _tensor_type(shape: Sizes, element: Attribute) -> TensorType[Attribute]:
    return TensorType(element, _dimensions(shape))


def memref_type(shape: Sequence[object], element: Attribute) -> MemRefType[Attribute]:
    """A row-major memref. Every size but an int is dynamic.

    >>> print(memref_type([2, 8], F32))
    memref<2x8xf32>
    """
    return _memref_type(static_part(shape), element)


@cache
def _memref_type(shape: Sizes, element: Attribute) -> MemRefType[Attribute]:
    return MemRefType(element, _dimensions(shape))


@cache
def strided_type(shape: Sizes, element: Attribute, strides: Sizes, offset: int | None) -> MemRefType[Attribute]:
    return MemRefType(element, _dimensions(shape), StridedLayoutAttr(strides, offset))


@cache
def vector_type(lanes: int | tuple[int, ...], element: Attribute) -> VectorType[Attribute]:
    """The type of a vector that has one axis, or this shape.

    >>> print(vector_type(8, F32))
    vector<8xf32>
    """
    return VectorType(element, [lanes] if isinstance(lanes, int) else lanes)


@cache
def like(shaped: Attribute, element: Attribute) -> Attribute:
    """`element` in the shape of a vector or tensor, or alone if `shaped` is a scalar.

    >>> print(like(a.type, I1))
    tensor<4x8xi1>
    """
    if isinstance(shaped, VectorType):
        return VectorType(element, shaped.shape, shaped.scalable_dims)
    if isinstance(shaped, TensorType):
        return TensorType(element, shaped.shape, shaped.encoding)
    return UnrankedTensorType(element) if isinstance(shaped, UnrankedTensorType) else element


def element_type(type: Attribute) -> Attribute:
    """The type of the elements, or a scalar type itself.

    >>> print(element_type(a.type), element_type(x.type))
    f32 f32
    """
    element: Attribute = getattr(type, "element_type", type)
    return element


def sizes(type: Attribute | ShapedType) -> Sizes:
    """The shape of a type, with None for a dynamic size. A scalar's is empty.

    >>> sizes(rows.type)
    (None, 8)
    """
    return _sizes(type) if _is_shaped(type.__class__) else ()


@cache
def _sizes(type: ShapedType) -> Sizes:
    return tuple(None if size == DYNAMIC_INDEX else size for size in type.get_shape())


@cache
def _is_shaped(kind: type) -> bool:
    """`isinstance` is slow for xDSL's classes, which are abstract. Final ones are compared directly below."""
    return issubclass(kind, ShapedType)


@cache
def _is_float(kind: type) -> bool:
    return issubclass(kind, builtin.AnyFloat)


def static_sizes(type: Attribute | ShapedType) -> tuple[int, ...]:
    """The shape of a type that `is_static`.

    >>> static_sizes(a.type)
    (4, 8)
    """
    shape = sizes(type)
    assert None not in shape, f"{type} has a dynamic shape"
    return shape  # type: ignore[return-value]


def rank(type: Attribute | ShapedType) -> int:
    """The number of axes.

    >>> rank(a.type), rank(x.type)
    (2, 0)
    """
    return len(sizes(type))


def is_static(type: Attribute) -> bool:
    """Whether its rank and all its sizes are known.

    >>> is_static(a.type), is_static(rows.type)
    (True, False)
    """
    return not isinstance(type, UnrankedTensorType) and None not in sizes(type)


def is_tensor(type: Attribute) -> bool:
    """Whether it is the type of a tensor, with or without a rank.

    >>> is_tensor(a.type), is_tensor(buffer.type)
    (True, False)
    """
    return type.__class__ in (TensorType, UnrankedTensorType)


def is_memref(type: Attribute) -> bool:
    """Whether it is the type of a buffer that has a rank.

    >>> is_memref(buffer.type)
    True
    """
    return type.__class__ is MemRefType


def is_unranked_memref(type: Attribute) -> bool:
    return type.__class__ is builtin.UnrankedMemRefType


def is_vector(type: Attribute) -> bool:
    """Whether it is the type of a vector.

    >>> is_vector(vector_type(8, F32))
    True
    """
    return type.__class__ is VectorType


def is_scalable(type: Attribute) -> bool:
    """Whether it is a vector whose length depends on the machine."""
    return isinstance(type, VectorType) and any(type.get_scalable_dims())


def is_float(type: Attribute) -> bool:
    """Whether it is a float, or has floats as its elements.

    >>> is_float(a.type), is_float(INDEX)
    (True, False)
    """
    return _is_float(element_type(type).__class__)


def is_integer(type: Attribute) -> bool:
    """Whether it is an integer or an index, or has those as its elements.

    >>> is_integer(INDEX)
    True
    """
    return element_type(type).__class__ in (IntegerType, IndexType)


def is_narrow_float(type: Attribute) -> bool:
    return is_float(type) and bit_width(type) < 32


def is_row_major(type: Attribute) -> bool:
    return isinstance(type, MemRefType) and isinstance(type.layout, NoneAttr)


def is_same_shape(a: Attribute | ShapedType, b: Attribute | ShapedType) -> bool:
    """Whether two types agree on their ranks and sizes, as far as both know them."""
    if not (_is_shaped(a.__class__) and _is_shaped(b.__class__)):
        return True
    return rank(a) == rank(b) and all(x is None or y is None or x == y for x, y in zip(sizes(a), sizes(b)))


def compatible(a: Attribute | ShapedType, b: Attribute | ShapedType) -> bool:
    """Whether two shaped types could describe the same array."""
    assert isinstance(a, Attribute) and isinstance(b, Attribute)
    return is_same_shape(a, b) and element_type(a) == element_type(b)


def static_product(factors: Iterable[int | None]) -> int | None:
    """None stands for a dynamic number."""
    listed = list(factors)
    return None if None in listed and 0 not in listed else math.prod(factor or 0 for factor in listed)


def is_strided(type: Attribute) -> bool:
    """Whether it is a memref with a rank, whose layout comes down to strides and an offset."""
    if not isinstance(type, MemRefType) or not isinstance(type.layout, AffineMapAttr):
        return is_memref(type)
    results = type.layout.data.results
    kinds = {part.kind for result in results for part in result.dfs() if isinstance(part, AffineBinaryOpExpr)}
    return len(results) == 1 and kinds <= {AffineBinaryOpKind.Add, AffineBinaryOpKind.Mul}


def static_layout(type: Attribute) -> tuple[Sizes, int | None]:
    """A memref's strides and offset, in elements."""
    assert isinstance(type, MemRefType)
    if isinstance(type.layout, StridedLayoutAttr):
        return tuple(type.layout.get_strides()), type.layout.get_offset()
    if isinstance(type.layout, AffineMapAttr) and is_strided(type):
        return _linear_layout(type.layout.data)
    if not is_row_major(type):
        raise UnsupportedError(f"the layout of {type} is not supported; use a strided one")
    shape = sizes(type)
    tails = [shape[axis + 1 :] for axis in range(len(shape))]
    return tuple(None if None in tail else math.prod(size or 0 for size in tail) for tail in tails), 0


def _linear_layout(map: AffineMap) -> tuple[Sizes, int | None]:
    """What changes with the values of the map's symbols is dynamic."""
    points, layouts = np.eye(map.num_dims + 1, map.num_dims, dtype=int).tolist(), []
    for symbols in ([0] * map.num_symbols, [1009**power for power in range(1, map.num_symbols + 1)]):
        *steps, start = (map.eval(point, symbols)[0] for point in points)
        layouts.append([*(step - start for step in steps), start])
    *strides, offset = (a if a == b else None for a, b in zip(*layouts))
    return tuple(strides), offset


def bit_width(type: Attribute) -> int:
    """The number of bits in one element.

    >>> bit_width(a.type)
    32
    """
    element = element_type(type)
    if isinstance(element, IndexType | ObjectType):
        return 64
    if not isinstance(element, builtin.FixedBitwidthType):
        raise UnsupportedError(f"the element type {element} is not supported")
    return element.bitwidth


def element_bytes(type: Attribute) -> int:
    if is_vector(element := element_type(type)):
        return byte_size(element)
    return -(-bit_width(type) // 8)


def byte_size(type: Attribute) -> int:
    return math.prod(static_sizes(type)) * element_bytes(type)


@cache
def dtype_of(element: Attribute) -> DType:
    """The numpy type for a type of element. A signless integer reads as signed.

    >>> dtype_of(I8)
    dtype('int8')
    """
    if isinstance(element, IndexType):
        return np.dtype("int64")
    if isinstance(element, IntegerType) and element.bitwidth in (1, 2, 4, 8, 16, 32, 64):
        sign = "u" if element.signedness.data == Signedness.UNSIGNED else ""
        return dtype_named("bool" if element.bitwidth == 1 else f"{sign}int{element.bitwidth}")
    if isinstance(element, ObjectType):
        return OBJECT
    for name, known in _FLOATS.items():
        if element == known:
            return dtype_named(name)
    raise UnsupportedError(f"the element type {element} is not supported")


@cache
def signless_type(dtype: DType) -> Attribute:
    """The element type below the onnx stage, where the ops carry the sign.

    >>> print(signless_type(np.dtype("uint8")))
    i8
    """
    if kind_of(dtype) in "biu":
        return IntegerType(bits_of(dtype))
    if dtype == OBJECT:
        return STRING
    if dtype.name not in _FLOATS:
        raise UnsupportedError(f"the element type {dtype} is not supported")
    return _FLOATS[dtype.name]


@cache
def onnx_type(dtype: DType) -> Attribute:
    """The element type in the onnx dialect, where unsigned integers are marked.

    >>> print(onnx_type(np.dtype("uint8")))
    ui8
    """
    return IntegerType(bits_of(dtype), Signedness.UNSIGNED) if kind_of(dtype) == "u" else signless_type(dtype)
