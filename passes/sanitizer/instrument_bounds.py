from collections.abc import Callable, Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass

from glow.analysis.lanes import lane_formula
from glow.analysis.transfers import Transfer, mask_axes, mask_counts
from glow.dialects.emitter import Emitter, Values
from glow.dialects.index import (
    Dim,
    Expr,
    Lane,
    Shape,
    bounds,
    dot,
    is_nonnegative,
    leaves,
    maximum,
    minimum,
    product,
    symbol,
    variable,
)
from glow.dialects.module import functions, is_kernel
from glow.dialects.rewriting import ops_in
from glow.dialects.shapes import Window, dim_of, mixed, producer, shape_of
from glow.dialects.types import INDEX, element_bytes, element_type, is_memref, is_vector, sizes, static_sizes
from glow.passes.sanitizer.hooks import ALL_AXES, Hooks
from glow.transforms.vectors import strides_of

_BUFFER_POSITIONS = {
    **dict.fromkeys(("memref.load", "memref.generic_atomic_rmw", "vector.load"), 0),
    **dict.fromkeys(("vector.maskedload", "vector.maskedstore", "vector.gather", "vector.scatter"), 0),
    **dict.fromkeys(("memref.store", "vector.store"), 1),
}
"""Among an access's operands. The subscripts follow."""


@dataclass(frozen=True)
class InstrumentBounds(ModulePass):
    """Checks that each access lies within its memref, and each `memref.subview` and `memref.view` within its source.

    What the loops' bounds prove is not checked, nor is a prefetch, an empty view, or a lane that is masked off.
    Subscripts are checked axis by axis. But a gather counts on through the following rows, and so do the loads and
    stores that `lower-vector-tiles` makes of it. So those of vectors, and all in a kernel, need only lie between the
    memref's first element and its last.

        %0 = memref.load %x[%i] : memref<8xf32>
    becomes
        call @glow_sanitizer_bounds(%site, 0, %i, 1, 8)
        %0 = memref.load %x[%i] : memref<8xf32>
    """

    name = "instrument-bounds"

    def apply(self, ctx: Context, module: ModuleOp) -> None:
        hooks = Hooks(module)
        for function in functions(module):
            ops = ops_in(function)
            is_flat = is_kernel(function) or any(is_vector(type) for op in ops for type in op.result_types)
            for op in ops:
                _instrument(_Checks(hooks, Emitter.at(op)), op, is_flat)


@dataclass(frozen=True)
class _Checks:
    hooks: Hooks
    emit: Emitter

    def range(self, axis: int, first: Dim, count: Dim, size: Dim, is_used: Dim = 1) -> None:
        """Nothing is wrong with a range that is empty, or if `is_used` is 0."""
        if not _is_within(first, count, size):
            self.hooks.call(self.emit, "bounds", [axis, first, count * is_used, size])

    def box(self, start: Shape, counts: Shape, shape: Shape) -> None:
        for axis, (first, count, size) in enumerate(zip(start, counts, shape)):
            self.range(axis, first, count, size, _has_elements(counts))

    def each_lane(self, mask: SSAValue, check: Callable[["_Checks", Sequence[Dim]], None]) -> None:
        """In a loop, for those that are not masked off."""
        shape = static_sizes(mask.type)
        if (counts := mask_counts(mask)) is not None:
            extents = list(map(minimum, counts, shape))
            self.emit.loops(extents, lambda inner, lane, _: check(_Checks(self.hooks, inner), lane))
            return

        def body(inner: Emitter, lane: list[Dim], _: Values) -> None:
            inner.branch(_element(inner, mask, lane), lambda then: check(_Checks(self.hooks, then), lane))

        self.emit.loops(shape, body)


def _is_within(first: Dim, count: Dim, size: Dim) -> bool:
    return bounds(count)[1] <= 0 or (is_nonnegative(first) and is_nonnegative(size - first - count))


def _element(emit: Emitter, vector: SSAValue, lane: Sequence[Dim]) -> SSAValue:
    static, dynamic = emit.split(lane)
    return emit.value("vector.extract", [vector, *dynamic], element_type(vector.type), static_position=static)


def _instrument(checks: _Checks, op: Operation, is_flat: bool) -> None:
    if op.name == "memref.subview":
        window = Window.of(op)
        spans = [_span(size, step) for size, step in zip(window.sizes, window.steps)]
        start = tuple(offset + low for offset, (low, _) in zip(window.offsets, spans))
        checks.box(start, tuple(count for _, count in spans), shape_of(op.operands[0]))
    elif op.name == "memref.view":
        length = product(mixed(sizes(op.results[0].type), op.operands[2:])) * element_bytes(op.results[0].type)
        checks.range(0, dim_of(op.operands[1]), length, shape_of(op.operands[0])[0])
    elif (transfer := Transfer.of(op)) is not None and is_memref(transfer.array.type):
        _check_transfer(checks, transfer)
    elif op.name in _BUFFER_POSITIONS and is_memref(op.operands[_BUFFER_POSITIONS[op.name]].type):
        _check_access(checks, op, is_flat)


def _span(size: Dim, step: Dim) -> tuple[Dim, Dim]:
    """How far from the first of `size` elements the lowest lies, and how many there are from that to the highest."""
    if step == 1:
        return 0, size
    distance = (size - 1) * step
    return minimum(distance, 0), (maximum(distance, 0) - minimum(distance, 0) + 1) * minimum(maximum(size, 0), 1)


def _check_transfer(checks: _Checks, transfer: Transfer) -> None:
    shape, counts = shape_of(transfer.array), list[Dim]([1] * len(transfer.start))
    for axis, count in zip(transfer.axes, transfer.counts):
        if axis is not None:
            counts[axis] = count
    if transfer.mask is None or not mask_axes(transfer.axes):
        return checks.box(transfer.start, tuple(counts), shape)

    def check_lane(inner: _Checks, lane: Sequence[Dim]) -> None:
        start, exists = list(transfer.start), list[Dim]([1] * len(shape))
        for axis, position in zip(sorted(axis for axis in transfer.axes if axis is not None), lane):
            start[axis] += position
            exists[axis] = minimum(counts[axis] - position, 1)
        inner.box(tuple(start), tuple(exists), shape)

    if not all(map(_is_within, transfer.start, counts, shape)):
        checks.each_lane(transfer.mask, check_lane)


def _check_access(checks: _Checks, op: Operation, is_flat: bool) -> None:
    buffer, *rest = op.operands[_BUFFER_POSITIONS[op.name] :]
    shape = shape_of(buffer)
    start, others = tuple(map(dim_of, rest[: len(shape)])), rest[len(shape) :]
    is_one_element = op.name.startswith("memref.") or is_vector(element_type(buffer.type))
    if _is_bare_pointer(buffer) or not shape:
        return
    if is_one_element and not is_flat:
        return checks.box(start, (1,) * len(shape), shape)
    strides = strides_of(checks.emit, buffer)
    spans = [_span(size, stride) for size, stride in zip(shape, strides)]
    first = dot(start, strides) - sum(low for low, _ in spans)
    size = maximum(sum(count - 1 for _, count in spans) + 1, 0)
    lanes = () if is_one_element else static_sizes((op.results or (op.operands[-1 if others else 0],))[0].type)
    if not others:
        return checks.range(ALL_AXES, first, _distance([count - 1 for count in lanes], strides) + 1, size)
    *offsets, mask, _ = others

    def position(lane: Sequence[Dim], emit: Emitter | None = None) -> Dim | None:
        """Without an emitter, None if it is known only at run time."""
        if not offsets:
            return first + _distance(lane, strides)
        offset = lane_formula(offsets[0], lane)
        if offset is None and emit is not None:
            value = _element(emit, offsets[0], lane)
            offset = symbol(value if value.type == INDEX else emit.pure("arith.index_cast", [value], INDEX))
        return None if offset is None else first + offset * strides[-1]

    _check_lanes(checks, mask, position, size)


def _check_lanes(checks: _Checks, mask: SSAValue, position: Callable[..., Dim | None], size: Dim) -> None:
    shape = static_sizes(mask.type)
    atoms = [Lane(length, axis) for axis, length in enumerate(shape)]
    anywhere, counts = position([variable(atom) for atom in atoms]), mask_counts(mask)
    if anywhere is not None and _is_within(anywhere, 1, size):
        return
    if isinstance(anywhere, Expr) and counts is not None:
        weights = [anywhere.terms.get(atom, 0) for atom in atoms]
        origin = anywhere - dot(map(variable, atoms), weights)
        if not any(isinstance(leaf, Lane) for leaf in leaves(origin)):
            # It moves in equal steps along each axis, so the corners are the extremes.
            counts = tuple(map(minimum, counts, shape))
            spans = list(map(_span, counts, weights))
            length = sum(count - 1 for _, count in spans) + 1
            return checks.range(ALL_AXES, origin + sum(low for low, _ in spans), length, size, _has_elements(counts))
    checks.each_lane(mask, lambda inner, lane: inner.range(ALL_AXES, position(lane, inner.emit) or 0, 1, size))


def _has_elements(counts: Shape) -> Dim:
    """1 or 0."""
    return product(minimum(maximum(count, 0), 1) for count in counts)


def _distance(lane: Sequence[Dim], strides: Shape) -> Dim:
    """The axes of a vector run along the last axes of a buffer."""
    return dot(lane[::-1], strides[::-1])


def _is_bare_pointer(buffer: SSAValue) -> bool:
    """A gather along strided rows starts from such a view, whose size means nothing."""
    view = producer(buffer, "memref.reinterpret_cast")
    is_of_base = view is not None and producer(view.operands[0], "memref.extract_strided_metadata") is not None
    return is_of_base and shape_of(buffer) == (1,)
