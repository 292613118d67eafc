from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from xdsl.dialects.builtin import IntegerType
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, OpResult, SSAValue

from glow.dialects import shaped
from glow.dialects.emitter import Emitter
from glow.dialects.index import loops_in, symbol
from glow.dialects.rewriting import erase_dead_ops, ops_in, replace
from glow.dialects.structured import Access, Read, Structured, Tracer
from glow.dialects.types import I8, I32, bit_width, element_type
from glow.dialects.weights import constant_array, constant_attribute, name_of
from glow.passes.base import FunctionPass
from glow.transforms.rebuilding import rebuild, rewritable, rewritable_producer


@dataclass(frozen=True)
class FuseWeightDecoding(FunctionPass):
    """Decodes compressed weights inside the contraction or the gather that reads them, and so in registers.

    Weights are compressed if elementwise ops compute them from narrower constants. Integers of 2 and 4 bits are packed
    into bytes.

        %w = linalg.generic ins(%codes : tensor<64x8xi8>, %scales : tensor<8xf32>) { arith.sitofp; arith.mulf }
        %y = linalg.generic ...matmul... ins(%x, %w)
    becomes
        %y = linalg.generic ...matmul... ins(%x, %codes, %scales) { arith.sitofp; arith.mulf; arith.mulf; arith.addf }
    """

    name = "fuse-weight-decoding"

    def run(self, function: FuncOp) -> None:
        decoder = _Decoder()
        for op in filter(None, map(rewritable, ops_in(function))):
            for read in [inner for inner in op.body.ops if inner.name == "tensor.extract"]:
                if _is_compressed(read.operands[0]):
                    decoder.fuse_into_gather(read)
            if op.is_contraction and _is_compressed(op.inputs[1].value):
                decoder.fuse_into_contraction(op)
        erase_dead_ops(function)


def _stored_bits(value: SSAValue) -> int | None:
    """For a constant, or what elementwise ops make of constants: the width of the first of them."""
    if constant_attribute(value) is not None:
        return bit_width(value.type)
    op = rewritable_producer(value)
    if op is None or not op.is_elementwise or any(inner.name == "tensor.extract" for inner in op.body.ops):
        return None
    widths = [_stored_bits(access.value) for access in op.read_inputs]
    return widths[0] if widths and all(widths) else None


def _is_compressed(value: SSAValue) -> bool:
    return (bits := _stored_bits(value)) is not None and 1 < bits < bit_width(value.type)


class _Decoder:
    def __init__(self) -> None:
        self._packed: dict[tuple[SSAValue, int], SSAValue] = {}

    def fuse_into_gather(self, extract: Operation) -> None:
        emit = Emitter.at(extract)

        def read(access: Access) -> SSAValue:
            operands = [access.value, *emit.indices(access.subscripts)]
            return emit.value("tensor.extract", operands, element_type(access.value.type))

        wanted = Access(extract.operands[0], tuple(symbol(index, nonnegative=True) for index in extract.operands[1:]))
        replace(extract, [self._element(emit, wanted, read, lambda access: len(access.subscripts) - 1)])

    def fuse_into_contraction(self, op: Structured) -> None:
        def summed_axis(access: Access) -> int:
            """The bytes hold neighbouring terms of the sum, since a tile takes those one after another."""
            loops = [max(loops_in([subscript]), default=-1) for subscript in access.subscripts]
            return loops.index(max(loops))

        def read(tracer: Tracer, access: Access) -> SSAValue:
            if access.value is not op.inputs[1].value:
                return tracer.read(access)
            return self._element(tracer.body, access, tracer.read, summed_axis)

        fused = Structured.of(rebuild(op, read).owner)
        if fused is not None and fused.is_contraction:
            replace(op.op, fused.op.results)

    def _element(self, emit: Emitter, access: Access, read: Read, axis_of: Callable[[Access], int]) -> SSAValue:
        if (source := rewritable_producer(access.value)) is not None:
            point = source.point_writing(access.subscripts)
            return source.evaluate(emit, point, lambda inner: self._element(emit, inner, read, axis_of))[0]
        element, bits = element_type(access.value.type), bit_width(access.value.type)
        if not isinstance(element, IntegerType) or bits not in (2, 4) or not access.subscripts:
            return read(access)
        axis, subscripts = axis_of(access), list(access.subscripts)
        place, subscripts[axis] = subscripts[axis] % (8 // bits), subscripts[axis] // (8 // bits)
        byte = emit.pure("arith.extui", [read(Access(self._bytes_of(access.value, axis), tuple(subscripts)))], I32)
        shift = emit.pure("arith.index_cast", [emit.index(place * bits)], I32)
        return emit.pure("arith.trunci", [emit.pure("arith.shrui", [byte, shift])], element)

    def _bytes_of(self, codes: SSAValue, axis: int) -> SSAValue:
        """The first of the neighbours along `axis` is in the lowest bits."""
        if (codes, axis) not in self._packed:
            array, bits = constant_array(codes), bit_width(codes.type)
            assert array is not None and isinstance(codes, OpResult)
            fields = np.moveaxis(array.view(np.uint8) & 2**bits - 1, axis, 0)
            packed = fields[:: 8 // bits].copy()
            for place in range(1, 8 // bits):
                part = fields[place :: 8 // bits]
                packed[: len(part)] |= part << place * bits
            stored = np.moveaxis(packed, 0, axis).view(np.int8)
            self._packed[codes, axis] = shaped.constant_tensor(Emitter.at(codes.op), stored, I8, name_of(codes))
        return self._packed[codes, axis]
