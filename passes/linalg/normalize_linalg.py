from dataclasses import dataclass

from xdsl.dialects.func import FuncOp

from glow.dialects.affine import identity
from glow.dialects.patterns import Outcome, apply_patterns, pattern
from glow.dialects.structured import Structured
from glow.dialects.tracing import remembering_traces
from glow.passes.base import FunctionPass
from glow.transforms.rebuilding import rebuild, rewritable


@dataclass(frozen=True)
class NormalizeLinalg(FunctionPass):
    """Brings hand-written linalg to the form that the tensor builder emits, so that later passes know one form.

    That is a `linalg.generic` without loops of extent 1, whose loops follow the output's axes and end with the
    reductions. `linalg.fill`, ops on memrefs and ops with several outputs stay as they are.

        linalg.matmul ins(%a, %b : tensor<1x8xf32>, tensor<8x4xf32>) outs(%c : tensor<1x4xf32>)
    becomes
        linalg.generic {indexing_maps = [(n, k) -> (0, k), (n, k) -> (k, n), (n, k) -> (0, n)], ...}
    """

    name = "normalize-linalg"

    @remembering_traces()
    def run(self, function: FuncOp) -> None:
        apply_patterns(function, [normalize], visit_new_ops=False)


@pattern(rewritable)
def normalize(op: Structured) -> Outcome:
    if op.op.name == "linalg.fill" or _is_normal(op):
        return None
    return rebuild(op)


def _is_normal(op: Structured) -> bool:
    moving = tuple(subscript for subscript in op.output.subscripts if subscript != 0)
    return op.op.name == "linalg.generic" and 1 not in op.extents and moving == identity(len(moving))
