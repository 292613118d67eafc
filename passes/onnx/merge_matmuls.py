from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from glow.dialects.rewriting import blocks_in, erase_dead_ops, users
from glow.dialects.types import F32, sizes, tensor_type
from glow.dialects.weights import constant_array
from glow.passes.base import FunctionPass
from glow.passes.onnx.graph_edits import constant, is_ranked_f32, node, only_user, other_operand
from glow.support.arrays import Array


@dataclass(frozen=True)
class MergeMatmuls(FunctionPass):
    """Makes one matmul of those that multiply the same f32 data by constants, as for queries, keys and values.

    Their biases are merged too. A matmul is left alone unless a reshape follows it, since it would lose its epilogue.

        %q = "onnx.MatMul"(%x, %wq)
        %k = "onnx.MatMul"(%x, %wk)
    becomes
        %0 = "onnx.MatMul"(%x, %wq_beside_wk)
        %q, %k = "onnx.Split"(%0, %widths) {axis = -1}
    """

    name = "merge-matmuls"

    def run(self, function: FuncOp) -> None:
        for block in blocks_in(function):
            siblings: dict[SSAValue, list[_Projection]] = defaultdict(list)
            for projection in filter(None, map(_projection, block.ops)):
                siblings[projection.matmul.operands[0]].append(projection)
            for group in siblings.values():
                if len(group) > 1 and len({len(projection.weights) for projection in group}) == 1:
                    _merge(group)
        erase_dead_ops(function)


@dataclass(frozen=True)
class _Projection:
    matmul: Operation
    weights: Array
    bias: Array | None
    result: SSAValue


def _projection(op: Operation) -> _Projection | None:
    is_candidate = op.name == "onnx.MatMul" and is_ranked_f32(op.results[0]) and op.operands[1].has_one_use()
    weights = constant_array(op.operands[1]) if is_candidate else None
    if weights is None or weights.ndim != 2 or weights.size == 0:
        return None
    result = op.results[0]
    addition = only_user(result, "Add")
    bias = constant_array(other_operand(addition, result)) if addition else None
    if addition is not None and bias is not None and bias.shape == weights.shape[1:]:
        result = addition.results[0]
    is_reshaped = result.type == op.results[0].type and {user.name for user in users(result)} == {"onnx.Reshape"}
    return _Projection(op, weights, bias, result) if is_reshaped else None


def _merge(group: list[_Projection]) -> None:
    first, widths = group[0].matmul, [projection.weights.shape[1] for projection in group]
    type = tensor_type([*sizes(first.results[0].type)[:-1], sum(widths)], F32)
    weights = constant(first, np.concatenate([projection.weights for projection in group], 1), first.operands[1])
    merged = node(first, "MatMul", [first.operands[0], weights], [type]).results[0]
    if any(projection.bias is not None for projection in group):
        biases = [np.zeros(width, np.float32) if p.bias is None else p.bias for p, width in zip(group, widths)]
        merged = node(first, "Add", [merged, constant(first, np.concatenate(biases), weights)], [type]).results[0]
    types = [projection.result.type for projection in group]
    split = node(first, "Split", [merged, constant(first, np.array(widths, np.int64))], types, axis=-1)
    for projection, part in zip(group, split.results):
        projection.result.replace_all_uses_with(part)
