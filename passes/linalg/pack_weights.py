from dataclasses import dataclass

import numpy as np
from xdsl.dialects.builtin import ArrayAttr
from xdsl.dialects.func import FuncOp
from xdsl.dialects.linalg.ops import GenericOp
from xdsl.ir import OpResult, SSAValue

from glow.dialects import shaped
from glow.dialects.affine import to_map
from glow.dialects.emitter import Emitter, segment_sizes
from glow.dialects.index import Dim, as_loop, loop, loops_in
from glow.dialects.rewriting import erase_dead_ops, ops_in
from glow.dialects.schedule import Schedule, schedule_of
from glow.dialects.structured import Access, Structured
from glow.dialects.types import I1, dtype_of, element_type, sizes, static_sizes
from glow.dialects.weights import Deferred, Elements, array_of, constant_attribute, name_of
from glow.passes.base import FunctionPass
from glow.support.arrays import Array


@dataclass(frozen=True)
class PackWeights(FunctionPass):
    """Stores a scheduled contraction's constant weights, and their scales, in the order in which its tiles read them.

    That is a panel for each tile of columns, padded with zeros at the end. For dot products, the `depth` integers
    that go into one lane lie side by side. An input that is not constant stays.

        linalg.generic {indexing_maps = [..., (m, n, k) -> (k, n), ...]} ins(..., %w : tensor<8x100xf32>)
    becomes, for 64 columns,
        linalg.generic {indexing_maps = [..., (m, n, k) -> (n floordiv 64, k, n mod 64), ...]}
            ins(..., %packed : tensor<2x8x64xf32>)
    """

    name = "pack-weights"

    def run(self, function: FuncOp) -> None:
        packed: dict[object, SSAValue] = {}
        for op in map(Structured.of, ops_in(function)):
            if op is None or not isinstance(op.op, GenericOp) or not op.is_contraction:
                continue
            if (schedule := schedule_of(op)) is None or schedule.column_loop not in op.parallel_loops:
                continue
            _set_inputs(op, [op.inputs[0], *(_packed(op, x, schedule, packed) or x for x in op.inputs[1:])])
        erase_dead_ops(function)


def _set_inputs(op: Structured, inputs: list[Access]) -> None:
    """A loop whose extent no axis has any more gets an operand that has just that. A static extent stays static."""
    axes = [pair for access in (*inputs, op.output) for pair in zip(access.subscripts, sizes(access.value.type))]
    for position, extent in enumerate(op.extents):
        known = [size for subscript, size in axes if as_loop(subscript) == position]
        if known and (extent in known or not isinstance(extent, int)):
            continue
        op.body.insert_arg(I1, len(inputs))
        inputs.append(Access(shaped.empty(Emitter.at(op.op), [extent], I1), (loop(position),)))
    accesses = [*inputs, op.output]
    op.op.properties["indexing_maps"] = ArrayAttr([to_map(len(op.extents), x.subscripts) for x in accesses])
    op.op.properties["operandSegmentSizes"] = segment_sizes(len(inputs), 1)
    op.op.operands = [access.value for access in accesses]


def _packed(op: Structured, weights: Access, schedule: Schedule, known: dict[object, SSAValue]) -> Access | None:
    moving = [subscript for subscript in weights.subscripts if not isinstance(subscript, int)]
    loops = [min(loops_in([subscript])) for subscript in moving]
    column, width = schedule.column_loop, schedule.panel or schedule.columns
    elements = constant_attribute(weights.value)
    if elements is None or loop(column) not in moving or not len(loops) == len(set(loops)) == len(weights.loops):
        return None
    outer = [position for position in op.parallel_loops if position in loops and position != column]
    inner = [position for position in op.reduction_loops if position in loops]
    axes = tuple(loops.index(position) for position in (*outer, column, *inner))
    subscripts: list[Dim] = [moving[axis] for axis in axes]
    subscripts[len(outer)] //= width
    subscripts.append(loop(column) % width)
    is_dot = op.integer_types is not None and subscripts[-2] == loop(op.reduction_loops[-1])
    depth = schedule.depth if is_dot else 1
    if depth > 1:
        subscripts[-2:] = subscripts[-2] // depth, subscripts[-1], subscripts[-2] % depth
    key = (weights.value, axes, width, depth, *(s for s in weights.subscripts if isinstance(s, int)))
    if key not in known:
        part = tuple(subscript if isinstance(subscript, int) else slice(None) for subscript in weights.subscripts)
        panels = _panels(elements, part, axes, len(outer), width, depth)
        assert isinstance(weights.value, OpResult)
        element, name = element_type(weights.value.type), name_of(weights.value)
        known[key] = shaped.constant_tensor(Emitter.at(weights.value.op), panels, element, name)
    return Access(known[key], tuple(subscripts))


def _panels(
    elements: Elements, part: tuple[int | slice, ...], order: tuple[int, ...], axis: int, width: int, depth: int
) -> Deferred:
    """Transposes a part of the elements, cuts `axis` into panels, and moves the position within a panel to the end.

    With a `depth` over 1, that many neighbours along the last axis come after it.
    """
    kept = [size for size, taken in zip(static_sizes(elements.type), part) if isinstance(taken, slice)]
    shape = [kept[position] for position in order]
    before, size, after = shape[:axis], shape[axis], shape[axis + 1 :]
    whole, rest = divmod(size, width)
    if depth > 1:
        after[-1:] = after[-1] // depth, depth

    def write(out: Array) -> None:
        source = array_of(elements, keep=False)[part].transpose(order).reshape(*before, size, *after)
        source = np.moveaxis(source, axis, 0)
        panels = np.moveaxis(out, (axis, -2 if depth > 1 else -1), (0, 1))
        panels[:whole] = source[: whole * width].reshape(whole, width, *before, *after)
        panels[whole:, :rest] = source[whole * width :]

    inside = (*after[:-1], width, depth) if depth > 1 else (*after, width)
    return Deferred((*before, -(-size // width), *inside), dtype_of(element_type(elements.get_type())), write)
