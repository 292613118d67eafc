from dataclasses import dataclass

from xdsl.dialects.builtin import ArrayAttr
from xdsl.dialects.linalg.abstract_ops import LinalgStructuredOperation
from xdsl.ir import Operation

from glow.dialects.emitter import Emitter, segment_sizes
from glow.dialects.patterns import Outcome, apply_patterns, pattern
from glow.dialects.types import element_type
from glow.passes.base import OperationPass


@dataclass(frozen=True)
class LinalgGeneralizeNamedOps(OperationPass):
    """Rewrites each named structured op as the `linalg.generic` that it stands for.

    The ops that are no single loop nest stay, such as `linalg.pack` and `linalg.softmax`.

        linalg.matmul ins(%a, %b) outs(%c)
    becomes
        linalg.generic {indexing_maps = [(m, n, k) -> (m, k), ...]} ins(%a, %b) outs(%c) { arith.mulf; arith.addf }
    """

    name = "linalg-generalize-named-ops"

    def run(self, root: Operation) -> None:
        apply_patterns(root, [generalize], visit_new_ops=False)


@pattern(lambda op: op if isinstance(op, LinalgStructuredOperation) and op.name != "linalg.generic" else None)
def generalize(op: LinalgStructuredOperation) -> Outcome:
    region = op.body.clone()
    body = region.detach_block(region.block)
    # The body of a `linalg.map` may leave out the output.
    for operand in op.operands[len(body.args) :]:
        body.insert_arg(element_type(operand.type), len(body.args))
    generic = Emitter.at(op).op(
        "linalg.generic",
        op.operands,
        op.result_types,
        body,
        indexing_maps=ArrayAttr(op.get_indexing_maps()),
        iterator_types=ArrayAttr(op.get_iterator_types()),
        operandSegmentSizes=segment_sizes(len(op.inputs), len(op.operands) - len(op.inputs)),
    )
    generic.attributes.update((name, value) for name, value in op.attributes.items() if name.startswith("glow."))
    return generic.results
