from dataclasses import dataclass

import numpy as np
from xdsl.dialects.builtin import ArrayAttr
from xdsl.dialects.func import FuncOp
from xdsl.dialects.linalg.ops import GenericOp
from xdsl.ir import OpResult, SSAValue

from glow.dialects import shaped
from glow.dialects.affine import to_map
from glow.dialects.emitter import Emitter
from glow.dialects.index import as_loop, loop
from glow.dialects.rewriting import erase_dead_ops, ops_in
from glow.dialects.schedule import schedule_of
from glow.dialects.structured import Access, Structured
from glow.dialects.types import element_type
from glow.dialects.weights import constant_array, name_of
from glow.passes.base import FunctionPass
from glow.support.arrays import Array


@dataclass(frozen=True)
class PackWeights(FunctionPass):
    """Stores a scheduled contraction's constant second input in the order in which its tiles read it.

    That is a panel for each tile of columns, padded with zeros at the end. An input that is not constant stays.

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
            schedule, weights = schedule_of(op), op.inputs[1]
            loops = [as_loop(subscript) for subscript in weights.subscripts if not isinstance(subscript, int)]
            if schedule is None or schedule.column_loop not in set(loops) & set(op.parallel_loops):
                continue
            if len(loops) != len(weights.loops & set(loops)) or (array := constant_array(weights.value)) is None:
                continue
            column, width = schedule.column_loop, schedule.panel or schedule.columns
            outer = [position for position in op.parallel_loops if position in loops and position != column]
            inner = [position for position in op.reduction_loops if position in loops]
            axes = tuple(loops.index(position) for position in (*outer, column, *inner))
            key = (weights.value, axes, width, *(s for s in weights.subscripts if isinstance(s, int)))
            if key not in packed:
                panels = _panels(_moving_part(weights, array).transpose(axes), len(outer), width)
                assert isinstance(weights.value, OpResult)
                element, name = element_type(weights.value.type), name_of(weights.value)
                packed[key] = shaped.constant_tensor(Emitter.at(weights.value.op), panels, element, name)
            subscripts = (*map(loop, outer), loop(column) // width, *map(loop, inner), loop(column) % width)
            maps = list(op.op.indexing_maps)
            op.op.operands[1], maps[1] = packed[key], to_map(len(op.extents), subscripts)
            op.op.indexing_maps = ArrayAttr(maps)
        erase_dead_ops(function)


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
