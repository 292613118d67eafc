"""For a few vectors whose lanes take turns in memory, as the channels of an image's pixels do."""

from collections.abc import Sequence
from dataclasses import replace

from xdsl.ir import SSAValue

from glow.dialects.attributes import int_array
from glow.dialects.emitter import Emitter, Values
from glow.dialects.index import Atom, Dim, Lane, dot, substitute, variable
from glow.dialects.structured import Access
from glow.dialects.types import element_type, static_sizes, vector_type
from glow.lowering.linalg_to_vector.lanes import Lanes, Piece, strides_of


def _first_lane(access: Access) -> Access:
    def replacement(atom: Atom) -> Dim:
        return 0 if isinstance(atom, Lane) else variable(atom)

    return Access(access.value, tuple(substitute(subscript, replacement) for subscript in access.subscripts))


def offsets_of(emit: Emitter, accesses: Sequence[Access]) -> list[Dim]:
    """In memory, from the first lane of the first."""
    strides = strides_of(emit, accesses[0].value)
    origin = dot(_first_lane(accesses[0]).subscripts, strides)
    return [dot(access.subscripts, strides) - origin for access in accesses]


def are_interleaved(lanes: Lanes, rows: Sequence[Access]) -> bool:
    wanted = [lanes.piece.lane * len(rows) + step for step in range(len(rows))]
    return offsets_of(lanes.emit, rows) == wanted and strides_of(lanes.emit, rows[0].value)[-1] == 1


def run_from(first: Access, piece: Piece) -> Access:
    """A vector of elements in a row, which may go on past the end of the last axis."""
    *outer, inner = _first_lane(first).subscripts
    return Access(first.value, (*outer, inner + piece.lane))


def interleaved(emit: Emitter, vectors: Values) -> SSAValue:
    joined, (width,) = vectors[0], static_sizes(vectors[0].type)
    for count, vector in enumerate(vectors[1:], 1):
        own = (range(lane * count, (lane + 1) * count) for lane in range(width))
        mask = [position for lane, kept in enumerate(own) for position in (*kept, width * count + lane)]
        type = vector_type(len(mask), element_type(vector.type))
        joined = emit.pure("vector.shuffle", [joined, vector], type, mask=int_array(mask))
    return joined


def store_interleaved(lanes: Lanes, rows: Sequence[Access], vectors: Values) -> bool:
    """Stores them all at once, if they are interleaved and whole."""
    piece = lanes.piece
    if len(rows) < 2 or piece.width < 2 or piece.active is not None or not are_interleaved(lanes, rows):
        return False
    whole = Piece(piece.offset, piece.width * len(rows))
    replace(lanes, piece=whole).store(run_from(rows[0], whole), interleaved(lanes.emit, vectors))
    return True
