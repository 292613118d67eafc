"""Computes a slice of an op's result: which slices of its operands that needs, and the smaller op that does it."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from xdsl.ir import Operation, SSAValue

from glow.dialects import shaped
from glow.dialects.emitter import Emitter
from glow.dialects.index import (
    Atom,
    Dim,
    Expr,
    Lane,
    Loop,
    Shape,
    as_loop,
    at,
    bounds,
    leaves,
    loop,
    loops_in,
    maximum,
    minimum,
    substitute,
    variable,
)
from glow.dialects.rewriting import retype
from glow.dialects.shapes import Window, padding_of, padding_value, producer, shape_of
from glow.dialects.structured import Access, Structured, Tracer
from glow.dialects.types import element_type, rank, tensor_type
from glow.transforms.editing import maker_of, replay, with_operands

Region = Mapping[int, tuple[Dim, Dim]]
"""A start and a length, by axis or by loop. The others are taken whole."""
Take = Callable[[SSAValue, Region], SSAValue]
"""Gives that region of an array."""


class Slice(Protocol):
    @property
    def needs(self) -> Mapping[SSAValue, Region] | None:
        """The one region of each tensor that it reads. None if there is no such region."""

    def emit(self, emit: Emitter, take: Take) -> Operation: ...


def slice_of(op: Operation, region: Region) -> Slice | None:
    """What computes that region of the op's one result, if anything can."""
    if op.name == "tensor.pad":
        return PadSlice.of(op, region)
    structured = Structured.of(op)
    if structured is None or not structured.is_regular:
        return None
    # An axis of size 1 may have no loop, and the op then cannot compute an empty slice of it.
    if any(structured.output.subscripts[axis] == 0 and length != 1 for axis, (_, length) in region.items()):
        return None
    return LoopSlice.writing(structured, region)


def window_of(value: SSAValue, region: Region) -> Window:
    spans = [region.get(axis, (0, size)) for axis, size in enumerate(shape_of(value))]
    return Window.dense([start for start, _ in spans], [length for _, length in spans])


def region_of(window: Window, whole: Shape) -> Region:
    spans = enumerate(zip(window.offsets, window.sizes))
    return {axis: span for axis, span in spans if span != (0, whole[axis])}


def covering(a: Region, b: Region) -> Region | None:
    """A region with both in it, if they start at the same place."""
    if a.keys() != b.keys() or any(a[axis][0] != b[axis][0] for axis in a):
        return None
    return {axis: (start, maximum(length, b[axis][1])) for axis, (start, length) in a.items()}


def take_region(emit: Emitter, value: SSAValue, region: Region) -> SSAValue:
    """A slice of an empty tensor is a smaller empty one."""
    window = window_of(value, region)
    if not region_of(window, shape_of(value)):
        return value
    if producer(value, "tensor.empty"):
        return shaped.empty(emit, window.sizes, element_type(value.type))
    return shaped.take(emit, value, window)


def read_in_slice(tracer: Tracer, access: Access) -> SSAValue:
    """An element whose subscripts count from a place known only at run time, through a slice that starts there."""
    starts = at(access.subscripts, [0] * len(tracer.extents))
    steps = tuple(subscript - start for subscript, start in zip(access.subscripts, starts))
    if not all(step == 0 or rises(step) for step in steps):
        return tracer.read(access)
    lasts = at(steps, [extent - 1 for extent in tracer.extents])
    region = {axis: (start, last + 1) for axis, (start, last) in enumerate(zip(starts, lasts))}
    return tracer.read(Access(take_region(tracer.outer, access.value, region), steps))


@dataclass(frozen=True)
class _Shifted:
    """The region of an operand that some of the loops' points read, and the subscripts that count from its start."""

    region: Region
    subscripts: Shape


@dataclass(frozen=True)
class LoopSlice:
    """A structured op, with some of its loops cut short."""

    op: Structured
    spans: Region

    @staticmethod
    def writing(op: Structured, region: Region) -> LoopSlice:
        """What computes that region of a regular op's result. An axis without a loop is taken whole."""
        loops = {as_loop(op.output.subscripts[axis]): span for axis, span in region.items()}
        return LoopSlice(op, {position: span for position, span in loops.items() if position is not None})

    @cached_property
    def starts(self) -> Shape:
        return tuple(self.spans[position][0] if position in self.spans else 0 for position in self._loops)

    @cached_property
    def extents(self) -> Shape:
        return tuple(self.spans[x][1] if x in self.spans else self.op.extents[x] for x in self._loops)

    @property
    def _loops(self) -> range:
        return range(len(self.op.extents))

    @cached_property
    def _inputs(self) -> dict[Access, _Shifted | None]:
        """None for an input of which no box is read, so that the body has to fetch its elements."""
        return {access: self.shifted(access) for access in self.op.read_inputs if rank(access.value.type)}

    @cached_property
    def needs(self) -> Mapping[SSAValue, Region] | None:
        found: dict[SSAValue, Region] = {}
        for access, shifted in (*self._inputs.items(), *((x, self.shifted(x)) for x in self.op.outputs)):
            region = covering(shifted.region, found.get(access.value, shifted.region)) if shifted else None
            if region is None:
                return None
            found[access.value] = region
        return found

    @property
    def written(self) -> list[_Shifted]:
        """For each output. Plain loops index those, so a box is written."""
        found = [shifted for shifted in map(self.shifted, self.op.outputs) if shifted is not None]
        assert len(found) == len(self.op.outputs)
        return found

    def shifted(self, access: Access) -> _Shifted | None:
        region, subscripts = {}, list(access.subscripts)
        for axis, subscript in enumerate(access.subscripts):
            if not self.spans.keys().isdisjoint(loops_in([subscript])):
                found = self._linear(subscript) or self._periodic(subscript, shape_of(access.value)[axis])
                if found is None:
                    return None
                subscripts[axis], region[axis] = found
        return _Shifted(region, tuple(subscripts))

    def _linear(self, subscript: Dim) -> tuple[Dim, tuple[Dim, Dim]] | None:
        """A constant stays in the subscript, so that the taps of a stencil share one slice."""
        if not rises(subscript):
            return None
        assert isinstance(subscript, Expr)
        if any(self.extents[position] == 0 for position in loops_in([subscript])):
            return subscript, (0, 0)
        dropped = min(subscript.constant, 0)
        start, last = at([subscript - subscript.constant], self.starts)[0], [extent - 1 for extent in self.extents]
        return subscript - dropped, (start + dropped, at([subscript - dropped], last)[0] + 1)

    def _periodic(self, subscript: Dim, size: Dim) -> tuple[Dim, tuple[Dim, Dim]] | None:
        """With divisions, a box is read only if every tile sees the same pattern, as aligned ones do."""
        steps = [_step_within(extent, position) for position, extent in enumerate(self.extents)]
        (start,), (moved,) = at([subscript], self.starts), at([subscript], [a + b for a, b in zip(self.starts, steps)])
        low, high = bounds(moved - start)
        if not all(isinstance(leaf, Lane | Loop) for leaf in leaves(moved - start)):
            return None
        inner = substitute(moved - start, _as_loop)
        if isinstance(inner, int) or rises(inner):
            return inner, (start, at([inner], [extent - 1 for extent in self.extents])[0] + 1)
        is_whole = all(isinstance(self.extents[position], int) for position in loops_in([inner]))
        if math.isinf(high - low) or not (is_whole or low == 0):
            return None
        return inner - int(low), (start + int(low), minimum(int(high - low) + 1, size - start - int(low)))

    def emit(self, emit: Emitter, take: Take, outputs: Sequence[SSAValue] = ()) -> Operation:
        """`outputs` are the slices to write, if they are not to be taken from the op's own."""
        written = self.written
        given = outputs or [take(x.value, shifted.region) for x, shifted in zip(self.op.outputs, written)]
        tiles = self._input_tiles(emit, take)
        if self._keeps_its_form():
            operands = [*(tiles.get(access, access).value for access in self.op.inputs), *given]
            return with_operands(emit, self.op, operands)
        tracer = Tracer.with_loops(emit, self.extents, self.op.is_reduction)
        point = [start + step for start, step in zip(self.starts, tracer.point)]
        moved = {access.at(point): tile for access, tile in tiles.items()}
        accesses = [Access(value, shifted.subscripts) for value, shifted in zip(given, written)]
        return replay(self.op, tracer, point, accesses, lambda access: moved.get(access, access))

    def _keeps_its_form(self) -> bool:
        """Whether the op's maps and body serve as they are, which keeps a named op named."""
        unread = [access for access in self.op.inputs if rank(access.value.type) and access not in self._inputs]
        if unread or any(inner.name == "linalg.index" for inner in self.op.body.ops):
            return False
        return all(shifted and shifted.subscripts == access.subscripts for access, shifted in self._inputs.items())

    def _input_tiles(self, emit: Emitter, take: Take) -> dict[Access, Access]:
        shared = self.needs or {}
        taken: dict[SSAValue, SSAValue] = {}
        tiles = {}
        for access, shifted in self._inputs.items():
            if shifted is None:
                continue
            if access.value not in shared:
                tiles[access] = Access(take(access.value, shifted.region), shifted.subscripts)
                continue
            if access.value not in taken:
                taken[access.value] = take(access.value, shared[access.value])
            trimmed = _trimmed(emit, taken[access.value], shifted, shared[access.value])
            tiles[access] = Access(trimmed, shifted.subscripts)
        return tiles


def _trimmed(emit: Emitter, tile: SSAValue, shifted: _Shifted, taken: Region) -> SSAValue:
    """Linalg requires an axis that a loop indexes directly to be no longer than the loop."""
    longer = [axis for axis, span in shifted.region.items() if span != taken[axis]]
    direct = [axis for axis in longer if as_loop(shifted.subscripts[axis]) is not None]
    return take_region(emit, tile, {axis: (0, shifted.region[axis][1]) for axis in direct})


def rises(subscript: Dim) -> bool:
    """Whether it is a sum of loops with positive factors."""
    return isinstance(subscript, Expr) and all(isinstance(x, Loop) and n > 0 for x, n in subscript.terms.items())


def _step_within(extent: Dim, position: int) -> Dim:
    """Stands for a loop's position in its tile. Unlike the loop's own variable, it knows its bound."""
    most = bounds(extent)[1]
    if math.isinf(most):
        return loop(position)
    return variable(Lane(int(most), position)) if most > 1 else 0


def _as_loop(atom: Atom) -> Dim:
    return loop(atom.axis) if isinstance(atom, Lane) else variable(atom)


@dataclass(frozen=True)
class PadSlice:
    op: Operation
    shape: Shape
    low: Shape
    high: Shape
    needs: Mapping[SSAValue, Region]

    @staticmethod
    def of(op: Operation, region: Region) -> PadSlice | None:
        source, (low, high) = op.operands[0], map(list, padding_of(op))
        if padding_value(op) is None or not all(isinstance(amount, int) for amount in (*low, *high)):
            return None
        sizes, needed = shape_of(source), dict(region)
        for axis, (start, length) in region.items():
            if low[axis] or high[axis]:
                first = minimum(maximum(start - low[axis], 0), sizes[axis])
                count = maximum(minimum(minimum(start + length - low[axis], sizes[axis]) - first, length), 0)
                low[axis] = maximum(minimum(low[axis] - start, length), 0)
                high[axis], needed[axis] = length - low[axis] - count, (first, count)
        shape = (region[a][1] if a in region else size + low[a] + high[a] for a, size in enumerate(sizes))
        return PadSlice(op, tuple(shape), tuple(low), tuple(high), {source: needed})

    def emit(self, emit: Emitter, take: Take) -> Operation:
        source, fill = self.op.operands[0], padding_value(self.op)
        assert fill is not None
        padded = shaped.pad(emit, take(source, self.needs[source]), self.low, self.high, fill)
        return maker_of(retype(padded, tensor_type(self.shape, element_type(padded.type))))
