from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue

from glow.analysis.order import depth_first
from glow.dialects.rewriting import blocks_in, erase_dead_ops, users
from glow.dialects.types import element_type, sizes, tensor_type
from glow.dialects.weights import Deferred, constant_array
from glow.passes.base import FunctionPass
from glow.passes.onnx.graph_edits import constant, is_ranked, node, only_user, other_operand
from glow.support.arrays import Array


@dataclass(frozen=True)
class MergeMatmuls(FunctionPass):
    """Makes one matmul of those that multiply the same data by constants, as for queries, keys and values.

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
            groups = _groups(block)
            positions = _positions(block) if groups else {}
            for group in groups:
                _merge(group, positions)
        erase_dead_ops(function)


@dataclass(frozen=True)
class _Projection:
    matmul: Operation
    weights: Array
    bias: Array | None
    result: SSAValue
    """That of the bias's addition, if there is one."""


def _positions(block: Block) -> dict[Operation, int]:
    return {op: position for position, op in enumerate(depth_first(block))}


def _groups(block: Block) -> list[list[_Projection]]:
    siblings: dict[tuple[SSAValue, int], list[_Projection]] = defaultdict(list)
    for projection in filter(None, map(_projection, block.ops)):
        data = projection.matmul.operands[0]
        siblings[data, len(projection.weights)].append(projection)
    return [group for group in siblings.values() if len(group) > 1]


def _projection(op: Operation) -> _Projection | None:
    if op.name != "onnx.MatMul" or not is_ranked(op.results[0]):
        return None
    # Weights that have another user would be stored twice.
    if not op.operands[1].has_one_use():
        return None
    weights = constant_array(op.operands[1])
    if weights is None or weights.ndim != 2 or weights.size == 0:
        return None
    projection = _with_bias(_Projection(op, weights, None, op.results[0]))
    if {user.name for user in users(projection.result)} != {"onnx.Reshape"}:
        return None
    return projection


def _with_bias(product: _Projection) -> _Projection:
    addition = only_user(product.result, "Add")
    if addition is None or addition.results[0].type != product.result.type:
        return product
    bias = constant_array(other_operand(addition, product.result))
    if bias is None or bias.shape != product.weights.shape[1:]:
        return product
    return _Projection(product.matmul, product.weights, bias, addition.results[0])


def _merge(group: list[_Projection], positions: Mapping[Operation, int]) -> None:
    """The group is in the order of its block."""
    earliest = group[0].matmul
    group = sorted(group, key=lambda member: positions[member.matmul])
    first = group[0].matmul
    # The new ops go before all the old ones, and take their location from the one that is needed first.
    earliest.location = first.location
    widths = [member.weights.shape[1] for member in group]
    type = tensor_type([*sizes(first.results[0].type)[:-1], sum(widths)], element_type(first.results[0].type))
    parts = [member.weights for member in group]
    joined = Deferred((len(parts[0]), sum(widths)), parts[0].dtype, lambda out: np.concatenate(parts, 1, out))
    weights = constant(earliest, joined, first.operands[1])
    merged = node(earliest, "MatMul", [first.operands[0], weights], [type]).results[0]
    if any(member.bias is not None for member in group):
        biases = np.concatenate([_bias_or_zeros(member) for member in group])
        merged = node(earliest, "Add", [merged, constant(earliest, biases, weights)], [type]).results[0]
    types = [member.result.type for member in group]
    split = node(earliest, "Split", [merged, constant(earliest, np.array(widths, np.int64))], types, axis=-1)
    for member, part in zip(group, split.results):
        member.result.replace_all_uses_with(part)


def _bias_or_zeros(projection: _Projection) -> Array:
    if projection.bias is None:
        return np.zeros(projection.weights.shape[1], projection.weights.dtype)
    return projection.bias
