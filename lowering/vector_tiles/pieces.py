"""How a tile is cut into vectors of one axis: each row into a few pieces."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from xdsl.ir import SSAValue

from glow.dialects.attributes import int_array
from glow.dialects.emitter import Emitter
from glow.dialects.index import Dim, Lane, Shape, dot, leaves, replace_leaves, row_major_strides, variable
from glow.dialects.shapes import constant_int
from glow.dialects.types import INDEX, element_type, is_vector, rank, static_sizes, vector_type


def lane(width: int) -> Dim:
    return 0 if width == 1 else variable(Lane(width))


def width_of(dims: Sequence[Dim]) -> int:
    """How many lanes a position or some subscripts have."""
    return next((leaf.width for dim in dims for leaf in leaves(dim) if isinstance(leaf, Lane)), 1)


def with_lane(dim: Dim, position: Dim) -> Dim:
    return replace_leaves(dim, Lane, lambda _: position)


def pieces_of(length: int, lanes: int) -> list[Dim]:
    """Positions that cover a row. LLVM splits a power of two into registers without waste.

    The last piece may run past the end, if that is within one register.
    """
    pieces: list[Dim] = []
    offset = 0
    while (left := length - offset) > 0:
        width = 1 << left.bit_length() - 1
        width *= 2 if left < lanes and width != left else 1
        pieces.append(offset + lane(width))
        offset += width
    return pieces


def points_of(shape: Sequence[int], lanes: int) -> Iterator[Shape]:
    """The position in a tile of each of its pieces, row by row."""
    return itertools.product(*map(range, shape[:-1]), *(pieces_of(length, lanes) for length in shape[-1:]))


def inside(point: Shape, shape: Sequence[int]) -> int:
    """How many of a piece's lanes lie within the tile."""
    width = width_of(point)
    ends = (size - with_lane(position, 0) for position, size in zip(point, shape) if not isinstance(position, int))
    return min([width, *(end for end in ends if isinstance(end, int))])


def widened(emit: Emitter, value: SSAValue, width: int) -> SSAValue:
    if is_vector(value.type) or width == 1:
        return value
    if value.type != INDEX and (number := constant_int(value)) is not None:
        # LLVM picks instructions block by block, and would not see that a broadcast before the loop is constant.
        return emit.constant(number, vector_type(width, value.type))
    return emit.pure("vector.broadcast", [value], vector_type(width, value.type))


def lane_of(emit: Emitter, vector: SSAValue, position: int) -> SSAValue:
    if not is_vector(vector.type):
        return vector
    return emit.pure("vector.extract", [vector], element_type(vector.type), static_position=int_array([position]))


def from_lanes(emit: Emitter, elements: Sequence[SSAValue]) -> SSAValue:
    vector = emit.constant(0, vector_type(len(elements), elements[0].type))
    for position, element in enumerate(elements):
        vector = emit.pure("vector.insert", [element, vector], static_position=int_array([position]))
    return vector


def shuffled(emit: Emitter, a: SSAValue, b: SSAValue, lanes: Sequence[int]) -> SSAValue:
    return emit.pure("vector.shuffle", [a, b], vector_type(len(lanes), element_type(a.type)), mask=int_array(lanes))


def joined(emit: Emitter, a: SSAValue, b: SSAValue) -> SSAValue:
    return shuffled(emit, a, b, range(sum(static_sizes(a.type) + static_sizes(b.type))))


@dataclass(frozen=True)
class Held:
    """A tile whose pieces have been computed. A scalar stands for a piece whose lanes are all alike."""

    shape: tuple[int, ...]
    pieces: dict[Shape, SSAValue]
    flat: SSAValue | None = None

    @staticmethod
    def whole(flat: SSAValue, shape: tuple[int, ...]) -> "Held":
        """A tile that is one vector, in row-major order."""
        return Held(shape, {}, flat)

    def at(self, emit: Emitter, point: Shape) -> SSAValue:
        """Any row, column or element of it."""
        if point in self.pieces:
            return self.pieces[point]
        places = self._places()
        found = [places[position] for position in _flat_positions(point, self.shape)]
        found += found[-1:] * (width_of(point) - len(found))
        sources = list(dict.fromkeys(source for source, _ in found))
        if len(found) == 1 or (len(sources) == 1 and not is_vector(sources[0].type)):
            return lane_of(emit, *found[0])
        if len(sources) > 2 or not all(is_vector(source.type) for source in sources):
            return from_lanes(emit, [lane_of(emit, *place) for place in found])
        (first,) = static_sizes(sources[0].type)
        if found == [(sources[0], position) for position in range(first)]:
            return sources[0]
        return shuffled(emit, sources[0], sources[-1], [x if own is sources[0] else first + x for own, x in found])

    def _places(self) -> dict[int, tuple[SSAValue, int]]:
        """By the position of each element in row-major order, its piece and its lane."""
        places = {position: (self.flat, position) for position in range(math.prod(self.shape)) if self.flat is not None}
        for point, piece in self.pieces.items():
            places.update({position: (piece, x) for x, position in enumerate(_flat_positions(point, self.shape))})
        return places


def _flat_positions(point: Shape, shape: Sequence[int]) -> range:
    position = dot(point, row_major_strides(shape))
    first, second = with_lane(position, 0), with_lane(position, 1)
    assert isinstance(first, int) and isinstance(second, int)
    step = max(second - first, 1)
    return range(first, first + inside(point, shape) * step, step)


def flattened(emit: Emitter, vector: SSAValue) -> SSAValue:
    """With one axis."""
    if rank(vector.type) == 1:
        return vector
    count = math.prod(static_sizes(vector.type))
    return emit.pure("vector.shape_cast", [vector], vector_type(count, element_type(vector.type)))
