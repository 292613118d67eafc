"""Copies operands of a structured op into small arrays of their own, where a tile lies close together.

    linalg.matmul ins(%rows, %columns : memref<6x64xf32, ...>, memref<64x32xf32, strided<[1024, 1]>>) ...
becomes, for the operand 1,
    %near = memref.alloc() : memref<64x32xf32>
    memref.copy %columns, %near
    linalg.matmul ins(%rows, %near) ...
"""

from collections.abc import Sequence

from xdsl.ir import Operation, SSAValue

from glow.dialects import shaped
from glow.dialects.emitter import Emitter
from glow.dialects.shapes import shape_of
from glow.dialects.structured import Access, Structured, Tracer
from glow.dialects.types import is_tensor, rank
from glow.transforms.base import require, transformation
from glow.transforms.editing import discard, with_operands


@transformation(
    "structured.promote",
    operands="operands_to_promote",
    ignoring=[
        "use_alloca",
        "alignment",
        "use_full_tile_buffers",
        "use_full_tiles_by_default",
        "use_original_subview_size",
    ],
)
def promote(op: Structured, operands: Sequence[int] = ()) -> Operation:
    """By default it takes all the arrays. An output is copied back. `plan-memory` decides where the copies lie."""
    given = list(op.op.operands)
    arrays = [position for position, value in enumerate(given) if rank(value.type)]
    require(set(operands) <= set(arrays), f"only its operands {arrays} are arrays")
    emit, promoted = Emitter.at(op.op), list(given)
    for position in operands or arrays:
        promoted[position] = shaped.scratch(emit, shape_of(given[position]), given[position])
        if position < len(op.inputs) or op.reads_output or not op.is_regular:
            promoted[position] = _copied(emit, given[position], promoted[position])
    new = with_operands(emit, op, promoted)
    results = list[SSAValue](new.results)
    for number, position in enumerate(range(len(op.inputs), len(given))):
        if promoted[position] is not given[position]:
            written = _copied(emit, results[number] if results else promoted[position], given[position])
            results[number : number + 1] = [written] if results else []
    discard(op.op, results)
    return new


def _copied(emit: Emitter, source: SSAValue, target: SSAValue) -> SSAValue:
    if not is_tensor(target.type):
        emit.op("memref.copy", [source, target])
        return target
    tracer = Tracer.with_loops(emit, shape_of(target), [False] * rank(target.type))
    return tracer.finish([Access(target, tracer.point)], [tracer.read(Access(source, tracer.point))]).results[0]
