from dataclasses import dataclass

from xdsl.dialects.builtin import f16
from xdsl.dialects.func import FuncOp
from xdsl.ir import OpResult, SSAValue

from glow.analysis.addresses import TENSOR_RESHAPES
from glow.dialects import shaped
from glow.dialects.attributes import get
from glow.dialects.emitter import Emitter
from glow.dialects.rewriting import erase_dead_ops, ops_in, replace
from glow.dialects.shapes import padding_of, padding_value, producer, shape_of
from glow.dialects.structured import Access, Structured, Tracer
from glow.dialects.types import F32, element_type, sizes, tensor_type
from glow.passes.base import FunctionPass
from glow.transforms.rebuilding import rebuild, rewritable, rewritable_producer


@dataclass(frozen=True)
class NarrowProducts(FunctionPass):
    """Makes a contraction read f16 where both its operands were widened from that, so that tensor cores can run it.

    Transposes, reshapes, slices and pads of zeros on the way then move f16. The sums stay f32, and no result changes.
    If only one operand was f16, the op stays.

        %a = linalg.generic ins(%x : tensor<64x64xf16>) { arith.extf }
        %b = linalg.generic ins(%w : tensor<64x64xf16>) { arith.extf }
        %0 = linalg.generic ...matmul... ins(%a, %b)
    becomes
        %0 = linalg.generic ...matmul... ins(%x, %w) { arith.extf; arith.extf; arith.mulf; arith.addf }
    """

    name = "narrow-products"

    def run(self, function: FuncOp) -> None:
        for op in filter(None, map(rewritable, ops_in(function))):
            if op.is_contraction and len(op.read_inputs) == 2:
                _narrow_operands(op)
        erase_dead_ops(function)


def _narrow_operands(op: Structured) -> None:
    narrow = {access.value: found for access in op.read_inputs if (found := _narrowed(access.value))}

    def read(tracer: Tracer, access: Access) -> SSAValue:
        return tracer.body.value("arith.extf", [tracer.read(Access(narrow[access.value], access.subscripts))], F32)

    if all(access.value in narrow for access in op.read_inputs):
        replace(op.op, [rebuild(op, read)])


def _narrowed(value: SSAValue) -> SSAValue | None:
    """An f16 tensor with the same numbers as this one of f32."""
    if not isinstance(value, OpResult) or element_type(value.type) != F32:
        return None
    op, emit = value.op, Emitter.at(value.op)
    if (structured := rewritable_producer(value)) is not None:
        return _narrowed_move(structured)
    if op.name not in (*TENSOR_RESHAPES, "tensor.extract_slice", "tensor.pad") or not (
        source := _narrowed(op.operands[0])
    ):
        return None
    if op.name != "tensor.pad":
        return emit.value(op.name, [source, *op.operands[1:]], tensor_type(sizes(value.type), f16), **op.properties)
    constant = producer(padding_value(op) or value, "arith.constant")
    return (
        shaped.pad(emit, source, *padding_of(op), emit.constant(0, f16))
        if constant and get(constant, "value") == 0
        else None
    )


def _narrowed_move(op: Structured) -> SSAValue | None:
    if not op.is_elementwise or len(op.read_inputs) != 1:
        return None
    (read,), names = op.read_inputs, [inner.name for inner in op.body.ops]
    if names == ["arith.extf", "linalg.yield"] and element_type(read.value.type) == f16:
        source: SSAValue | None = read.value
    else:
        source = _narrowed(read.value) if names == ["linalg.yield"] else None
    shape = shape_of(op.output.value)
    if source is None or (read.subscripts == op.output.subscripts and shape_of(source) == shape):
        return source
    tracer = Tracer(Emitter.at(op.op), shape)
    return tracer.generate(shape, tracer.read(Access(source, read.at(op.point_writing(tracer.point)).subscripts)))
