from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from glow.dialects.rewriting import erase_dead_ops, ops_in
from glow.dialects.structured import Structured
from glow.lowering.linalg_to_loops.loops import lower_to_loops


@dataclass(frozen=True)
class ConvertLinalgToLoops(ModulePass):
    """Turns every structured op and `memref.copy` into scalar loops, whatever schedule it has.

    It needs memrefs, and leaves all other ops alone.

        linalg.fill ins(%zero : f32) outs(%x : memref<8xf32>)
    becomes
        scf.for %i = %c0 to %c8 step %c1 { memref.store %zero, %x[%i] }
    """

    name = "convert-linalg-to-loops"
    per_function = True

    def apply(self, ctx: Context, module: ModuleOp) -> None:
        # A body may hold structured ops itself, which come to light when it is lowered.
        while found := list(filter(None, map(Structured.of, ops_in(module)))):
            for op in found:
                lower_to_loops(op)
            erase_dead_ops(module)
