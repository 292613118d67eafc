from dataclasses import dataclass

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from glow.dialects import shaped
from glow.dialects.emitter import Emitter
from glow.dialects.patterns import Outcome, apply_patterns, pattern
from glow.dialects.rewriting import free_values
from glow.dialects.shapes import producer
from glow.dialects.structured import Structured
from glow.dialects.types import byte_size, element_type, is_static
from glow.dialects.weights import constant_attribute, name_of
from glow.interpreter.evaluator import Evaluator
from glow.passes.base import FunctionPass
from glow.transforms.rebuilding import rewritable

SMALL_BYTES = 4096
"""Weights up to this size are not worth keeping compressed."""


@dataclass(frozen=True)
class FoldConstantKernels(FunctionPass):
    """Computes the elementwise ops whose inputs are all constants, such as a bias with its zero point's correction.

    It leaves fills and broadcasts, and a matrix that is larger than its inputs, as decoded weights are.

        %0 = linalg.generic ins(%constant_a, %constant_b) { arith.addi }
    becomes
        %0 = arith.constant dense<...>
    """

    name = "fold-constant-kernels"

    def run(self, function: FuncOp) -> None:
        apply_patterns(function, [fold], visit_new_ops=False)


def _on_constants(op: Operation) -> Structured | None:
    """A regular op has one output, which is its last operand."""
    return rewritable(op) if all(map(constant_attribute, op.operands[:-1])) else None


@pattern(_on_constants)
def fold(op: Structured) -> Outcome:
    inputs = [access.value for access in op.inputs]
    result = op.op.results[0]
    if not op.is_elementwise or not is_static(result.type):
        return None
    captured = set(free_values(op.body.ops)) - set(op.body.args)
    if captured or producer(op.output.value, "tensor.empty") is None:
        return None
    given = sum(byte_size(value.type) for value in inputs)
    # Its users read through a transpose or a broadcast for nothing, so only a small one that does not grow is folded.
    limit = min(given, SMALL_BYTES) if op.only_moves_data else max(given, SMALL_BYTES)
    is_vector = len(op.extents) == 1 and not op.only_moves_data
    if byte_size(result.type) > limit and not is_vector:
        return None
    array = Evaluator()[result]
    return shaped.constant_tensor(Emitter.at(op.op), array, element_type(result.type), name_of(*inputs))
