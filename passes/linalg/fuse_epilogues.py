from dataclasses import dataclass

from xdsl.dialects.builtin import StringAttr
from xdsl.dialects.func import FuncOp

from glow.dialects.emitter import Emitter
from glow.dialects.remarks import remark
from glow.dialects.rewriting import erase_dead_ops, ops_in, users
from glow.dialects.schedule import FUSED_ATTRIBUTE
from glow.dialects.structured import Structured
from glow.passes.base import FunctionPass
from glow.transforms.rebuilding import can_be_epilogue, rewritable, rewritable_producer


@dataclass(frozen=True)
class FuseEpilogues(FunctionPass):
    """Marks the ops before and after a reduction that are to run inside its tiles, while the sums are in registers.

    The init is the fill or broadcast that the reduction starts from. The epilogue is its only user, if that is
    elementwise, reads each element once and keeps the last axis. The three end up next to each other. With
    `inits-only`, no epilogue is marked.

        %0 = linalg.fill ...
        %1 = linalg.generic ...matmul... outs(%0)
        %2 = linalg.generic ...relu... ins(%1)
    becomes
        %0 = linalg.fill {glow.fused = "init"} ...
        %1 = linalg.generic ...matmul... outs(%0)
        %2 = linalg.generic ...relu... ins(%1) attrs = {glow.fused = "epilogue"}
    """

    name = "fuse-epilogues"

    inits_only: bool = False

    def run(self, function: FuncOp) -> None:
        # Backwards, so that an op that follows two reductions joins the later one.
        for root in map(rewritable, reversed(ops_in(function))):
            if root is not None and root.reads_output:
                if not self.inits_only:
                    _mark_epilogue(root)
                _mark_init(root)
        erase_dead_ops(function)


def _mark_init(root: Structured) -> None:
    init = rewritable_producer(root.output.value)
    if init is not None and init.only_moves_data:
        # It costs nothing, so the reduction gets a copy of its own.
        copy = Emitter.at(root.op).insert(init.op.clone())
        copy.attributes[FUSED_ATTRIBUTE] = StringAttr("init")
        root.op.operands[len(root.inputs)] = copy.results[0]


def _mark_epilogue(root: Structured) -> None:
    result = root.op.results[0]
    following = users(result)
    if len(following) > 1:
        return remark(root.op, "no epilogue is fused: its result has more than one user")
    user = rewritable(following[0]) if following else None
    if user is None or not user.is_elementwise or user.op.parent is not root.op.parent:
        return
    reads = {access for access in user.inputs if access.value is result}
    if len(reads) != 1 or not can_be_epilogue(user, *reads):
        return remark(root.op, "no epilogue is fused: its user broadcasts it, reads part of it or moves its last axis")
    user.op.attributes[FUSED_ATTRIBUTE] = StringAttr("epilogue")
    root.op.detach()
    Emitter.at(user.op).insert(root.op)
