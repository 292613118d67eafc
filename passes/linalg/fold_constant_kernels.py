from dataclasses import dataclass

from xdsl.dialects.func import FuncOp

from glow.dialects import shaped
from glow.dialects.emitter import Emitter
from glow.dialects.rewriting import erase_dead_ops, free_values, ops_in, replace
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

    It leaves fills and broadcasts, and an op whose result is larger than its inputs, as decoded weights are.

        %0 = linalg.generic ins(%constant_a, %constant_b) { arith.addi }
    becomes
        %0 = arith.constant dense<...>
    """

    name = "fold-constant-kernels"

    def run(self, function: FuncOp) -> None:
        for op in map(rewritable, ops_in(function)):
            if op is not None and _is_worth_folding(op):
                result, inputs = op.op.results[0], [access.value for access in op.inputs]
                array, element = Evaluator()[result], element_type(result.type)
                replace(op.op, [shaped.constant_tensor(Emitter.at(op.op), array, element, name_of(*inputs))])
        erase_dead_ops(function)


def _is_worth_folding(op: Structured) -> bool:
    inputs, type = [access.value for access in op.inputs], op.output.value.type
    if not all(map(constant_attribute, inputs)) or not op.is_elementwise or not is_static(type):
        return False
    if not producer(op.output.value, "tensor.empty") or set(free_values(op.body.ops)) - set(op.body.args):
        return False
    given = sum(byte_size(value.type) for value in inputs)
    return byte_size(type) <= (min(given, SMALL_BYTES) if op.only_moves_data else max(given, SMALL_BYTES))
