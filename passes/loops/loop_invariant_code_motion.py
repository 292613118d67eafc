from dataclasses import dataclass

from xdsl.ir import Operation

from glow.dialects.affine_values import Range, map_over, map_results
from glow.dialects.emitter import Emitter
from glow.dialects.rewriting import READS, free_values, is_pure
from glow.dialects.shapes import constant_int
from glow.dialects.types import is_tensor
from glow.passes.base import OperationPass
from glow.transforms.editing import is_defined_in, is_speculatable

_LOOPS = ("scf.for", "scf.forall", "scf.parallel", "scf.while", "affine.for", "affine.parallel")
_MAY_DIVIDE = ("index.div", "index.rem", "index.ceildiv", "index.floordiv", "affine.delinearize", "math.ipowi")


@dataclass(frozen=True)
class LoopInvariantCodeMotion(OperationPass):
    """Moves the ops that compute the same in every iteration before their loop.

    An op with effects stays, and so does a load. One that could fail, such as a division or an op on tensors, moves
    only if it was certain to run.

        scf.for %i = ... { %0 = arith.addf %x, %y; memref.store %0, %m[%i] }
    becomes
        %0 = arith.addf %x, %y
        scf.for %i = ... { memref.store %0, %m[%i] }
    """

    name = "loop-invariant-code-motion"

    def run(self, root: Operation) -> None:
        for op in list(root.walk(region_first=True)):
            if op.name in _LOOPS and op is not root:
                _hoist_from(op)


def _hoist_from(loop: Operation) -> None:
    is_certain = _takes_a_step(loop)
    for op in [op for region in loop.regions for op in region.block.ops]:
        if not is_pure(op):
            # It may be a check that guards the later ops.
            is_certain &= op.name in READS or op.name.endswith(".store")
        elif op.results and _is_invariant(op, loop) and (is_certain or _cannot_fail(op)):
            op.detach()
            Emitter.at(loop).insert(op)


def _is_invariant(op: Operation, loop: Operation) -> bool:
    return not any(is_defined_in(value, loop) for value in free_values([op]))


def _takes_a_step(loop: Operation) -> bool:
    if loop.name == "affine.for":
        return bool(Range.of(loop).trips)
    if loop.name != "scf.for":
        return False
    start, stop = map(constant_int, loop.operands[:2])
    return start is not None and stop is not None and 0 <= start < stop


def _cannot_fail(op: Operation) -> bool:
    if op.name == "tensor.dim":
        return constant_int(op.operands[1]) is not None
    if op.name in ("affine.apply", "affine.min", "affine.max"):
        return map_over(map_results(op)) is not None
    return is_speculatable(op) and not op.name.startswith(_MAY_DIVIDE) and not any(map(is_tensor, op.operand_types))
