from dataclasses import dataclass

from xdsl.dialects.builtin import UnknownLoc
from xdsl.ir import Operation

from glow.passes.base import OperationPass


@dataclass(frozen=True)
class StripDebugInfo(OperationPass):
    """Makes every location unknown. Later errors and remarks then name no line or node.

        %0 = arith.addf %x, %x : f32 loc("model.mlir":2:3)
    becomes
        %0 = arith.addf %x, %x : f32 loc(unknown)
    """

    name = "strip-debuginfo"

    def run(self, root: Operation) -> None:
        unknown = UnknownLoc()
        for op in root.walk():
            op.location = unknown
        for block in root.walk_blocks():
            for argument in block.args:
                argument.location = unknown
