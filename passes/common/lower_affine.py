from dataclasses import dataclass

from xdsl.ir import Operation

from glow.passes.base import OperationPass


@dataclass(frozen=True)
class LowerAffine(OperationPass):
    """Rewrites the affine dialect as scf, memref, vector and arith ops.

    The DMA ops stay. A division by a constant that is not positive is refused, and so is the reduction `assign`.

        affine.for %i = 0 to 8 { %0 = affine.load %x[%i + 1] : memref<9xf32> }
    becomes
        scf.for %i = %c0 to %c8 step %c1 { %j = arith.addi %i, %c1; %0 = memref.load %x[%j] : memref<9xf32> }
    """

    name = "lower-affine"

    def run(self, root: Operation) -> None:
        if ops := [op for op in root.walk() if op.name.startswith("affine.") and op is not root]:
            # This loads the dialect, which other IR should not wait for.
            from glow.lowering.affine_to_scf.ops import lower

            for op in ops:
                lower(op)
