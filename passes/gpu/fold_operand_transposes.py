from dataclasses import dataclass

from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

from glow.dialects.index import loops_in
from glow.dialects.rewriting import erase_dead_ops, ops_in, replace, users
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
        for op in map(rewritable, ops_in(function)):
            if op is not None and op.is_contraction and not _has_window(op):
                _fold(op)
        erase_dead_ops(function)


def _has_window(op: Structured) -> bool:
    """Whether a subscript of the data adds a reduction loop to a loop that the weights do not follow."""
    own, reductions = set(op.parallel_loops) - op.inputs[1].loops, set(op.reduction_loops)
    return any(loops & own and loops & reductions for loops in map(loops_in, zip(op.inputs[0].subscripts)))


def _fold(op: Structured) -> None:
    sources = {access.value: rewritable_producer(access.value) for access in op.inputs[:2]}
    moves = {
        value: source
        for value, source in sources.items()
        if source and source.only_moves_data and len(source.read_inputs) == 1 and users(value) == [op.op]
    }

    def read(tracer: Tracer, access: Access) -> SSAValue:
        move = moves.get(access.value)
        return tracer.read(move.read_inputs[0].at(move.point_writing(access.subscripts)) if move else access)

    if moves:
        replace(op.op, [rebuild(op, read)])
