from dataclasses import dataclass

import numpy as np
from xdsl.dialects.func import FuncOp
from xdsl.ir import OpResult, SSAValue

from glow.dialects.onnx.ops import OnnxOp
from glow.dialects.patterns import Outcome, apply_patterns, pattern
from glow.dialects.rewriting import users
from glow.dialects.types import rank, sizes
from glow.dialects.weights import constant_array
from glow.passes.base import FunctionPass
from glow.passes.onnx.graph_edits import constant, is_ranked, made_by, node
from glow.support.arrays import Array


@dataclass(frozen=True)
class HoistScales(FunctionPass):
    """Moves a multiplication by a number up to the matmul whose result it scales, where it needs no launch of its own.

    PyTorch scales the queries and the keys of attention so. The multiplication passes reshapes and transposes. Above a
    Split of the last axis it takes a factor for each column, which is 1 for the other parts. It stays if a value on
    the way has another user.

        %0 = "onnx.Transpose"("onnx.MatMul"(%x, %w))
        %1 = "onnx.Mul"(%0, %scale)
    becomes
        %1 = "onnx.Transpose"("onnx.Mul"("onnx.MatMul"(%x, %w), %scale))
    """

    name = "hoist-scales"

    def run(self, function: FuncOp) -> None:
        apply_patterns(function, [hoist], visit_new_ops=False)


@pattern("onnx.Mul")
def hoist(scaling: OnnxOp) -> Outcome:
    moved, factor = scaling.operands[0], constant_array(scaling.operands[1])
    if factor is None or factor.size != 1 or scaling.results[0].type != moved.type:
        return None
    path = _path_from_product(moved)
    if not path:
        return None
    factors = factor.reshape(())
    for position, value in enumerate(path):
        if value.op.name == "onnx.Split":
            if not _keeps_last_axis(value, path[position + 1 :]):
                return None
            factors = _by_column(value, factors)
    first = path[-1].op
    source = first.operands[0]
    first.operands[0] = node(first, "Mul", [source, constant(first, factors)], [source.type]).results[0]
    return moved


def _path_from_product(value: SSAValue) -> list[OpResult]:
    """The results of the ops that only move a product's elements, from the last to the first."""
    path: list[OpResult] = []
    while len(users(value)) == 1 and is_ranked(value):
        move = made_by(value, "Reshape", "Transpose", "Split")
        if move is None:
            return path if _follows_product(value) else []
        path.append(move.results[move.results.index(value)])
        value = move.operands[0]
    return []


def _follows_product(value: SSAValue) -> bool:
    """It may be through a bias, or the factors of another part."""
    while (op := made_by(value, "Add", "Mul")) is not None:
        value = op.operands[0 if constant_array(op.operands[0]) is None else 1]
    return made_by(value, "MatMul", "Gemm") is not None


def _keeps_last_axis(part: OpResult, earlier: list[OpResult]) -> bool:
    """Whether the Split divides the product's columns."""
    split, columns = part.op, sizes(part.op.operands[0].type)[-1]
    assert isinstance(split, OnnxOp)
    is_last = split.attribute("axis") in (-1, rank(part.type) - 1)
    is_known = all(is_ranked(result) and sizes(result.type)[-1] is not None for result in split.results)
    are_kept = all(x.op.name == "onnx.Reshape" and sizes(x.op.operands[0].type)[-1:] == (columns,) for x in earlier)
    return is_last and is_known and are_kept


def _by_column(part: OpResult, factor: Array) -> Array:
    one = np.ones_like(factor)
    return np.concatenate([np.full(sizes(x.type)[-1] or 0, factor if x is part else one) for x in part.op.results])
