from dataclasses import dataclass

import numpy as np
from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, TensorType
from xdsl.ir import Block, Operation, OpResult, SSAValue
from xdsl.passes import ModulePass

from glow.dialects.attributes import get
from glow.dialects.emitter import Emitter
from glow.dialects.module import machine_of
from glow.dialects.onnx.ops import NoValueOp, OnnxOp, onnx_attribute
from glow.dialects.remarks import remark
from glow.dialects.rewriting import erase_dead_ops, ops_in, replace, users
from glow.dialects.types import I32, dtype_of, element_type, like, onnx_type, rank, sizes, tensor_type
from glow.dialects.weights import constant_array
from glow.passes.onnx.graph_edits import constant, node, scaled_in_range
from glow.passes.onnx.quantized import (
    BYTES,
    Quantization,
    constant_values,
    dequantization_of,
    dequantized,
    is_single,
    room_in_sums,
)
from glow.support.arrays import DType
from glow.targets.dot_products import DotProduct, dot_product_of

SAME_SCALE = 1e-6
"""A bias whose scale is this close to that of the sums is added to them as it is."""
CAST_TO = {"uint8": 2, "int8": 3, "int16": 5}
"""ONNX's numbers for the types."""
WINDOW_ATTRIBUTES = ("auto_pad", "dilations", "group", "pads", "strides")


@dataclass(frozen=True)
class UseIntegerProducts(ModulePass):
    """Computes convolutions and matmuls of dequantized 8-bit tensors on their codes, and dequantizes the int32 sums.

    ConvInteger and MatMulInteger get the same form. The data is stored in the type that the machine's dot product
    takes, and its other users read that copy too. A product stays as it is if the data has more than one scale, the
    weights' scales do not follow the output's channels, the weights' length is dynamic, or a sum might overflow. A
    bias that might make it overflow is added in f32.

        %0 = "onnx.DequantizeLinear"(%x, %x_scale, %x_zero)
        %1 = "onnx.DequantizeLinear"(%w, %w_scale)
        %y = "onnx.MatMul"(%0, %1)
    becomes
        %0 = "onnx.Custom"(%x, %w, %x_zero, ...) {domain_name = "glow", function_name = "MatMulInteger", depth = 4}
        %y = "onnx.DequantizeLinear"(%0, %x_scale_times_w_scale)
    """

    name = "use-integer-products"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        products: list[Operation] = []
        for candidate in ops_in(op):
            if isinstance(candidate, OnnxOp) and candidate.results and _is_ranked(candidate.results[0]):
                if candidate.operator in ("Conv", "Gemm", "MatMul"):
                    products += _from_float(candidate)
                elif candidate.operator in ("ConvInteger", "MatMulInteger"):
                    products += _from_integer(candidate)
        if not products:
            return
        erase_dead_ops(op)
        if (dot := dot_product_of(machine_of(op))) is not None:
            for product in filter(_has_depth, products):
                if machine_of(op).has_vectors or not _is_shallow(product, dot):
                    product.attributes["depth"] = onnx_attribute(dot.depth)
                    _store_as(product.operands[0], dot.data)
            for product in products:
                if dot.lone_data and product.parent is not None and _dtype(product.operands[0]).name in BYTES:
                    _store_as(product.operands[0], dot.lone_data)


def _is_ranked(value: SSAValue) -> bool:
    return isinstance(value.type, TensorType)


def _dtype(value: SSAValue) -> DType:
    return dtype_of(element_type(value.type))


def _can_multiply(op: OnnxOp, data: SSAValue, weights: SSAValue) -> bool:
    if not all(_is_ranked(x) and _dtype(x).name in BYTES for x in (data, weights)) or rank(weights.type) < 2:
        return False
    shape = sizes(weights.type)
    return all(shape if op.operator.startswith(("Conv", "Gemm")) else shape[-2:-1])


def _product(op: OnnxOp, *operands: SSAValue | None) -> Operation:
    """The operands are the data, the weights, their zero points and the bias."""
    given = [x or Emitter.at(op).insert(NoValueOp.new()).results[0] for x in operands]
    name = "ConvInteger" if op.operator.startswith("Conv") else "MatMulInteger"
    product = node(op, "Custom", given, [like(op.results[0].type, I32)], domain_name="glow", function_name=name)
    product.attributes.update({key: value for key, value in op.attributes.items() if key in WINDOW_ATTRIBUTES})
    return product


def _from_integer(op: OnnxOp) -> list[Operation]:
    data, weights, data_zero, weight_zero = *op.operands[:2], op.operand(2), op.operand(3)
    if not _can_multiply(op, data, weights) or not (data_zero is None or is_single(data_zero)):
        return []
    if weight_zero is not None and not (_is_ranked(weight_zero) and rank(weight_zero.type) <= 1):
        return []
    product = _product(op, data, weights, data_zero, weight_zero)
    replace(op, product.results)
    return [product]


def _from_float(op: OnnxOp) -> list[Operation]:
    data, weights = map(dequantization_of, op.operands[:2])
    if data is None or weights is None:
        return []
    is_gemm, is_conv = op.operator == "Gemm", op.operator == "Conv"
    is_transposed = is_gemm and op.attribute("transB")
    channels = 0 if is_conv or is_transposed else rank(weights.codes.type) - 1
    is_plain = not is_gemm or [*map(op.attribute, ("alpha", "beta", "transA"))] == [1, 1, 0]
    if not (is_plain and data.axis is None and weights.axis in (None, channels)):
        remark(op, "stays in f32: its scales cannot be applied after the sum")
        return []
    if not _can_multiply(op, data.codes, weights.codes):
        remark(op, "stays in f32: integer products need 8-bit operands, and a sum of static length")
        return []
    if (room := room_in_sums(op, data, weights)) < 0:
        remark(op, "stays in f32: its sums might not fit in 32 bits")
        return []
    if (scale := _times(op, data.scale, weights.scale)) is None:
        remark(op, "stays in f32: the product of its scales overflows or underflows")
        return []
    bias = op.operand(2)
    start = None if bias is None else _integer_bias(dequantization_of(bias), scale, room)
    codes = _transposed(op, weights.codes) if is_transposed else weights.codes
    product = _product(op, data.codes, codes, data.zero, weights.zero, start)
    result = dequantized(op, product.results[0], scale, axis=1 if is_conv else -1)
    if bias is not None and start is None:
        aligned = _with_more_axes(op, bias, rank(result.type) - 2 if is_conv else 0)
        result = node(op, "Add", [result, aligned], op.result_types).results[0]
    replace(op, [result])
    return [product]


def _times(before: Operation, single: SSAValue, scales: SSAValue) -> SSAValue | None:
    a, b = constant_array(single), constant_array(scales)
    if a is not None and b is not None:
        product = scaled_in_range(b, a.reshape(()))
        return None if product is None else constant(before, product)
    return node(before, "Mul", [single, scales], [max(single.type, scales.type, key=rank)]).results[0]


def _integer_bias(bias: Quantization | None, scale: SSAValue, room: int) -> SSAValue | None:
    """The bias's codes, if they can be added to the sums as they are. No code may be larger than `room`."""
    if bias is None or bias.dtype != "int32" or rank(bias.codes.type) != 1:
        return None
    if (codes := constant_array(bias.codes)) is None or np.abs(codes.astype(np.int64)).max(initial=0) > room:
        return None
    own, wanted = constant_array(bias.scale), constant_array(scale)
    zeros = np.zeros(()) if bias.zero is None else constant_array(bias.zero)
    if own is None or wanted is None or zeros is None or zeros.any():
        return None
    return bias.codes if np.allclose(own, wanted, rtol=SAME_SCALE, atol=0) else None


def _transposed(before: Operation, matrix: SSAValue) -> SSAValue:
    if (array := constant_array(matrix)) is not None:
        return constant(before, array.T, matrix)
    type = tensor_type(sizes(matrix.type)[::-1], element_type(matrix.type))
    return node(before, "Transpose", [matrix], [type]).results[0]


def _with_more_axes(before: Operation, bias: SSAValue, count: int) -> SSAValue:
    if (array := constant_values(bias)) is not None:
        return constant(before, array.reshape(array.shape + (1,) * count))
    if count == 0:
        return bias
    type = tensor_type([*sizes(bias.type), *[1] * count], element_type(bias.type))
    return node(before, "Unsqueeze", [bias, constant(before, np.arange(1, count + 1))], [type]).results[0]


def _has_depth(product: Operation) -> bool:
    """A depthwise convolution sums over one channel, so it has no use for a dot product."""
    return product.parent is not None and (
        get(product, "group") in (None, 1) or sizes(product.operands[1].type)[1] != 1
    )


def _is_shallow(product: Operation, dot: DotProduct) -> bool:
    """Padding so few channels would cost a scalar machine more than the instruction saves."""
    is_convolution = get(product, "function_name") == "ConvInteger"
    return is_convolution and 2 * (sizes(product.operands[1].type)[1] or 0) <= dot.depth


def _store_as(data: SSAValue, dtype: str) -> None:
    if _dtype(data) == dtype:
        return
    # One copy serves all, so that whatever computes the data stores nothing else.
    readers = [op for op in users(data) if isinstance(op, OnnxOp) and _reads_codes(op, data)]
    block = data.op.parent if isinstance(data, OpResult) else data.owner
    assert isinstance(block, Block)
    first = data.op.next_op if isinstance(data, OpResult) else block.first_op
    assert first is not None
    copy = _shifted(first, data, np.dtype(dtype))
    for reader in readers:
        zero = reader.operand(2) or constant(reader, np.zeros((), _dtype(data)))
        moved = _shifted(reader, zero, np.dtype(dtype))
        reader.operands = [copy, reader.operands[1], moved, *reader.operands[3:]]


def _reads_codes(op: OnnxOp, data: SSAValue) -> bool:
    """Whether the op takes these codes first, and their zero point third."""
    is_reader = op.operator.startswith("glow.") or ((found := Quantization.of(op)) and found.axis is None)
    return bool(is_reader) and op.operands[0] is data


def _shifted(before: Operation, codes: SSAValue, dtype: DType) -> SSAValue:
    """The codes in another type. Between int8 and uint8 they all move by 128, which flips their highest bit."""
    flip = np.array(128 if dtype.name in BYTES else 0).astype(dtype)
    if (array := constant_array(codes)) is not None:
        return constant(before, array.astype(dtype) ^ flip, codes)
    type = like(codes.type, onnx_type(dtype))
    cast = node(before, "Cast", [codes], [type], to=CAST_TO[dtype.name]).results[0]
    return node(before, "BitwiseXor", [cast, constant(before, flip)], [type]).results[0] if flip else cast
