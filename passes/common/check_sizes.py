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
        if is_kernel(function):
            return
        for op in filter(None, map(Structured.of, ops_in(function))):
            _check(op)


@dataclass(frozen=True)
class _Requirement:
    """An operand's size must be exactly what the loops need, or else at least that."""

    size: Dim
    needed: Dim
    is_exact: bool

    @property
    def is_known_to_hold(self) -> bool:
        return self.size == self.needed or (not self.is_exact and is_nonnegative(self.size - self.needed))


def _check(op: Structured) -> None:
    emit = Emitter.at(op.op)
    where = describe(op.op.location)
    problem = f"the sizes of the operands of '{op.op.name}' disagree"
    message = f"{where}: {problem}" if where else problem
    for requirement in dict.fromkeys(_requirements(op)):
        if not requirement.is_known_to_hold:
            size, needed = emit.indices((requirement.size, requirement.needed))
            emit.check(emit.compare("eq" if requirement.is_exact else "sge", size, needed), message)


def _requirements(op: Structured) -> Iterator[_Requirement]:
    last_point = [extent - 1 for extent in op.extents]
    for access in (*op.inputs, *op.outputs):
        for subscript, size in zip(access.subscripts, shape_of(access.value)):
            if (position := as_loop(subscript)) is not None:
                yield _Requirement(size, op.extents[position], is_exact=True)
            elif _only_grows(subscript):
                (largest,) = at([subscript], last_point)
                # Loops that never run need nothing.
                yield _Requirement(size, (largest + 1) * minimum(product(op.extents), 1), is_exact=False)


def _only_grows(subscript: Dim) -> bool:
    terms = subscript.terms if isinstance(subscript, Expr) else {}
    return all(isinstance(atom, Loop) and weight > 0 for atom, weight in terms.items())
