"""The tensors that operators are written on, and `emit`, which adds a builtin operator to the subgraph."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from glow.frontends.tflite.deferred import Deferred, aligned
from glow.frontends.tflite.exporting.builder import builder
from glow.frontends.tflite.exporting.kernels import COMPARISONS, max_rank
from glow.frontends.tflite.model import Quantization, Shape, Tensor
from glow.frontends.tflite.schema import type_of_dtype
from glow.support.arrays import Array, DType
from glow.support.dtypes import kind_of

FLOAT32, INT32, INT64, BOOL = map(np.dtype, ("float32", "int32", "int64", "bool"))

FOLDED: dict[str, np.ufunc] = {
    "ADD": np.add,
    "SUB": np.subtract,
    "MUL": np.multiply,
    "DIV": np.divide,
    "MAXIMUM": np.maximum,
    "MINIMUM": np.minimum,
    "FLOOR": np.floor,
    "CEIL": np.ceil,
}
"""What is computed at once on constant vectors of floats, so that one formula serves static and symbolic sizes."""


def working_type(dtype: DType) -> DType:
    """LiteRT computes all floats in 32 bits."""
    return FLOAT32 if kind_of(dtype) == "f" else dtype


@dataclass(frozen=True, eq=False)
class Value(Deferred[Tensor]):
    @staticmethod
    def of(stored: Tensor | Array, name: str = "constant") -> Value:
        """The stored integers, if the tensor is quantized."""
        return Value(stored, tuple(range(len(stored.shape))), None, name)

    @property
    def stored_shape(self) -> Shape:
        return self.stored.shape

    @property
    def dtype(self) -> DType:
        return FLOAT32 if self.quantization else working_type(self.stored.dtype)

    @property
    def array(self) -> Array | None:
        """The elements of a constant."""
        if not isinstance(self.stored, np.ndarray):
            return None
        array, q = self.stored.transpose(self.order), self.quantization
        if q is None:
            return array.astype(self.dtype, copy=False)
        shape = [-1 if axis == q.axis else 1 for axis in range(self.rank)]
        return np.asarray((array.astype(INT64) - q.zero.astype(INT64).reshape(shape)) * q.scale.reshape(shape), FLOAT32)

    @property
    def is_constant(self) -> bool:
        return isinstance(self.stored, np.ndarray)

    @property
    def tensor(self) -> Tensor:
        """Emits what has been put off."""
        stored, q = self.stored, self.quantization
        if isinstance(stored, np.ndarray):
            data = stored.transpose(self.order)
            # DEQUANTIZE takes these. A bias of 16-bit floats is too small to be worth one.
            if not (data.dtype.name in ("int4", "int8", "uint8") if q else data.dtype == np.float16 and data.ndim > 1):
                data, q = np.asarray(self.array), None
            tensor = Tensor(self.name, type_of_dtype(data.dtype), data.shape, q, data)
            return tensor if data.dtype == self.dtype else _once("DEQUANTIZE", tensor, FLOAT32, None)
        if list(self.order) != sorted(self.order):
            stored = _transposed(stored, self.order, self.is_in_place)
        return stored if q is None else _once("DEQUANTIZE", tagged(stored, q), FLOAT32, None)

    def reshape(self, shape: Sequence[int | None] | Value) -> Value:
        """One size may be None or -1."""
        given = shape if isinstance(shape, Value) else as_value([-1 if n is None else n for n in shape])
        sizes = given.array
        if sizes is not None and tuple(None if n == -1 else n for n in sizes.tolist()) == self.shape:
            return self
        if sizes is not None and isinstance(self.stored, np.ndarray) and not _is_per_axis(self):
            data = self.stored.transpose(self.order).reshape(sizes.tolist())
            return replace(self, stored=data, order=tuple(range(data.ndim)))
        source = self.as_stored() if self.is_in_place else self
        return move("RESHAPE", source, given.astype(INT32))

    def unsqueeze(self, *axes: int) -> Value:
        rank = self.rank + len(axes)
        kept = [axis for axis in range(rank) if axis not in {given % rank for given in axes}]
        if isinstance(self.stored, np.ndarray):
            q, data = self.quantization, np.expand_dims(self.stored.transpose(self.order), axes)
            return Value(data, tuple(range(rank)), q and q.along(kept[q.axis or 0] if kept else 0), self.name)
        return self.with_axes([kept.index(axis) if axis in kept else None for axis in range(rank)])

    def squeeze(self, *axes: int) -> Value:
        return self.with_axes([axis for axis in range(self.rank) if axis not in set(map(self.axis, axes))])

    def with_axes(self, axes: Sequence[int | None]) -> Value:
        """With these of its axes, and a new one of size 1 for each None. It stays in its layout."""
        # A new axis is stored in front of the one that follows it.
        places = [(next((self.order[x] for x in axes[n:] if x is not None), self.rank), n) for n in range(len(axes))]
        stored = [n for _, n in sorted(places)]
        picked = [None if (axis := axes[n]) is None else self.order[axis] for n in stored]
        source = self.as_stored()
        sizes = [1 if axis is None else source.shape[axis] for axis in picked]
        if sizes.count(None) > 1:
            result = source.reshape(joined(*([1] if x is None else sizes_of(source, x, x + 1) for x in picked)))
        else:
            result = source.reshape(sizes)
        return result.transpose(*map(stored.index, range(len(axes))))

    def astype(self, dtype: DTypeLike) -> Value:
        target = working_type(np.dtype(dtype))
        if target == self.dtype:
            return self
        if (array := self.array) is not None:
            return Value.of(array.astype(target), self.name)
        return emit("CAST", self.as_stored(), dtype=target).transpose(*self.order)

    def rounded(self, q: Quantization) -> Value:
        """The integers, with one scale, that stand for it."""
        if q.equals(self.quantization):
            return self.codes
        (codes,) = builder().add("QUANTIZE", [self.as_stored().tensor], [builder().tensor(q.zero.dtype, (), q)])
        return Value.of(codes).transpose(*self.order)

    def __add__(self, other: Operand) -> Value:
        return elementwise("ADD", self, other)

    def __sub__(self, other: Operand) -> Value:
        return elementwise("SUB", self, other)

    def __rsub__(self, other: Operand) -> Value:
        return elementwise("SUB", other, self)

    def __mul__(self, other: Operand) -> Value:
        return elementwise("MUL", self, other)

    def __truediv__(self, other: Operand) -> Value:
        return elementwise("DIV", self, other)

    def __rtruediv__(self, other: Operand) -> Value:
        return elementwise("DIV", other, self)

    def __neg__(self) -> Value:
        return elementwise("NEG", self)

    def __lt__(self, other: Operand) -> Value:
        return elementwise("LESS", self, other)

    def __gt__(self, other: Operand) -> Value:
        return elementwise("GREATER", self, other)

    def equals(self, other: Operand) -> Value:
        return elementwise("EQUAL", self, other)

    def where(self, chosen: Operand, otherwise: Operand) -> Value:
        return elementwise("SELECT_V2", self, chosen, otherwise)

    def apply(self, name: str, *others: Operand, **options: Any) -> Value:
        return elementwise(name, self, *others, **options)

    def clip(self, low: Operand, high: Operand) -> Value:
        return self.apply("MAXIMUM", low).apply("MINIMUM", high)


Operand = Value | float


def _is_per_axis(x: Value) -> bool:
    return x.quantization is not None and x.quantization.axis is not None


def _once(name: str, x: Tensor, dtype: DType, q: Quantization | None, *constants: Sequence[int]) -> Tensor:
    known, key = builder().known, (name, x, *map(tuple, constants))
    if key not in known:
        inputs = [x, *(as_value(constant).tensor for constant in constants)]
        (known[key],) = builder().add(name, inputs, [builder().tensor(dtype, (), q)])
    return known[key]


def _transposed(x: Tensor, order: Sequence[int], is_in_place: bool) -> Tensor:
    sizes = [x.shape[axis] for axis in order]
    if is_in_place and sizes.count(None) < 2:
        return _once("RESHAPE", x, x.dtype, x.quantization, [-1 if size is None else size for size in sizes])
    return _once("TRANSPOSE", x, x.dtype, x.quantization, order)


def tagged(x: Tensor, q: Quantization | None) -> Tensor:
    """The same integers in a tensor that says what they stand for."""
    if q.equals(x.quantization) if q else x.quantization is None:
        return x
    return replace(x, quantization=q) if x.data is not None else copied(x, q)


def copied(x: Tensor, q: Quantization | None) -> Tensor:
    return builder().add("RESHAPE", [x, sizes_of(Value.of(x)).tensor], [builder().tensor(x.dtype, (), q)])[0]


def as_value(operand: Value | Array | Sequence[int] | int) -> Value:
    """Python's integers become int32, which is what LiteRT takes for sizes and axes."""
    if isinstance(operand, Value):
        return operand
    return Value.of(operand if isinstance(operand, np.ndarray) else np.array(operand, INT32))


def emit_all(name: str, dtypes: Sequence[DType], *operands: Any, **options: Any) -> list[Value]:
    """An operand is None, or what `as_value` takes."""
    inputs = [None if operand is None else as_value(operand).tensor for operand in operands]
    return list(map(Value.of, builder().add(name, inputs, [builder().tensor(x, ()) for x in dtypes], **options)))


def emit(name: str, *operands: Any, dtype: DType | None = None, **options: Any) -> Value:
    """Its one output has the type of its first input, unless another is given."""
    return emit_all(name, [dtype or as_value(operands[0]).dtype], *operands, **options)[0]


def move_all(name: str, count: int, data: Sequence[Value], *others: Any, **options: Any) -> list[Value]:
    """An operator that only copies elements of `data`. If those are quantized alike, they stay so."""
    q = data[0].quantization
    q = q if q and q.axis is None and all(q.equals(x.quantization) for x in data) else None
    sources = [(x.codes if q else x).tensor for x in data]
    tag = q or sources[0].quantization
    rest = [x if isinstance(x, Tensor) else as_value(x).tensor for x in others]
    outputs = [builder().tensor(sources[0].dtype, (), tag) for _ in range(count)]
    inputs = [*(tagged(source, tag) for source in sources), *rest]
    return [Value.of(x).with_quantization(q) for x in builder().add(name, inputs, outputs, **options)]


def move(name: str, x: Value, *others: Any, **options: Any) -> Value:
    return move_all(name, 1, [x], *others, **options)[0]


def elementwise(name: str, *operands: Operand, **options: Any) -> Value:
    """It works in the layout in which its operands are stored. A number takes the type of the last tensor."""
    dtype = next((x.dtype for x in reversed(operands[name == "SELECT_V2" :]) if isinstance(x, Value)), FLOAT32)
    # To LiteRT, narrow integers are quantized numbers.
    is_widened = dtype.itemsize < 4 and not name.startswith("LOGICAL") and not (dtype == BOOL and name == "SELECT_V2")
    working = INT32 if is_widened else dtype
    values = [x if isinstance(x, Value) else Value.of(np.array(x, dtype)) for x in operands]
    if name in FOLDED and dtype == FLOAT32 and all(x.is_constant and x.rank <= 1 for x in values):
        with np.errstate(all="ignore"):
            return Value.of(np.asarray(FOLDED[name](*(x.array for x in values)), dtype))
    stored, order = aligned([x if name == "SELECT_V2" and x is values[0] else x.astype(working) for x in values])
    result_type = BOOL if name in COMPARISONS else working
    if len(order) > max_rank(name) and None not in (shape := _broadcast(stored)):
        flat = [x.reshape([]) if set(x.shape) <= {1} else expand(x, shape).reshape([-1]) for x in stored]
        result = emit(name, *flat, dtype=result_type, **options).reshape(shape)
    else:
        result = emit(name, *stored, dtype=result_type, **options)
    return result.transpose(*order).astype(BOOL if name in COMPARISONS else dtype)


def _broadcast(values: Sequence[Value]) -> Shape:
    rank = max(x.rank for x in values)
    columns = zip(*((1,) * (rank - x.rank) + x.shape for x in values))
    return tuple(
        next((size for size in column if size not in (1, None)), None if None in column else 1) for column in columns
    )


def expand(x: Value, shape: Shape | Value) -> Value:
    """`shape` is that of the result."""
    if not isinstance(shape, Value) and x.shape == shape:
        return x
    return move("BROADCAST_TO", x, joined(shape))  # type: ignore[arg-type]


def sizes_of(x: Value, start: int = 0, end: int | None = None) -> Value:
    """Part of its shape, as a vector."""
    part = x.shape[start:end]
    if None not in part or isinstance(x.stored, np.ndarray):
        return as_value(np.array(part, INT32))
    whole, known = x.stored, builder().known
    if ("SHAPE", whole) not in known:
        (known["SHAPE", whole],) = builder().add("SHAPE", [whole], [builder().tensor(INT32, ())], out_type="INT32")
    axes, shape = x.order[start:end], Value.of(known["SHAPE", whole])
    return shape if axes == tuple(range(x.rank)) else Value.of(_once("GATHER", shape.tensor, INT32, None, axes))


def joined(*parts: Value | Sequence[int]) -> Value:
    """One vector of int32 from several."""
    values = [as_value(part).astype(INT32) for part in parts]
    arrays = [value.array for value in values]
    if all(array is not None for array in arrays):
        return as_value(np.concatenate([np.zeros(0, INT32), *(x for x in arrays if x is not None)]))
    values = [value for value in values if value.shape != (0,)]
    return values[0] if len(values) == 1 else emit("CONCATENATION", *values)
