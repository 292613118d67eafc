"""Patterns that are written for xDSL's op classes work on the IR that Glow reads."""

from importlib import import_module

import pytest
from upstream import parsed
from xdsl.dialects import arith, linalg
from xdsl.pattern_rewriter import PatternRewriter, PatternRewriteWalker, RewritePattern, op_type_rewrite_pattern

from glow.dialects.context import STANDARD_DIALECTS, op_class
from glow.dialects.text.printer import to_text
from glow.dialects.verifier import verify

DIALECTS = ("arith", "bufferization", "cf", "func", "linalg", "math", "memref", "scf", "tensor", "ub")
LAYER = """
!t = tensor<4x4xf32>
func.func @f(%a: !t, %b: !t, %c: !t, %v: tensor<4xf32>) -> (!t, tensor<4xf32>) {
  %0 = linalg.matmul ins(%a, %b : !t, !t) outs(%c : !t) -> !t
  %1 = linalg.transpose ins(%0 : !t) outs(%c : !t) permutation = [1, 0]
  %2 = linalg.broadcast ins(%v : tensor<4xf32>) outs(%1 : !t) dimensions = [0]
  %3 = linalg.reduce { arith.addf } ins(%2 : !t) outs(%v : tensor<4xf32>) dimensions = [1]
  %4 = arith.cmpf olt, %0, %1 : !t
  %5 = arith.select %4, %0, %1 : tensor<4x4xi1>, !t
  return %5, %3 : !t, tensor<4xf32>
}"""


@pytest.mark.parametrize("name", DIALECTS)
def test_every_op_is_an_instance_of_its_stock_class(name):
    stock = getattr(import_module(f"xdsl.dialects.{name}"), STANDARD_DIALECTS[name])
    assert [op.name for op in stock.operations if not issubclass(op_class(op.name), op)] == []


def test_stock_accessors_read_the_same_operands():
    function = parsed(LAYER).body.block.first_op
    (a, b, c, v), (matmul, transpose, broadcast, reduce, compare, select, _) = function.args, function.body.ops
    assert (*matmul.inputs, *matmul.outputs) == (a, b, c)
    assert (*transpose.inputs, *transpose.outputs) == (matmul.res[0], c)
    assert (broadcast.input, broadcast.init) == (v, transpose.res[0])
    assert (reduce.input, reduce.init, reduce.region) == (broadcast.result[0], v, reduce.regions[0])
    assert (select.cond, compare.fastmath) == (compare.result, arith.FastMathFlagsAttr("none"))


def test_a_pattern_matches_a_stock_class_and_builds_one():
    class SwapFactors(RewritePattern):
        @op_type_rewrite_pattern
        def match_and_rewrite(self, op: linalg.MatmulOp, rewriter: PatternRewriter):
            rewriter.replace(op, linalg.MatmulOp(op.inputs[::-1], op.outputs))

    module = parsed(LAYER)
    PatternRewriteWalker(SwapFactors(), apply_recursively=False).rewrite_module(module)
    verify(module)
    assert "linalg.matmul ins(%b, %a" in to_text(module)
