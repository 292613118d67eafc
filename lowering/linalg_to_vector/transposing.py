"""Loads a tile whose rows, rather than its lanes, lie side by side in memory, and transposes it in registers."""

from collections.abc import Sequence

from xdsl.ir import SSAValue

from glow.dialects.attributes import int_array
from glow.dialects.emitter import Emitter
from glow.dialects.index import Atom, Dim, Lane, substitute, variable
from glow.dialects.structured import Access
from glow.dialects.types import I64, element_type, is_memref, vector_type
from glow.lowering.linalg_to_vector.lanes import Lanes, Piece


def load_transposed(emit: Emitter, piece: Piece, rows: Sequence[Access]) -> list[SSAValue]:
    """A vector for each row. There are none unless that spares a gather, and the rows are a power of two."""
    first, count = rows[0], len(rows)
    if count < 2 or piece.active is not None or piece.width % count or not is_memref(first.value.type):
        return []
    *leading, last = first.subscripts or (None,)
    if last is None or any(row.subscripts != (*leading, last + step) for step, row in enumerate(rows)):
        return []

    def column(lane: int) -> Access:
        def fixed(atom: Atom) -> Dim:
            return lane if isinstance(atom, Lane) else variable(atom)

        return Access(first.value, tuple(substitute(subscript, fixed) for subscript in first.subscripts))

    if column(0).subscripts[:-1] == column(1).subscripts[:-1]:
        return []
    lanes, vectors = Lanes(emit, Piece(0, count), {}), []
    for start in map(column, range(piece.width)):
        vectors.append(
            lanes.load(Access(start.value, (*start.subscripts[:-1], start.subscripts[-1] + lanes.piece.lane)))
        )
    return _transposed(emit, vectors, count)


def _transposed(emit: Emitter, vectors: list[SSAValue], side: int) -> list[SSAValue]:
    """Joins the vectors until they hold squares side by side. Then each round swaps one bit of the row and the lane."""
    width = len(vectors)
    blocks = [vectors[start : start + side] for start in range(0, width, side)]
    while len(blocks) > 1:
        joined = range(2 * width // len(blocks))
        blocks = [[_shuffle(emit, a, b, joined) for a, b in zip(*pair)] for pair in zip(blocks[::2], blocks[1::2])]
    (rows,) = blocks
    for bit in (1 << position for position in range(side.bit_length() - 1)):
        low = [width + lane - bit if lane & bit else lane for lane in range(width)]
        high = [lane + bit for lane in low]
        rows = [_shuffle(emit, rows[row & ~bit], rows[row | bit], high if row & bit else low) for row in range(side)]
    return rows


def _shuffle(emit: Emitter, a: SSAValue, b: SSAValue, lanes: Sequence[int]) -> SSAValue:
    return emit.pure(
        "vector.shuffle", [a, b], vector_type(len(lanes), element_type(a.type)), mask=int_array(lanes, I64)
    )
