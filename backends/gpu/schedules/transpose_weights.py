from dataclasses import dataclass

import numpy as np
from xdsl.dialects.builtin import ArrayAttr
from xdsl.dialects.func import FuncOp
from xdsl.dialects.linalg.ops import GenericOp
from xdsl.ir import OpResult, SSAValue

from glow.analysis.addresses import by_stride
from glow.dialects import shaped
from glow.dialects.affine import to_map
from glow.dialects.emitter import Emitter
from glow.dialects.gpu_schedule import GPU_SCHEDULE_ATTRIBUTE, gpu_schedule_of
from glow.dialects.index import loops_in
from glow.dialects.rewriting import erase_dead_ops, ops_in
from glow.dialects.structured import Structured
from glow.dialects.types import element_type
from glow.dialects.weights import constant_array, name_of
from glow.passes.base import FunctionPass


@dataclass(frozen=True)
class TransposeWeights(FunctionPass):
    """Stores a scheduled contraction's constant weights so that neighbouring threads read neighbouring elements.

    The filters come last, or for tensor cores and shared rows the sum does. Weights that are not constant stay.

        linalg.generic {indexing_maps = [..., (m, n, k) -> (n, k), ...]} ins(..., %w : tensor<100x8xf32>)
    becomes, for tiles,
        linalg.generic {indexing_maps = [..., (m, n, k) -> (k, n), ...]} ins(..., %transposed : tensor<8x100xf32>)
    """

    name = "transpose-weights"

    def run(self, function: FuncOp) -> None:
        made: dict[object, SSAValue] = {}
        for op in filter(None, map(Structured.of, ops_in(function))):
            if not (isinstance(op.op, GenericOp) and GPU_SCHEDULE_ATTRIBUTE in op.op.attributes and op.is_contraction):
                continue
            weights = op.inputs[1]
            if not isinstance(weights.value, OpResult) or (array := constant_array(weights.value)) is None:
                continue
            axes = _best_order(op)
            if [axis for axis in axes if array.shape[axis] > 1] == [
                axis for axis, n in enumerate(array.shape) if n > 1
            ]:
                continue
            if (key := (weights.value, *axes)) not in made:
                moved, element = np.ascontiguousarray(array.transpose(axes)), element_type(weights.value.type)
                made[key] = shaped.constant_tensor(Emitter.at(weights.value.op), moved, element, name_of(weights.value))
            maps = list(op.op.indexing_maps)
            op.op.operands[1], maps[1] = made[key], to_map(len(op.extents), tuple(weights.subscripts[a] for a in axes))
            op.op.indexing_maps = ArrayAttr(maps)
        erase_dead_ops(function)


def _best_order(op: Structured) -> list[int]:
    """Of the weights' axes."""
    schedule, subscripts = gpu_schedule_of(op.op), op.inputs[1].subscripts
    parallel, depth = by_stride(op.output, op.parallel_loops), by_stride(op.inputs[0], op.reduction_loops)
    loops = (*parallel, *depth) if schedule.kind == "rows" or schedule.tensor_cores else (*depth, *parallel)
    return sorted(range(len(subscripts)), key=lambda a: max(map(loops.index, loops_in([subscripts[a]])), default=-1))
