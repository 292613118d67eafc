from dataclasses import dataclass

from xdsl.dialects.builtin import f16
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, OpResult, SSAValue

from glow.analysis.addresses import TENSOR_RESHAPES
from glow.dialects import shaped
from glow.dialects.attributes import get
from glow.dialects.emitter import Emitter
from glow.dialects.patterns import Outcome, apply_patterns, pattern
from glow.dialects.shapes import padding_of, padding_value, producer, shape_of
from glow.dialects.structured import Access, Structured, Tracer
from glow.dialects.types import F32, element_type, like
from glow.passes.base import FunctionPass
from glow.transforms.rebuilding import rebuild, rewritable

VIEWS = (*TENSOR_RESHAPES, "tensor.extract_slice")
COPYING_BODIES = (["linalg.yield"], ["arith.extf", "linalg.yield"])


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
        apply_patterns(function, [narrow_operands], visit_new_ops=False)


@pattern(rewritable)
def narrow_operands(op: Structured) -> Outcome:
    operands = [access.value for access in op.read_inputs]
    if not op.is_contraction or len(operands) != 2:
        return None
    if not all(element_type(value.type) == F32 and _holds_halves(value) for value in operands):
        return None
    narrow = {value: _narrowed(value) for value in dict.fromkeys(operands)}

    def read(tracer: Tracer, access: Access) -> SSAValue:
        half = tracer.read(Access(narrow[access.value], access.subscripts))
        return tracer.body.value("arith.extf", [half], F32)

    return rebuild(op, read)


def _holds_halves(value: SSAValue) -> bool:
    """Whether it is f16, or ops that only move and widen numbers have made it of an f16 tensor."""
    if element_type(value.type) == f16:
        return True
    if not isinstance(value, OpResult):
        return False
    if (op := rewritable(value.op)) is not None:
        return _is_copy(op) and _holds_halves(op.read_inputs[0].value)
    return (value.op.name in VIEWS or _pads_with_zeros(value.op)) and _holds_halves(value.op.operands[0])


def _is_copy(op: Structured) -> bool:
    return op.is_elementwise and len(op.read_inputs) == 1 and [inner.name for inner in op.body.ops] in COPYING_BODIES


def _pads_with_zeros(op: Operation) -> bool:
    fill = padding_value(op) if op.name == "tensor.pad" else None
    constant = None if fill is None else producer(fill, "arith.constant")
    return constant is not None and get(constant, "value") == 0


def _narrowed(value: SSAValue) -> SSAValue:
    """An f16 tensor with the same numbers as one that `_holds_halves`."""
    if element_type(value.type) == f16:
        return value
    assert isinstance(value, OpResult)
    op = value.op
    if (copy := rewritable(op)) is not None:
        return _narrowed_copy(copy)
    emit = Emitter.at(op)
    source = _narrowed(op.operands[0])
    if op.name in VIEWS:
        return emit.value(op.name, [source, *op.operands[1:]], like(value.type, f16), **op.properties)
    return shaped.pad(emit, source, *padding_of(op), emit.constant(0, f16))


def _narrowed_copy(op: Structured) -> SSAValue:
    (read,) = op.read_inputs
    source = _narrowed(read.value)
    shape = shape_of(op.output.value)
    if read.subscripts == op.output.subscripts and shape_of(source) == shape:
        return source
    tracer = Tracer(Emitter.at(op.op), shape)
    subscripts = read.at(op.point_writing(tracer.point)).subscripts
    return tracer.generate(shape, tracer.read(Access(source, subscripts)))
