from dataclasses import dataclass

from xdsl.ir import Operation
from xdsl.pattern_rewriter import GreedyRewritePatternApplier, PatternRewriter, PatternRewriteWalker
from xdsl.transforms.canonicalize import CanonicalizationRewritePattern

from glow.dialects.context import new_context
from glow.passes.base import OperationPass
from glow.passes.canonical.driver import DIALECTS, simplify
from glow.passes.onnx.simplify_onnx import SimplifyOnnx


@dataclass(frozen=True)
class Canonicalize(OperationPass):
    """Folds constants, simplifies ops and control flow, and erases what is dead. It includes `simplify-onnx`.

    Every fold is exact, so `x + 0.0` and a division by zero stay. An unknown op may have any effect, so it stays where
    it is. The ops of other dialects, such as a plugin's, get their own xDSL patterns.

        %0 = arith.constant 0 : i32
        %1 = arith.addi %x, %0 : i32
        return %1 : i32
    becomes
        return %x : i32
    """

    name = "canonicalize"

    def run(self, root: Operation) -> None:
        SimplifyOnnx().run(root)
        if any(_is_foreign(op) for op in root.walk() if op is not root):
            patterns = _ForeignPatterns([CanonicalizationRewritePattern()], new_context(), folding_enabled=True)
            for region in root.regions:
                PatternRewriteWalker(patterns).rewrite_region(region)
        simplify(root)


def _is_foreign(op: Operation) -> bool:
    return op.dialect_name() not in (*DIALECTS, "onnx")


class _ForeignPatterns(GreedyRewritePatternApplier):
    """xDSL's patterns for the standard dialects take an unknown op to have no effects."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter) -> None:
        if _is_foreign(op):
            super().match_and_rewrite(op, rewriter)
