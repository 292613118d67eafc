from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from glow.dialects import shaped
from glow.dialects.emitter import Emitter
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
            is_arithmetic = op.name.startswith(("arith.", "math.")) and len(op.results) == 1
            if is_arithmetic and op.operands and all(map(is_tensor, op.operand_types)):
                emit, type, shape = Emitter.at(op), op.results[0].type, shape_of(op.operands[0])
                tracer = Tracer(emit, shape)
                elements = [tracer.read(Access(operand, tracer.point)) for operand in op.operands]
                element = tracer.body.pure(op.name, elements, element_type(type), **op.properties)
                replace(op, [shaped.cast(emit, tracer.generate(shape, element), type)])
