from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.dialects.func import FuncOp

from glow.dialects.emitter import Emitter
from glow.dialects.index import Dim, Expr, Loop, as_loop, at, is_nonnegative, minimum, product
from glow.dialects.locations import describe
from glow.dialects.module import is_kernel
from glow.dialects.rewriting import ops_in
from glow.dialects.shapes import shape_of
from glow.dialects.structured import Structured
from glow.passes.base import FunctionPass


@dataclass(frozen=True)
class CheckSizes(FunctionPass):
    """Makes hand-written structured ops check at run time that their operands' dynamic sizes fit their loops.

    Sizes that are known to fit get no check. Nor do kernels, since an operator's definition has checked theirs.

        linalg.matmul ins(%a, %b : tensor<4x?xf32>, tensor<?x4xf32>) ...
    becomes
        %same = arith.cmpi eq, %columns_of_a, %rows_of_b
        cf.assert %same, "..."
        linalg.matmul ins(%a, %b : tensor<4x?xf32>, tensor<?x4xf32>) ...
    """

    name = "check-sizes"

    def run(self, function: FuncOp) -> None:
        for op in () if is_kernel(function) else filter(None, map(Structured.of, ops_in(function))):
            emit = Emitter.at(op.op)
            message = f"{describe(op.op.location)}: the sizes of the operands of '{op.op.name}' disagree"
            for predicate, size, needed in dict.fromkeys(_requirements(op)):
                if size != needed and not (predicate == "sge" and is_nonnegative(size - needed)):
                    emit.check(emit.compare(predicate, *emit.indices((size, needed))), message.removeprefix(": "))


def _requirements(op: Structured) -> Iterator[tuple[str, Dim, Dim]]:
    last = [extent - 1 for extent in op.extents]
    for access in (*op.inputs, *op.outputs):
        for subscript, size in zip(access.subscripts, shape_of(access.value)):
            if (position := as_loop(subscript)) is not None:
                yield "eq", size, op.extents[position]
            elif not isinstance(subscript, Expr) or all(
                isinstance(a, Loop) and w > 0 for a, w in subscript.terms.items()
            ):
                # Loops that never run need nothing.
                yield "sge", size, (at([subscript], last)[0] + 1) * minimum(product(op.extents), 1)
