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
from glow.dialects.types import I1, element_type, sizes
from glow.dialects.weights import constant_array, name_of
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
    column, width, array = schedule.column_loop, schedule.panel or schedule.columns, constant_array(weights.value)
    if array is None or loop(column) not in moving or not len(loops) == len(set(loops)) == len(weights.loops):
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
        panels = _panels(_moving_part(weights, array).transpose(axes), len(outer), width)
        if depth > 1:
            panels = np.ascontiguousarray(panels.reshape(*panels.shape[:-2], -1, depth, width).swapaxes(-1, -2))
        assert isinstance(weights.value, OpResult)
        element, name = element_type(weights.value.type), name_of(weights.value)
        known[key] = shaped.constant_tensor(Emitter.at(weights.value.op), panels, element, name)
    return Access(known[key], tuple(subscripts))


def _moving_part(access: Access, array: Array) -> Array:
    return array[tuple(subscript if isinstance(subscript, int) else slice(None) for subscript in access.subscripts)]


def _panels(array: Array, axis: int, width: int) -> Array:
    """Cuts `axis` into panels, and moves the position within a panel to the end."""
    before, size, after = array.shape[:axis], array.shape[axis], array.shape[axis + 1 :]
    result = np.zeros((*before, -(-size // width), *after, width), array.dtype)
    columns = np.moveaxis(array, axis, -1)
    for panel, start in zip(np.moveaxis(result, axis, 0), range(0, size, width)):
        panel[..., : size - start] = columns[..., start : start + width]
    return result
