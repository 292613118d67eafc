"""One warp's part of a contraction on tensor cores, and the fragments of the factors that its threads hold.

A *line* is a row of the first factor or a column of the second. A fragment has a word for each 8 lines and each half of
the instruction's depth. The member t of the group g has the word t of the line g.
"""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Attribute, SSAValue

from glow.dialects.attributes import integer, to_attribute
from glow.dialects.emitter import Emitter, Values
from glow.dialects.extensions.nvgpu import LOAD_MATRICES, MMA
from glow.dialects.extensions.vector import ContractOp
from glow.dialects.index import Dim, Shape
from glow.dialects.types import F32, I32, element_bytes, element_type, static_sizes, vector_type
from glow.targets.gpu import VECTOR_BYTES, WARP, WORD_BYTES
from glow.targets.tensor_cores import GROUPS, MMA_COLUMNS, MMA_ROWS, PAIR
from glow.transforms.gpu.elements import Elements
from glow.transforms.gpu.layouts import WarpLayout, factors_of, narrow, place_in_warp
from glow.transforms.gpu.memory import Place
from glow.transforms.gpu.shared_memory import is_shared
from glow.transforms.gpu.sources import Source, aligned_run

Sums = dict[Shape, SSAValue]
"""A thread's, by their positions."""
Fragments = Mapping[Dim, SSAValue]
"""By their first lines."""


@dataclass(frozen=True)
class Factor:
    elements: Elements
    op: ContractOp
    vector: SSAValue
    loops: Sequence[int]
    """Those of its axes."""
    batch: Shape
    """The warp's position along the axes of the sums before their rows."""
    line_loop: int
    lines: Sequence[Dim]
    """Where the warp's instructions start."""
    height: int
    """The lines of one instruction."""
    run: int
    """How far apart its pairs of lines are."""
    source: Source | None

    def point(self, line: Dim, step: Dim) -> Shape:
        known = dict(zip(self.op.loops[2], self.batch)) | {self.line_loop: line}
        return tuple(known.get(position, step) for position in self.loops)

    def element(self, emit: Emitter, line: Dim, step: Dim) -> SSAValue:
        if self.source is None:
            return self.elements.scalar(self.op, self.vector, self.point(line, step))
        return self.source.at(self.point(line, step)).load(emit)

    def fragments(self, emit: Emitter, first: Dim) -> Fragments:
        """For the instructions that start at this step of the sum."""
        # One `ldmatrix` fills two fragments of the second factor.
        together = MMA_ROWS // self.height
        found: dict[Dim, SSAValue] = {}
        for lines in (self.lines[start : start + together] for start in range(0, len(self.lines), together)):
            loaded = self._as_matrices(emit, lines, first)
            found |= zip(lines, loaded or [self._one_by_one(emit, line, first) for line in lines])
        return found

    def _spread(self, number: Dim) -> Dim:
        """How far an instruction's line of that number is from its first."""
        return number if self.run == PAIR else number // PAIR * self.run + number % PAIR

    @property
    def _type(self) -> Attribute:
        per_word = WORD_BYTES // element_bytes(self.vector.type)
        return vector_type((2 * self.height // GROUPS, per_word), element_type(self.vector.type))

    def _one_by_one(self, emit: Emitter, line: Dim, first: Dim) -> SSAValue:
        (group, member), (_, per_word) = place_in_warp(self.elements.threads(self.op)), static_sizes(self._type)
        half = VECTOR_BYTES // element_bytes(self.vector.type)
        places = itertools.product((0, half), range(0, self.height, GROUPS), range(per_word))
        line, first = line + self._spread(group), first + member * per_word
        parts = [self.element(emit, line + more, first + at + x) for at, more, x in places]
        return emit.value("vector.from_elements", parts, self._type)

    def _as_matrices(self, emit: Emitter, lines: Sequence[Dim], first: Dim) -> Values | None:
        """One `ldmatrix`, if the factor lies in shared memory in aligned runs. Only 16-bit ones may go across lines."""
        if self.source is None or not is_shared(self.source.read.operands[0]):
            return None
        lane, half = self.elements.threads(self.op).number % WARP, VECTOR_BYTES // element_bytes(self.vector.type)
        row, (words, per_word) = lane % GROUPS, static_sizes(self._type)
        line = lines[0] + lane // GROUPS % (self.height // GROUPS) * GROUPS + lane // MMA_ROWS * (lines[-1] - lines[0])
        first += lane // self.height % 2 * half
        along = self._run([(line + self._spread(row), first + step) for step in range(half)])
        across = self._run([(line + self._spread(x), first + row) for x in range(half)]) if half == GROUPS else None
        if (start := along or across) is None:
            return None
        options = {"numTiles": integer(len(lines) * words, I32), "transpose": to_attribute(along is None)}
        type = vector_type((len(lines) * words, per_word), element_type(self.vector.type))
        loaded = emit.value(LOAD_MATRICES, [start.buffer, emit.index(start.address)], type, **options)
        return [self._part(emit, loaded, x * words) for x in range(len(lines))] if lines[1:] else [loaded]

    def _part(self, emit: Emitter, fragments: SSAValue, word: int) -> SSAValue:
        box = {"offsets": [word], "sizes": static_sizes(self._type)[:1], "strides": [1]}
        options = {name: to_attribute(value) for name, value in box.items()}
        return emit.value("vector.extract_strided_slice", [fragments], self._type, **options)

    def _run(self, positions: Sequence[tuple[Dim, Dim]]) -> Place | None:
        assert self.source is not None
        return aligned_run([self.source.at(self.point(*position)) for position in positions])


class WarpProduct:
    def __init__(self, elements: Elements, op: ContractOp, layout: WarpLayout) -> None:
        self.threads, self._layout = elements.threads(op), layout
        self.batch, rows, columns = layout.corners(static_sizes(op.acc.type), self.threads)
        (depth,) = set(op.extents) - set(op.loops[2])
        self.terms = op.extents[depth]

        def factor(side: int, lines: Sequence[Dim], height: int, run: int) -> Factor:
            wide, loops = factors_of(op)[side]
            source = Source.of(elements, narrow(wide), op)
            line_loop = op.loops[2][side - 2]
            return Factor(elements, op, narrow(wide), loops, self.batch, line_loop, lines, height, run, source)

        self.left, self.right = factor(0, rows, MMA_ROWS, PAIR), factor(1, columns, MMA_COLUMNS, layout.run)

    def multiplied(self, emit: Emitter, left: Fragments, right: Fragments, sums: Sums) -> Sums:
        """An instruction for each pair of fragments."""
        sums = dict(sums)
        for (row, a), (column, b) in itertools.product(left.items(), right.items()):
            points = [(*self.batch, *point) for point in self._layout.sums_at(row, column, self.threads)]
            sums |= zip(points, _multiply(emit, a, b, [sums[point] for point in points]))
        return sums


def _multiply(emit: Emitter, left: SSAValue, right: SSAValue, sums: Values) -> Values:
    depth = 2 * VECTOR_BYTES // element_bytes(left.type)
    options = {"mmaShape": to_attribute([MMA_ROWS, MMA_COLUMNS, depth])}
    if element_type(left.type) == F32:
        options["tf32Enabled"] = UnitAttr()
    type = vector_type((2, 2), sums[0].type)
    after = emit.value(MMA, [left, right, emit.value("vector.from_elements", sums, type)], type, **options)
    return emit.op("vector.to_elements", [after], [sums[0].type] * len(sums)).results
