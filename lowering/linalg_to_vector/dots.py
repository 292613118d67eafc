"""Takes several steps of an integer contraction at once, as a `vector.contract` for a dot product instruction."""

from collections.abc import Sequence
from dataclasses import replace

from xdsl.dialects.builtin import VectorType
from xdsl.ir import OpResult, SSAValue

from glow.dialects.attributes import int_array
from glow.dialects.extensions.vector import DOT_PROPERTIES
from glow.dialects.index import Dim, bounds
from glow.dialects.shapes import shape_of
from glow.dialects.structured import Access, Structured
from glow.dialects.types import I32, element_type, like, vector_type
from glow.lowering.linalg_to_vector.interleaving import are_interleaved, interleaved, offsets_of, run_from
from glow.lowering.linalg_to_vector.lanes import Lanes, Piece, strides_of


def dot_step(lanes: Lanes, op: Structured, point: Sequence[Dim], depth: int, sums: SSAValue) -> SSAValue:
    """Adds `depth` terms to each lane, from `point` on along the last reduction loop."""
    emit, last, width = lanes.emit, op.reduction_loops[-1], lanes.piece.width
    points = [[*point[:last], point[last] + step, *point[last + 1 :]] for step in range(depth)]
    data, weights = ([access.at(each) for each in points] for access in op.inputs[:2])
    if width == 1 or any(map(lanes.piece.lane_in, data[0].subscripts)):
        for each in points:
            sums = lanes.evaluate(op, each, {len(op.inputs): sums}, op.yielded[0])
        return sums
    assert op.factors is not None
    block = _interleaved(lanes, weights)
    narrow = _neighbours(lanes, data), emit.pure("vector.shape_cast", [block], _matrix(block, width, depth))
    casts = [factor.op.name for factor in op.factors if isinstance(factor, OpResult)]
    operands = [emit.pure(cast, [value], like(value.type, I32)) for cast, value in zip(casts, narrow)]
    return emit.pure("vector.contract", [*operands, sums], **DOT_PROPERTIES)


def _matrix(vector: SSAValue, rows: int, columns: int) -> VectorType:
    return VectorType(element_type(vector.type), [rows, columns])


def _neighbours(lanes: Lanes, elements: Sequence[Access]) -> SSAValue:
    emit, count = lanes.emit, len(elements)
    if offsets_of(emit, elements) == list(range(count)) and strides_of(emit, elements[0].value)[-1] == 1:
        return replace(lanes, piece=Piece(0, count)).load(run_from(elements[0], Piece(0, count)))
    vector = emit.constant(0, vector_type(count, element_type(elements[0].value.type)))
    for position, element in enumerate(elements):
        vector = emit.pure("vector.insert", [lanes.load(element), vector], static_position=int_array([position]))
    return vector


def _interleaved(lanes: Lanes, rows: Sequence[Access]) -> SSAValue:
    """Each lane's elements of these rows side by side. Packed weights already lie so."""
    piece, depth = lanes.piece, len(rows)
    if are_interleaved(lanes, rows):
        # A panel is padded to its full width, and few machines can mask a load of bytes.
        ends = [(s, size) for s, size in zip(rows[0].subscripts, shape_of(rows[0].value)) if piece.lane_in(s)]
        is_inside = all(bounds(size - 1 - subscript)[0] >= 0 for subscript, size in ends)
        active = None if piece.active is None or is_inside else piece.active * depth
        whole = Piece(piece.offset, piece.width * depth, active)
        return replace(lanes, piece=whole).load(run_from(rows[0], whole))
    return interleaved(lanes.emit, [lanes.widened(lanes.load(row)) for row in rows])
