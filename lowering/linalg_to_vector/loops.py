"""The plain lowering of a structured op: one scalar loop for each of its loops."""

from collections.abc import Sequence

from xdsl.ir import SSAValue

from glow.dialects.emitter import Emitter, Values
from glow.dialects.index import Dim
from glow.dialects.locations import located
from glow.dialects.rewriting import replace
from glow.dialects.structured import Access, Structured
from glow.dialects.types import element_type, is_tensor
from glow.support.errors import IRError


def require_buffers(op: Structured) -> None:
    if any(is_tensor(operand.type) for operand in op.op.operands):
        raise IRError(located(op.op, "works on tensors, and loops need memrefs; run bufferize or glow-to-memref first"))


def lower_to_loops(op: Structured) -> None:
    def body(emit: Emitter, point: Sequence[Dim], _: Values) -> None:
        def load(access: Access) -> SSAValue:
            operands = [access.value, *emit.indices(access.subscripts)]
            return emit.value("memref.load", operands, element_type(access.value.type))

        for output, value in zip(op.outputs, op.evaluate(emit, point, load)):
            emit.op("memref.store", [value, output.value, *emit.indices(output.at(point).subscripts)])

    require_buffers(op)
    Emitter.at(op.op).loops(op.extents, body)
    replace(op.op)
