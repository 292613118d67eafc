"""The tensors that operators are defined on, and `op`, which adds an onnx op to the graph."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from xdsl.dialects.builtin import UnrankedTensorType
from xdsl.ir import Block, SSAValue

from glow.dialects.types import F32, dtype_of, element_type, onnx_type, sizes, tensor_type
from glow.frontends.tflite.deferred import Deferred, aligned
from glow.frontends.tflite.importing.graph import graph
from glow.frontends.tflite.model import Quantization, Shape
from glow.support.arrays import Array, DType
from glow.support.dtypes import DTYPES

FLOAT32 = np.dtype("float32")


@dataclass(frozen=True, eq=False)
class Value(Deferred[SSAValue]):
    @staticmethod
    def of(stored: SSAValue | Array, quantization: Quantization | None = None, name: str = "constant") -> Value:
        rank = stored.ndim if isinstance(stored, np.ndarray) else len(sizes(stored.type))
        return Value(stored, tuple(range(rank)), quantization, name)

    @property
    def stored_shape(self) -> Shape:
        return self.stored.shape if isinstance(self.stored, np.ndarray) else sizes(self.stored.type)

    @property
    def dtype(self) -> DType:
        """A quantized tensor holds floats."""
        if self.quantization:
            return FLOAT32
        return self.stored.dtype if isinstance(self.stored, np.ndarray) else dtype_of(element_type(self.stored.type))

    @property
    def array(self) -> Array | None:
        """The elements, if they are known and not quantized."""
        known = self.stored if isinstance(self.stored, np.ndarray) else graph().inference.integers(self.stored)
        return None if known is None or self.quantization else known.transpose(self.order)

    def reshape(self, shape: Sequence[int] | Value) -> Value:
        if self.quantization and self.quantization.axis is not None:
            return op("Reshape", self, shape, allowzero=1)
        if self.quantization:
            return self.codes.reshape(shape).with_quantization(self.quantization)
        wanted = shape.array if isinstance(shape, Value) else np.array(shape, np.int64)
        if wanted is not None and isinstance(self.stored, np.ndarray):
            return Value.of(self.stored.transpose(self.order).reshape(wanted.tolist()), name=self.name)
        source = self.as_stored() if self.is_in_place else self
        return op("Reshape", source, as_value(shape if wanted is None else wanted).astype("int64"), allowzero=1)

    def unsqueeze(self, *axes: int) -> Value:
        if self.quantization and self.quantization.axis is None:
            return self.codes.unsqueeze(*axes).with_quantization(self.quantization)
        if isinstance(self.stored, np.ndarray) and not self.quantization:
            return Value.of(np.expand_dims(self.stored.transpose(self.order), axes), name=self.name)
        return op("Unsqueeze", self, axes) if axes else self

    def astype(self, dtype: DTypeLike) -> Value:
        target = np.dtype(dtype)
        if target == self.dtype:
            return self
        if isinstance(self.stored, np.ndarray) and np.can_cast(self.dtype, target) and not self.quantization:
            return replace(self, stored=self.stored.astype(target))
        return elementwise("Cast", self, to=next(code for code, known in DTYPES.items() if known == target))

    def quantized(self, quantization: Quantization) -> Value:
        """Rounded to the nearest numbers that these integers can stand for."""
        source, axis = self.astype(FLOAT32).as_stored(), quantization.axis
        parameters = quantization if axis is None else quantization.along(self.order[axis])
        codes = _convert("QuantizeLinear", source.ssa, parameters, quantization.zero.dtype)
        return Value(codes, self.order, quantization)

    @property
    def ssa(self) -> SSAValue:
        """Emits what has been put off."""
        stored, q = self.stored, self.quantization
        if isinstance(stored, np.ndarray):
            stored = graph().constant(stored.transpose(self.order), self.name)
        elif list(self.order) != sorted(self.order):
            source, type = stored, tensor_type(self.shape, element_type(stored.type))
            stored = graph().once(
                (source, self.order),
                lambda: graph().add("Transpose", [source], [type], {"perm": self.order}).results[0],
            )
        return stored if q is None else _convert("DequantizeLinear", stored, q, FLOAT32)

    def __add__(self, other: Operand) -> Value:
        return elementwise("Add", self, other)

    def __sub__(self, other: Operand) -> Value:
        return elementwise("Sub", self, other)

    def __rsub__(self, other: Operand) -> Value:
        return elementwise("Sub", other, self)

    def __mul__(self, other: Operand) -> Value:
        return elementwise("Mul", self, other)

    def __truediv__(self, other: Operand) -> Value:
        return elementwise("Div", self, other)

    def __lt__(self, other: Operand) -> Value:
        return elementwise("Less", self, other)

    def __gt__(self, other: Operand) -> Value:
        return elementwise("Greater", self, other)

    def __and__(self, other: Value) -> Value:
        return elementwise("And", self, other)

    def equals(self, other: Operand) -> Value:
        return elementwise("Equal", self, other)

    def where(self, chosen: Operand, otherwise: Operand) -> Value:
        return elementwise("Where", self, chosen, otherwise)

    def clip(self, low: float | None, high: float | None) -> Value:
        bounds = (None if bound is None else np.array(bound, self.dtype) for bound in (low, high))
        return op("Clip", self.as_stored(), *bounds).transpose(*self.order)


Operand = Value | float


@dataclass(frozen=True)
class Complex:
    parts: Value
    """With one more axis, for the real and the imaginary part."""


def _convert(operator: str, x: SSAValue, q: Quantization, dtype: DType) -> SSAValue:
    operands = [x, graph().constant(q.scale, "scale"), graph().constant(q.zero, "zero_point")]
    type = tensor_type(sizes(x.type), onnx_type(dtype))
    return graph().add(operator, operands, [type], {} if q.axis is None else {"axis": q.axis}).results[0]


def as_value(operand: Value | Array | Sequence[int] | int) -> Value:
    """Python's integers become int64."""
    if isinstance(operand, Value):
        return operand
    return Value.of(operand if isinstance(operand, np.ndarray) else np.array(operand, np.int64))


def ops(operator: str, count: int, *operands: Any, bodies: Sequence[Block] = (), **attributes: object) -> list[Value]:
    """Adds an onnx op with this many results. An operand is None, or what `as_value` takes."""
    values = [None if operand is None else as_value(operand).ssa for operand in operands]
    added = graph().add(operator, values, [UnrankedTensorType(F32)] * count, attributes, bodies)
    graph().inference.infer(added)
    return [Value.of(result) for result in added.results]


def op(operator: str, *operands: Any, **attributes: Any) -> Value:
    return ops(operator, 1, *operands, **attributes)[0]


def elementwise(operator: str, *operands: Operand, **attributes: object) -> Value:
    """It works in the layout in which its operands are stored. A number takes the type of the last tensor."""
    tensors = [x for x in operands if isinstance(x, Value)]
    values = [x if isinstance(x, Value) else Value.of(np.array(x, tensors[-1].dtype)) for x in operands]
    stored, order = aligned(values)
    return op(operator, *stored, **attributes).transpose(*order)


def sizes_of(x: Value, start: int = 0, end: int | None = None) -> Value:
    """Part of its shape, as a vector."""
    part = x.shape[start:end]
    if None not in part:
        return as_value(np.array(part, np.int64))
    return op("Gather", op("Shape", x.codes.as_stored()), x.order[start:end])


def joined(*parts: Value | Sequence[int]) -> Value:
    """One vector of int64 from several."""
    values = [as_value(part).astype("int64") for part in parts]
    arrays = [value.array for value in values]
    if any(array is None for array in arrays):
        return op("Concat", *(value for value in values if value.shape != (0,)), axis=0)
    return as_value(np.concatenate([array for array in arrays if array is not None]))
