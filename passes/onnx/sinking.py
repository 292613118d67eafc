"""Moves the users of an If into both of its branches.

Ranks are static, so branches must agree on them. Where they do not, as in what PyTorch exports for `squeeze`, the ops
that follow are compiled once for each rank, up to a point at which the ranks agree again.
"""

from xdsl.ir import Operation, SSAValue

from glow.dialects.emitter import Emitter
from glow.dialects.onnx.ops import OnnxOp
from glow.dialects.rewriting import ancestor_in, free_values, replace

MAX_BRANCH_OPS = 4000
"""An If stops growing at this size, since Ifs inside Ifs would otherwise grow exponentially."""


def sink_users(branching: Operation) -> bool:
    """Takes in about as many ops as the If has, so that few rounds are needed. Gives whether there were any."""
    size = sum(1 for _ in branching.walk())
    users = _first_users(branching, max(size // 4, 1)) if size < MAX_BRANCH_OPS else []
    if not users:
        return False
    block, moved = branching.parent, {branching, *users}
    assert block is not None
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
    new = Emitter(block, branching.location, users[-1]).op(
        branching.name, branching.operands, [x.type for x in needed], *bodies
    )
    for old, result in zip(needed, new.results):
        old.replace_uses_with_if(result, lambda use: ancestor_in(block, use.operation) not in moved)
    for op in (*reversed(users), branching):
        replace(op)
    return True


def _first_users(branching: Operation, count: int) -> list[Operation]:
    """The first ops that depend on it, directly or not."""
    dependent: set[SSAValue] = set(branching.results)
    users: list[Operation] = []
    op = branching.next_op
    while op is not None and len(users) < count:
        if not dependent.isdisjoint(free_values([op])):
            if not isinstance(op, OnnxOp):
                break
            users.append(op)
            dependent.update(op.results)
        op = op.next_op
    return users
