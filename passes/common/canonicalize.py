from dataclasses import dataclass

from xdsl.ir import Operation
from xdsl.pattern_rewriter import GreedyRewritePatternApplier, PatternRewriteWalker
from xdsl.transforms.canonicalize import CanonicalizationRewritePattern

from glow.dialects.context import new_context
from glow.dialects.rewriting import erase_dead_ops
from glow.passes.base import OperationPass
from glow.passes.onnx.simplify_onnx import SimplifyOnnx


@dataclass(frozen=True)
class Canonicalize(OperationPass):
    """Applies xDSL's folds and canonicalization patterns and `simplify-onnx`, then erases dead ops.

    It keeps IEEE semantics, so `x + 0.0` stays.

        %0 = arith.constant 0 : i32
        %1 = arith.addi %x, %0 : i32
        return %1 : i32
    becomes
        return %x : i32
    """

    name = "canonicalize"

    def run(self, root: Operation) -> None:
        SimplifyOnnx().run(root)
        patterns = GreedyRewritePatternApplier([CanonicalizationRewritePattern()], new_context(), folding_enabled=True)
        for region in root.regions:
            PatternRewriteWalker(patterns).rewrite_region(region)
        erase_dead_ops(root)
