from dataclasses import dataclass
from typing import Literal

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from glow.dialects.types import is_tensor
from glow.lowering.affine_to_scf.ops import lower
from glow.lowering.bufferization.bufferize import Bufferize
from glow.lowering.onnx_to_linalg.convert_elementwise_to_linalg import ConvertElementwiseToLinalg
from glow.passes.common.check_sizes import CheckSizes
from glow.passes.common.decompositions import decompose
from glow.passes.memref.update_in_place import UpdateInPlace

Layout = Literal["infer-layout-map", "identity-layout-map", "fully-dynamic-layout-map"]


@dataclass(frozen=True)
class OneShotBufferize(ModulePass):
    """Turns tensors into memrefs, in place where that is safe: `bufferize` and `update-in-place`, and what they need.

    It takes upstream's options, but always converts the functions' signatures, to row-major memrefs, and lets loops
    yield allocations. Unlike upstream's, it never writes to a function's tensor arguments, and a static result becomes
    a last argument, as after `buffer-results-to-out-params`. Dynamic sizes that might not fit get a check.

        func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> { %0 = linalg.generic ins(%x) ...; return %0 }
    becomes
        func.func @f(%x: memref<4xf32>, %out: memref<4xf32> {glow.output = 0}) { linalg.generic ins(%x) outs(%out) ... }
    """

    name = "one-shot-bufferize"

    bufferize_function_boundaries: bool = True
    allow_return_allocs_from_loops: bool = True
    function_boundary_type_conversion: Layout = "identity-layout-map"
    unknown_type_conversion: Layout = "identity-layout-map"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        # Only the loops and branches of scf can carry tensors through bufferization.
        carriers = [x for x in op.walk() if x.dialect_name() == "affine" and any(map(is_tensor, x.result_types))]
        for inner in dict.fromkeys(inner for carrier in carriers for inner in carrier.walk()):
            lower(inner)
        decompose(op)
        for step in (ConvertElementwiseToLinalg(), CheckSizes(), Bufferize(), UpdateInPlace()):
            step.apply(ctx, op)
