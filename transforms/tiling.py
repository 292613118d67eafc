"""Computes a part of an op's result: which parts of its operands that needs, and the smaller op that does it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from xdsl.dialects.builtin import ArrayAttr
from xdsl.ir import Operation, SSAValue

from glow.dialects import shaped
from glow.dialects.affine import to_map
from glow.dialects.attributes import get
from glow.dialects.emitter import Emitter
from glow.dialects.index import Atom, Dim, Expr, Loop, Shape, as_loop, at, loops_in, maximum, minimum, variable
from glow.dialects.rewriting import retype
from glow.dialects.schedule import schedule_of
from glow.dialects.shapes import Window, padding_of, padding_value, producer, shape_of
from glow.dialects.structured import Access, Structured
from glow.dialects.types import element_type, is_memref, is_tensor, tensor_type
from glow.transforms.rebuilding import channel_loop

Region = Mapping[int, tuple[Dim, Dim]]
"""A start and a length, by axis. Other axes are taken whole."""
Tiles = Mapping[SSAValue, SSAValue]
"""For each tensor, one that holds the region that was asked of it, and perhaps more after that."""


def window_of(value: SSAValue, region: Region) -> Window:
    spans = [region.get(axis, (0, size)) for axis, size in enumerate(shape_of(value))]
    return Window.dense([start for start, _ in spans], [length for _, length in spans])


def covering(a: Region, b: Region) -> Region | None:
    """A region with both in it, if they start at the same place."""
    if a.keys() != b.keys() or any(a[axis][0] != b[axis][0] for axis in a):
        return None
    return {axis: (start, maximum(length, b[axis][1])) for axis, (start, length) in a.items()}


class Part(Protocol):
    @property
    def needs(self) -> Mapping[SSAValue, Region]: ...

    def emit(self, emit: Emitter, tiles: Tiles) -> SSAValue: ...


def part_of(op: Operation, region: Region) -> Part | None:
    """None if the op cannot be cut so, or would then lose its whole vectors."""
    if op.name == "tensor.pad":
        return _PadPart.of(op, region)
    structured = Structured.of(op) if op.name in ("linalg.generic", "linalg.fill") else None
    if structured is None or not structured.is_regular or any(is_memref(operand.type) for operand in op.operands):
        return None
    return (
        None if any(inner.name == "memref.load" for inner in structured.body.ops) else _LoopPart.of(structured, region)
    )


def register_loops(op: Structured) -> tuple[int | None, ...]:
    """The loops of its register tile, as far as they are known."""
    if (schedule := schedule_of(op)) is not None:
        return schedule.column_loop, *schedule.row_loops
    return *map(as_loop, op.output.subscripts[-1:]), channel_loop(op)


@dataclass(frozen=True)
class _LoopPart:
    op: Structured
    spans: Region
    """By loop."""
    accesses: list[Access]
    """With subscripts that count from the start of each operand's region."""
    needs: Mapping[SSAValue, Region]

    @staticmethod
    def of(op: Structured, region: Region) -> _LoopPart | None:
        loops = {as_loop(op.output.subscripts[axis]): span for axis, span in region.items()}
        spans = {position: span for position, span in loops.items() if position is not None}
        if not spans.keys().isdisjoint(register_loops(op)):
            return None
        accesses, needs = [], dict[SSAValue, Region]()
        for access in (*op.inputs, op.output):
            shifted = _shifted(op, access, spans)
            needed = shifted and covering(shifted[1], needs.get(access.value, shifted[1]))
            if shifted is None or needed is None:
                return None
            accesses.append(shifted[0])
            if is_tensor(access.value.type):
                needs[access.value] = needed
        return _LoopPart(op, spans, accesses, needs)

    def emit(self, emit: Emitter, tiles: Tiles) -> SSAValue:
        operands = [self._trimmed(emit, access, tiles.get(access.value, access.value)) for access in self.accesses]
        old, count = self.op.op, len(self.op.extents)
        maps = {"indexing_maps": ArrayAttr([to_map(count, access.subscripts) for access in self.accesses])}
        body = (region := old.regions[0].clone()).detach_block(region.block)
        for index in [op for op in body.ops if op.name == "linalg.index" and get(op, "dim") in self.spans]:
            assert index.next_op is not None
            own, start = index.results[0], emit.index(self.spans[get(index, "dim")][0])
            moved = Emitter.at(index.next_op).op("arith.addi", [own, start], [own.type])
            own.replace_all_uses_with(moved.results[0])
            moved.operands[0] = own
        properties = old.properties | (maps if old.name == "linalg.generic" else {})
        new = emit.op(old.name, operands, [operands[-1].type], body, **properties)
        new.attributes.update(old.attributes)
        return new.results[0]

    def _trimmed(self, emit: Emitter, access: Access, tile: SSAValue) -> SSAValue:
        """Linalg requires an axis that a loop indexes directly to be no longer than the loop."""
        if not is_tensor(tile.type):
            return tile
        shape = window_of(access.value, self.needs[access.value]).sizes
        wanted = tuple(self.spans.get(as_loop(s), (0, size))[1] for s, size in zip(access.subscripts, shape))  # type: ignore[arg-type]
        return tile if wanted == shape else shaped.take(emit, tile, Window.dense([0] * len(shape), wanted))


def _shifted(op: Structured, access: Access, spans: Region) -> tuple[Access, Region] | None:
    """The region that an access reads, and the same access into that."""
    starts = [spans[position][0] if position in spans else 0 for position in range(len(op.extents))]
    last = [(spans[position][1] if position in spans else extent) - 1 for position, extent in enumerate(op.extents)]
    subscripts, region = list(access.subscripts), {}
    for axis, subscript in enumerate(access.subscripts):
        if not isinstance(subscript, Expr) or spans.keys().isdisjoint(loops_in([subscript])):
            continue
        linear: dict[Atom, int] = {a: n for a, n in subscript.terms.items() if isinstance(a, Loop) and n > 0}
        # Any other term has to be the same throughout the part.
        others = [variable(atom) for atom in subscript.terms if atom not in linear]
        if any(position not in spans or spans[position][1] != 1 for position in loops_in(others)):
            return None
        kept = max(subscript.constant, 0)
        subscripts[axis] = Expr(linear, kept) if linear else kept
        region[axis] = at([subscript], starts)[0] - kept, at([subscripts[axis]], last)[0] + 1
    return Access(access.value, tuple(subscripts)), region


@dataclass(frozen=True)
class _PadPart:
    op: Operation
    shape: Shape
    low: Shape
    high: Shape
    needs: Mapping[SSAValue, Region]

    @staticmethod
    def of(op: Operation, region: Region) -> _PadPart | None:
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
        return _PadPart(op, tuple(shape), tuple(low), tuple(high), {source: needed})

    def emit(self, emit: Emitter, tiles: Tiles) -> SSAValue:
        fill = padding_value(self.op)
        assert fill is not None
        padded = shaped.pad(emit, tiles[self.op.operands[0]], self.low, self.high, fill)
        return retype(padded, tensor_type(self.shape, element_type(padded.type)))


def emit_parts(emit: Emitter, parts: Mapping[Operation, Part], regions: Mapping[SSAValue, Region]) -> SSAValue:
    """Emits the parts in order, with slices of whatever else they read. `regions` has those of their results."""
    computed: dict[SSAValue, SSAValue] = {}

    def tile_of(value: SSAValue, region: Region) -> SSAValue:
        window = window_of(value, region)
        if value in computed:
            is_exact = region == regions[value]
            return computed[value] if is_exact else shaped.take(emit, computed[value], _from_origin(window))
        if producer(value, "tensor.empty"):
            return shaped.empty(emit, window.sizes, element_type(value.type))
        return shaped.take(emit, value, window) if region else value

    for op, part in parts.items():
        emit.location = op.location
        result = computed[op.results[0]] = part.emit(emit, {x: tile_of(x, needed) for x, needed in part.needs.items()})
    return result


def _from_origin(window: Window) -> Window:
    return Window.dense([0] * len(window.sizes), window.sizes)
