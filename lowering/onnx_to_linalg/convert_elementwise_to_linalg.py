from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from glow.dialects import shaped
from glow.dialects.emitter import Emitter, Values
from glow.dialects.rewriting import ops_in, replace
from glow.dialects.shapes import shape_of
from glow.dialects.structured import Access, Tracer
from glow.dialects.types import element_type, is_tensor


@dataclass(frozen=True)
class ConvertElementwiseToLinalg(ModulePass):
    """Turns arith and math ops on whole tensors into `linalg.generic`, which the later passes know.

    Ops on scalars and vectors stay, and so does a select between two tensors by one condition.

        %0 = arith.addf %a, %b : tensor<4xf32>
    becomes
        %0 = linalg.generic ins(%a, %b) outs(%empty) { arith.addf }
    """

    name = "convert-elementwise-to-linalg"
    per_function = True

    def apply(self, ctx: Context, module: ModuleOp) -> None:
        for op in ops_in(module):
            if op.name.startswith(("arith.", "math.")) and op.operands and all(map(is_tensor, op.operand_types)):
                replace(op, as_generic(op))


def as_generic(op: Operation) -> Values:
    """Emits an elementwise op on tensors as a `linalg.generic` for each of its results."""
    emit, shape, results = Emitter.at(op), shape_of(op.operands[0]), []
    for result in op.results:
        tracer = Tracer(emit, shape)
        elements = [tracer.read(Access(operand, tracer.point)) for operand in op.operands]
        scalar = tracer.body.op(op.name, elements, list(map(element_type, op.result_types)), **op.properties)
        results.append(shaped.cast(emit, tracer.generate(shape, scalar.results[result.index]), result.type))
    return results
