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
from glow.dialects.structured import Structured
from glow.dialects.types import rank
from glow.transforms.base import require, transformation
from glow.transforms.editing import copied, discard, with_operands

__all__ = ["promote"]

PLACEMENT = (
    "use_alloca",
    "alignment",
    "use_full_tile_buffers",
    "use_full_tiles_by_default",
    "use_original_subview_size",
)
"""These options say where upstream puts the copies, which `plan-memory` decides here."""


@transformation("structured.promote", operands="operands_to_promote", ignoring=PLACEMENT)
def promote(op: Structured, operands: Sequence[int] = ()) -> Operation:
    """Copies operands into arrays of their own: by default all the arrays. An output is copied back.

    >>> promote(Structured.of(matmul), operands=[1]).operands[1] is b
    False
    """
    given = list(op.op.operands)
    arrays = [position for position, value in enumerate(given) if rank(value.type)]
    require(set(operands) <= set(arrays), f"only its operands {arrays} are arrays")
    emit, promoted = Emitter.at(op.op), list(given)
    overwrites_all = op.is_regular and not op.reads_output and not op.reduction_loops
    for position in operands or arrays:
        promoted[position] = shaped.scratch(emit, shape_of(given[position]), given[position])
        if position < len(op.inputs) or not overwrites_all:
            promoted[position] = copied(emit, given[position], promoted[position])
    new = with_operands(emit, op, promoted)
    outputs = range(len(op.inputs), len(given))
    results: list[SSAValue] = list(new.results) or [promoted[position] for position in outputs]
    for number, position in enumerate(outputs):
        if promoted[position] is not given[position]:
            results[number] = copied(emit, results[number], given[position])
    discard(op.op, results)
    return new
