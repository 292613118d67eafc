"""Moves the users of an If into both of its branches.

Ranks are static, so branches must agree on them. Where they do not, as in what PyTorch exports for `squeeze`, the ops
that follow are compiled once for each rank, up to a point at which the ranks agree again.
"""

from xdsl.ir import Block, Operation, SSAValue

from glow.analysis.order import depth_first
from glow.dialects.emitter import Emitter
from glow.dialects.onnx.ops import OnnxOp
from glow.dialects.rewriting import ancestor_in, free_values, replace

MAX_BRANCH_OPS = 4000
"""An If stops growing at this size, since Ifs inside Ifs would otherwise grow exponentially."""
OPS_PER_USER = 4
"""In one round, an If takes in one user for this many ops of its own. Each user goes into both branches."""


def sink_users(branching: Operation) -> bool:
    """Takes in more users the larger the If is, so that few rounds are needed. Gives whether there were any."""
    size = sum(1 for _ in branching.walk())
    if size >= MAX_BRANCH_OPS:
        return False
    block = branching.parent
    assert block is not None
    users = _first_users(branching, _sorted_after(branching, block), max(size // OPS_PER_USER, 1))
    if not users:
        return False
    moved = {branching, *users}
    results = [result for op in (branching, *users) for result in op.results]
    needed = [x for x in results if any(ancestor_in(block, use.operation) not in moved for use in x.uses)]
    bodies = [region.detach_block(region.block) for region in branching.regions]
    for body in bodies:
        terminator = body.last_op
        assert terminator is not None
        values: dict[SSAValue, SSAValue] = dict(zip(branching.results, terminator.operands))
        for op in users:
            body.insert_op_before(op.clone(values), terminator)
        terminator.operands = [values[value] for value in needed]
    emit = Emitter(block, branching.location, before=users[-1])
    new = emit.op(branching.name, branching.operands, [value.type for value in needed], *bodies)
    for old, result in zip(needed, new.results):
        old.replace_uses_with_if(result, lambda use: ancestor_in(block, use.operation) not in moved)
    for op in (*reversed(users), branching):
        replace(op)
    return True


def _sorted_after(branching: Operation, block: Block) -> list[Operation]:
    """Sorts the ops after it, so that which of its users come first follows from the dataflow alone."""
    ops = list(block.ops)
    later = set(ops[ops.index(branching) + 1 : -1])
    following = [op for op in depth_first(block) if op in later]
    for op in following:
        op.detach()
    block.insert_ops_before(following, ops[-1])
    return following


def _first_users(branching: Operation, following: list[Operation], count: int) -> list[Operation]:
    """The first ops that depend on it, directly or not."""
    dependent: set[SSAValue] = set(branching.results)
    users: list[Operation] = []
    for op in following:
        if dependent.isdisjoint(free_values([op])):
            continue
        if not isinstance(op, OnnxOp) or len(users) == count:
            break
        users.append(op)
        dependent.update(op.results)
    return users
