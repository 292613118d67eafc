from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from glow.dialects.module import functions, machine_of
from glow.lowering.vector_tiles.blocks import has_tiles, lower_tiles


@dataclass(frozen=True)
class LowerVectorTiles(ModulePass):
    """Unrolls the ops on a tile into ops on its rows, and picks the loads and the instructions for those.

    A transfer or a gather becomes a scalar load, a vector load or a gather, by how its addresses move with the lanes.
    Rows past the end of a masked tile read the last row again, and are not stored. A contraction becomes multiply-adds,
    or the machine's dot products. A function without such ops stays as it is.

        %a = vector.transfer_read %x[%i, %k] ... : vector<6x1xf32>
        %b = vector.transfer_read %w[%k, %j] ... : vector<1x64xf32>
        %0 = vector.contract ... %a, %b, %sums
    becomes
        %b = vector.load %w[%k, %j] : ..., vector<64xf32>
        6 x (memref.load %x; vector.broadcast; arith.mulf; arith.addf)
    """

    name = "lower-vector-tiles"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in functions(op):
            if has_tiles(function):
                lower_tiles(function, machine_of(op))
