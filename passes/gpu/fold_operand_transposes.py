from dataclasses import dataclass

from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

from glow.dialects.index import loops_in
from glow.dialects.patterns import Outcome, apply_patterns, pattern
from glow.dialects.rewriting import users
from glow.dialects.structured import Access, Structured, Tracer
from glow.passes.base import FunctionPass
from glow.transforms.rebuilding import rebuild, rewritable, rewritable_producer


@dataclass(frozen=True)
class FoldOperandTransposes(FunctionPass):
    """Makes a matmul read its operands from where a transpose would have. A tile is staged from either layout.

    A transpose that has other users stays, and so does one before a convolution, whose windows want channels last.

        %kt = linalg.generic ...transpose... ins(%k)
        %0 = linalg.generic {indexing_maps = [(m, n, k) -> (m, k), (m, n, k) -> (k, n), ...]} ins(%q, %kt)
    becomes
        %0 = linalg.generic {indexing_maps = [(m, n, k) -> (m, k), (m, n, k) -> (n, k), ...]} ins(%q, %k)
    """

    name = "fold-operand-transposes"

    def run(self, function: FuncOp) -> None:
        apply_patterns(function, [read_through_transposes], visit_new_ops=False)


@pattern(rewritable)
def read_through_transposes(op: Structured) -> Outcome:
    if not op.is_contraction or _has_window(op):
        return None
    transposes = {access.value: _private_transpose(access.value) for access in op.inputs[:2]}
    if not any(transposes.values()):
        return None

    def read(tracer: Tracer, access: Access) -> SSAValue:
        transpose = transposes.get(access.value)
        if transpose is None:
            return tracer.read(access)
        return tracer.read(transpose.read_inputs[0].at(transpose.point_writing(access.subscripts)))

    return rebuild(op, read)


def _has_window(op: Structured) -> bool:
    """Whether a subscript of the data adds a reduction loop to a loop that the weights do not follow."""
    data, weights = op.inputs[:2]
    own = set(op.parallel_loops) - weights.loops
    by_axis = [loops_in([subscript]) for subscript in data.subscripts]
    return any(loops.intersection(own) and loops.intersection(op.reduction_loops) for loops in by_axis)


def _private_transpose(value: SSAValue) -> Structured | None:
    """The transpose or the broadcast that gives a value, if that has one user."""
    op = rewritable_producer(value)
    if op is None or not op.only_moves_data or len(op.read_inputs) != 1 or len(users(value)) != 1:
        return None
    return op
