from dataclasses import dataclass

from xdsl.dialects.func import FuncOp

from glow.analysis.nests import Nest, can_be_epilogue, nests_among
from glow.analysis.order import depth_first
from glow.dialects.module import is_kernel
from glow.dialects.remarks import remark
from glow.dialects.rewriting import users
from glow.dialects.structured import Structured
from glow.dialects.tracing import remembering_traces
from glow.passes.base import FunctionPass
from glow.passes.linalg.outlining import Outliner, blocks_outside_kernels, separate_inits


@dataclass(frozen=True)
class FuseEpilogues(FunctionPass):
    """Makes one kernel of a reduction and the ops that are to run inside its tiles, while the sums are in registers.

    The init is the elementwise op that the reduction starts from. The epilogue is its only user, if that is
    elementwise, reads each element once and keeps the last axis. With `inits-only`, no epilogue joins it.

        %0 = linalg.fill ...
        %1 = linalg.generic ...matmul... outs(%0)
        %2 = linalg.generic ...relu... ins(%1)
    becomes
        %2 = func.call @dense(%x, %w)
        ...
        func.func private @dense(%x, %w) attributes {glow.kernel} { ...the three ops... }
    """

    name = "fuse-epilogues"

    inits_only: bool = False

    @remembering_traces()
    def run(self, function: FuncOp) -> None:
        if is_kernel(function):
            return
        separate_inits(function)
        outliner = Outliner(function)
        for block in blocks_outside_kernels(function):
            for nest in nests_among(depth_first(block)):
                if self.inits_only:
                    nest = Nest(nest.root, nest.init)
                elif nest.epilogue is None and nest.root.reads_output and nest.root.op.results:
                    _explain(nest.root)
                if len(nest.ops) > 1:
                    outliner.outline(nest.ops, nest.last.op)


def _explain(root: Structured) -> None:
    result = root.op.results[0]
    following = users(result)
    user = Structured.of(following[0]) if following else None
    if len(following) > 1:
        remark(root.op, "no epilogue is fused: its result has more than one user")
    elif user is not None and user.is_elementwise:
        reads = [access for access in user.inputs if access.value is result]
        if len(reads) > 1 or not all(can_be_epilogue(user, read) for read in reads):
            remark(root.op, "no epilogue is fused: its user broadcasts it, reads part of it or moves its last axis")
