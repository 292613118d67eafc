from dataclasses import dataclass

from xdsl.dialects.func import FuncOp

from glow.dialects.rewriting import erase_dead_ops, ops_in
from glow.dialects.structured import Structured
from glow.lowering.linalg_to_vector.loops import lower_to_loops
from glow.passes.base import FunctionPass


@dataclass(frozen=True)
class ConvertLinalgToLoops(FunctionPass):
    """Turns every structured op and `memref.copy` into scalar loops, whatever schedule it has.

    It needs memrefs, and leaves all other ops alone.

        linalg.fill ins(%zero : f32) outs(%x : memref<8xf32>)
    becomes
        scf.for %i = %c0 to %c8 step %c1 { memref.store %zero, %x[%i] }
    """

    name = "convert-linalg-to-loops"

    def run(self, function: FuncOp) -> None:
        # A body may hold structured ops itself, which come to light when it is lowered.
        while found := list(filter(None, map(Structured.of, ops_in(function)))):
            for op in found:
                lower_to_loops(op)
            erase_dead_ops(function)
