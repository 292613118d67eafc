from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from glow.analysis.few_filters import position_loop
from glow.analysis.kernels import module_of
from glow.analysis.nests import channel_loop
from glow.dialects import shaped
from glow.dialects.attributes import get
from glow.dialects.emitter import Emitter
from glow.dialects.gpu_schedule import GPU_ATTRIBUTE
from glow.dialects.index import Dim, as_loop, loop, loops_in, product
from glow.dialects.locations import is_among
from glow.dialects.module import machine_of
from glow.dialects.rewriting import erase_dead_ops, ops_in, replace
from glow.dialects.shapes import Window, padding_of, padding_value, producer
from glow.dialects.structured import Access, Structured, Tracer, transposed
from glow.dialects.tracing import remembering_traces
from glow.dialects.types import rank, sizes
from glow.dialects.weights import constant_attribute
from glow.passes.base import FunctionPass
from glow.transforms.rebuilding import rebuild, rewritable

T = TypeVar("T")

COPIES = ("tensor.pad", "tensor.extract_slice", "tensor.concat")
MIN_DEPTH = 16
"""A shorter axis is not worth choosing a layout for."""
MIN_REUSE = 64
"""An operand whose elements are read fewer times is not worth a copy."""


@dataclass(frozen=True)
class ConvertToChannelsLast(FunctionPass):
    """Stores tensors so that the axis that contractions vectorise comes last: NHWC, for a convolution.

    Elementwise ops, transposes, gathers, pooling, pads, slices and concatenations follow the layout of their operands,
    so transposes sink and cancel. Any other user, such as a reshape or a return, gets a copy in the original layout.
    Constants are left to `pack-weights`. A convolution whose filters would leave half a vector empty puts its positions
    last instead. With `always`, the channels come last however few they are and however short the sum is, and `nodes`,
    which may have wildcards, are the only contractions that choose a layout.

        %0 = linalg.generic ...convolution... -> tensor<1x16x8x8xf32>
        %1 = linalg.generic ...relu... ins(%0) -> tensor<1x16x8x8xf32>
    becomes
        %0 = linalg.generic ...convolution... -> tensor<1x8x8x16xf32>
        %1 = linalg.generic ...relu... ins(%0) -> tensor<1x8x8x16xf32>
        %2 = linalg.generic ...transpose... ins(%1) -> tensor<1x16x8x8xf32>
    """

    name = "convert-to-channels-last"

    always: bool = False
    nodes: tuple[str, ...] = ()

    @remembering_traces()
    def run(self, function: FuncOp) -> None:
        module = module_of(function)
        layouts = _Layouts(self, 1 if GPU_ATTRIBUTE in module.attributes else machine_of(module).lanes(4))
        for op in ops_in(function):
            if (structured := rewritable(op)) is not None:
                layouts.convert_structured(structured)
            elif op.name in COPIES:
                layouts.convert_copy(op)
        erase_dead_ops(function)


@dataclass(frozen=True)
class _Stored:
    """A tensor in another layout, whose axis `i` is the original's axis `order[i]`."""

    value: SSAValue
    order: list[int]

    def permuted(self, items: Sequence[T]) -> tuple[T, ...]:
        return tuple(items[axis] for axis in self.order)


def _order_with_last(value: SSAValue, axis: int) -> list[int] | None:
    """None if the axis is as good as last already."""
    shape = sizes(value.type)
    if all(size == 1 for size in shape[axis + 1 :]):
        return None
    return [*range(axis), *range(axis + 1, len(shape)), axis]


def _depth_loop(op: Structured, data: Access, channel: int, always: bool) -> int | None:
    """The last reduction loop, if each element is used often enough to pay for a copy in which that is contiguous."""
    depth, *taps = reversed(op.reduction_loops)
    is_deep = _is_at_least(op.extents[depth], MIN_DEPTH)
    is_reused = _is_at_least(product(op.extents[position] for position in (channel, *taps)), MIN_REUSE)
    # A dot product loads a few neighbouring terms as one word.
    makes_dots = op.narrow_types is not None and loop(depth) in data.subscripts
    return depth if (is_deep and is_reused) or makes_dots or always else None


def _is_at_least(size: Dim, limit: int) -> bool:
    return not isinstance(size, int) or size >= limit


def _is_moved_whole(op: Structured, access: Access, position: int) -> bool:
    """Whether the op copies all of a tensor, and this loop walks its last axis, which is wide enough for vectors."""
    is_wide = _is_at_least(op.extents[position], MIN_DEPTH)
    return is_wide and access.is_contiguous_in(position) and len(access.loops) == len(op.extents)


def _transposed_loops(op: Structured) -> list[int]:
    """For a transpose, the loop that walks the last axis of its operand.

    With that loop last it becomes a plain copy, which fusion removes, and whose users follow its layout.
    """
    if not op.only_moves_data:
        return []
    return [position for access in op.read_inputs for position in access.loops if _is_moved_whole(op, access, position)]


def _followed_loop(op: Structured, sources: Mapping[SSAValue, _Stored], gathered: Sequence[int]) -> int | None:
    """The first parallel loop that walks the last axis of an operand as that is stored."""
    if sources:
        stored = [access for access in op.inputs if access.value in sources]
        loops = [as_loop(sources[access.value].permuted(access.subscripts)[-1]) for access in stored]
    else:
        loops = [*_transposed_loops(op)]
    return next((position for position in (*loops, *gathered) if position in op.parallel_loops), None)


def _output_order(op: Structured, last_loop: int | None) -> list[int] | None:
    """None if the output stays as it is."""
    if last_loop is None:
        return None
    return _order_with_last(op.output.value, op.output.subscripts.index(loop(last_loop)))


class _Layouts:
    def __init__(self, options: ConvertToChannelsLast, lanes: int) -> None:
        self._options, self._lanes = options, lanes
        self._stored: dict[SSAValue, _Stored] = {}

    def convert_structured(self, op: Structured) -> None:
        gathered = self._redirect_gathers(op)
        sources = {access.value: self._stored[access.value] for access in op.inputs if access.value in self._stored}
        channel = self._lane_loop(op) if is_among(op.op, self._options.nodes) else None
        if channel is None:
            order = _output_order(op, _followed_loop(op, sources, gathered))
        else:
            self._arrange_operands(op, channel, sources)
            order = _output_order(op, channel)

        def read(tracer: Tracer, access: Access) -> SSAValue:
            stored = sources.get(access.value)
            return tracer.read(Access(stored.value, stored.permuted(access.subscripts)) if stored else access)

        if order is not None:
            start = None if op.is_elementwise else self._in_order(op.op, op.output.value, order).value
            self._replace(op.op, _Stored(rebuild(op, read, order, start), order))
        elif sources:
            replace(op.op, [rebuild(op, read)])

    def _lane_loop(self, op: Structured) -> int | None:
        position = None if self._options.always else position_loop(op, self._lanes)
        return channel_loop(op) if position is None else position

    def _arrange_operands(self, op: Structured, channel: int, sources: dict[SSAValue, _Stored]) -> None:
        """Puts into `sources` the layout in which a contraction is best off reading each of its operands."""
        for access in op.read_inputs:
            wanted = channel if channel in access.loops else _depth_loop(op, access, channel, self._options.always)
            axes = [axis for axis, subscript in enumerate(access.subscripts) if wanted in loops_in([subscript])]
            if len(axes) != 1 or constant_attribute(access.value) is not None:
                continue
            order = _order_with_last(access.value, axes[0])
            if order is None:
                sources.pop(access.value, None)
            else:
                sources[access.value] = self._in_order(op.op, access.value, order)

    def _redirect_gathers(self, op: Structured) -> list[int]:
        """Makes the body's own reads use the stored layouts, and gives the loops that walk their last axes."""
        loops = []
        for read in op.body.ops:
            if read.name != "tensor.extract" or read.operands[0] not in self._stored:
                continue
            stored = self._stored[read.operands[0]]
            read.operands = [stored.value, *stored.permuted(read.operands[1:])]
            if index := producer(read.operands[-1], "linalg.index"):
                loops.append(get(index, "dim"))
        return loops

    def convert_copy(self, op: Operation) -> None:
        first = next((self._stored[operand] for operand in op.operands if operand in self._stored), None)
        if first is None or rank(op.results[0].type) != len(first.order):
            return
        emit = Emitter.at(op)
        permuted = first.permuted
        if op.name == "tensor.concat":
            parts = [self._in_order(op, operand, first.order).value for operand in op.operands]
            value = shaped.concatenate(emit, parts, first.order.index(get(op, "dim")))
        elif op.name == "tensor.extract_slice":
            window = Window.of(op)
            value = shaped.take(emit, first.value, Window(*map(permuted, (window.offsets, window.sizes, window.steps))))
        elif (fill := padding_value(op)) is not None:
            low, high = padding_of(op)
            value = shaped.pad(emit, first.value, permuted(low), permuted(high), fill)
        else:
            return
        self._replace(op, _Stored(value, first.order))

    def _in_order(self, user: Operation, value: SSAValue, order: list[int]) -> _Stored:
        stored = self._stored.get(value)
        if stored is not None and stored.order == order:
            return stored
        return _Stored(transposed(Emitter.at(user), value, order), order)

    def _replace(self, op: Operation, stored: _Stored) -> None:
        """Users get a copy in the original layout. It dies if they all read the stored one instead."""
        emit = Emitter.at(op)
        inverse = [stored.order.index(axis) for axis in range(len(stored.order))]
        original = shaped.cast(emit, transposed(emit, stored.value, inverse), op.results[0].type)
        self._stored[original] = stored
        replace(op, [original])
