"""What the decompositions of arith and math ops share."""

from collections.abc import Callable

from xdsl.ir import Operation

from glow.dialects.emitter import Emitter
from glow.dialects.patterns import Outcome, Pattern
from glow.dialects.types import is_tensor
from glow.lowering.onnx_to_linalg.convert_elementwise_to_linalg import as_generic
from glow.passes.common.decompositions import decomposes


def decomposes_elements(*names: str) -> Callable[[Callable[..., Outcome]], Pattern]:
    """For a function of an emitter, the op, and its scalars or vectors. An op on tensors becomes a generic first."""

    def register(rewrite: Callable[..., Outcome]) -> Pattern:
        def attempt(op: Operation) -> Outcome:
            return as_generic(op) if is_tensor(op.results[0].type) else rewrite(Emitter.at(op), op, *op.operands)

        return decomposes(*names)(attempt)

    return register
