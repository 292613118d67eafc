from dataclasses import dataclass

from xdsl.ir import Operation

from glow.dialects.remarks import remark
from glow.dialects.shapes import is_unsigned
from glow.passes.base import OperationPass
from glow.transforms.base import Refused, require
from glow.transforms.peeling import peel


@dataclass(frozen=True)
class ScfForLoopPeeling(OperationPass):
    """Splits the last, partial step off each `scf.for`, or with `peel-front` the first step.

    A loop stays if its step divides its length, or is not a constant. With `skip-partial`, so do the loops inside a
    step that was split off.

        scf.for %i = %c0 to %c100 step %c32 { ...a tile of min(32, 100 - %i)... }
    becomes
        scf.for %i = %c0 to %c96 step %c32 { ...a tile of 32... }
        scf.for %i = %c96 to %c100 step %c32 { ...a tile of 4... }
    """

    name = "scf-for-loop-peeling"

    peel_front: bool = False
    skip_partial: bool = True

    def run(self, root: Operation) -> None:
        for op in [op for region in root.regions for block in region.blocks for op in block.ops]:
            for part in self._peeled(op) if op.name == "scf.for" else [op]:
                self.run(part)

    def _peeled(self, loop: Operation) -> list[Operation]:
        """Gives the loops in which to go on."""
        try:
            require(not is_unsigned(loop), "it compares its bounds as unsigned")
            first, second = peel(loop, self.peel_front)
        except Refused as reason:
            remark(loop, f"is not peeled: {reason}")
            return [loop]
        if second is None:
            return [first]
        if self.skip_partial:
            return [second if self.peel_front else first]
        return [first, second]
