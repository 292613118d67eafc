"""A view of QuantizeLinear and DequantizeLinear, for the passes that turn them into integer arithmetic."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from xdsl.ir import Operation, SSAValue

from glow.dialects.onnx.ops import OnnxOp
from glow.dialects.types import F32, dtype_of, element_type, like, rank, sizes
from glow.dialects.weights import constant_array
from glow.passes.onnx.graph_edits import is_ranked, is_ranked_f32, made_by, node, number_of
from glow.support.arrays import Array, DType

BYTES = ("int8", "uint8")
CODE_TYPES = (*BYTES, "int16", "uint16", "int32")


@dataclass(frozen=True)
class Quantization:
    """An op between f32 values and integer codes, with one scale or one for each position along an axis."""

    op: OnnxOp
    codes: SSAValue

    @staticmethod
    def of(op: Operation | None) -> Quantization | None:
        if not isinstance(op, OnnxOp) or op.operator not in ("QuantizeLinear", "DequantizeLinear"):
            return None
        dequantizes = op.operator == "DequantizeLinear"
        codes = op.operands[0] if dequantizes else op.results[0]
        values = op.results[0] if dequantizes else op.operands[0]
        scale = op.operands[1]
        if not (is_ranked_f32(values) and is_ranked_f32(scale) and is_ranked(codes)):
            return None
        if op.attribute("block_size") or "precision" in op.attributes or rank(scale.type) > 1:
            return None
        zero = op.operand(2)
        if zero is not None and is_single(zero) != is_single(scale):
            return None
        return Quantization(op, codes) if code_type(codes).name in CODE_TYPES else None

    @property
    def scale(self) -> SSAValue:
        return self.op.operands[1]

    @property
    def zero(self) -> SSAValue | None:
        return self.op.operand(2)

    @property
    def dtype(self) -> DType:
        return code_type(self.codes)

    @property
    def axis(self) -> int | None:
        """Counted from the front. None if one scale serves the whole tensor."""
        return None if is_single(self.scale) else int(self.op.attribute("axis")) % max(rank(self.codes.type), 1)

    @property
    def step(self) -> np.float32 | None:
        """The scale, if it is one constant, positive and finite."""
        scale = number_of(self.scale)
        if scale is None or not math.isfinite(scale) or scale <= 0:
            return None
        return np.float32(scale)

    @property
    def origin(self) -> int | None:
        """The zero point, if it is one constant."""
        zero = 0 if self.zero is None else number_of(self.zero)
        return None if zero is None else int(zero)

    @property
    def largest_code(self) -> int:
        """The greatest distance that a code can have from the zero point."""
        limits = np.iinfo(self.dtype)
        if self.origin is None:
            return limits.max - limits.min
        return max(limits.max - self.origin, self.origin - limits.min)

    @property
    def is_uniform(self) -> bool:
        """Whether it has a `step` and an `origin`, so that a code means the same known value anywhere in the tensor."""
        return self.step is not None and self.origin is not None

    def is_like(self, other: Quantization) -> bool:
        """Whether a code is known to mean the same to both."""
        return self.is_uniform and self.dtype == other.dtype and self.step == other.step and self.origin == other.origin

    def applied_to(self, before: Operation, operand: SSAValue, scale: SSAValue | None = None) -> SSAValue:
        """The same op on another operand, and perhaps with another scale."""
        type = like(operand.type, element_type(self.op.results[0].type))
        copy = node(before, self.op.operator, [operand, scale or self.scale, *self.op.operands[2:]], [type])
        copy.attributes.update(self.op.attributes)
        return copy.results[0]


def code_type(value: SSAValue) -> DType:
    return dtype_of(element_type(value.type))


def is_single(value: SSAValue) -> bool:
    return is_ranked(value) and sizes(value.type) in ((), (1,))


def dequantization_of(value: SSAValue) -> Quantization | None:
    """The DequantizeLinear that gives this value."""
    return Quantization.of(made_by(value, "DequantizeLinear"))


def room_in_sums(product: OnnxOp, data: Quantization, weights: Quantization) -> int:
    """How large a bias can be added to the int32 sums of a Conv, a Gemm or a MatMul. Negative if they may overflow.

    The weights have one zero point, or one for each output channel.
    """
    shape = sizes(weights.codes.type)
    limit = int(np.iinfo(np.int32).max)
    if product.operator == "Conv" or (product.operator == "Gemm" and product.attribute("transB")):
        summed = tuple(range(1, len(shape)))
    else:
        summed = (len(shape) - 2,)
    total = math.prod(shape[axis] or 0 for axis in summed) * weights.largest_code
    codes = constant_array(weights.codes)
    zeros = np.zeros(1, np.int16) if weights.zero is None else constant_array(weights.zero)
    # Only for a very long sum is it worth reading the weights.
    if total * data.largest_code > limit and codes is not None and zeros is not None:
        by_channel = np.moveaxis(codes, summed, range(len(summed)))
        centered = by_channel.astype(np.int16) - zeros.reshape(-1)
        total = int(np.abs(centered).sum(tuple(range(len(summed))), np.int64).max(initial=0))
    return limit - total * data.largest_code


def dequantized(before: Operation, codes: SSAValue, *parameters: SSAValue | None, axis: int = 1) -> SSAValue:
    """`parameters` are the scale, and the zero point if there is one."""
    operands = [codes, *filter(None, parameters)]
    return node(before, "DequantizeLinear", operands, [like(codes.type, F32)], axis=axis).results[0]


def constant_values(value: SSAValue) -> Array | None:
    """The contents of a constant, or of a dequantized constant of at most one axis."""
    found = dequantization_of(value)
    if found is None or rank(value.type) > 1:
        return constant_array(value)
    codes, scales = constant_array(found.codes), constant_array(found.scale)
    zeros = np.zeros((), np.int64) if found.zero is None else constant_array(found.zero)
    if codes is None or scales is None or zeros is None:
        return None
    values: Array = (codes.astype(np.int64) - zeros).astype(np.float32) * scales
    return values.reshape(codes.shape)
