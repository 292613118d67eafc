"""Folds of the cf dialect, and the removal of blocks that cannot be reached."""

from xdsl.ir import Block, Operation, Region

from glow.dialects.attributes import get
from glow.dialects.branches import Edge, edges_of, fork, jump, splice
from glow.dialects.emitter import Emitter
from glow.dialects.patterns import Outcome, pattern
from glow.dialects.shapes import constant_int


@pattern("cf.assert")
def drop_true_assertion(op: Operation) -> Outcome:
    return [] if constant_int(op.operands[0]) else None


def taken_edge(op: Operation, flag: int) -> Edge:
    """Of a `cf.cond_br` or a `cf.switch`."""
    first, *others = edges_of(op)
    if op.name == "cf.cond_br":
        return first if flag else others[0]
    cases = get(op, "case_values").get_values() if others else ()
    return next((edge for case, edge in zip(cases, others) if case == flag), first)


@pattern("cf.cond_br", "cf.switch")
def take_known_edge(op: Operation) -> Outcome:
    flag = constant_int(op.operands[0])
    if flag is None and len(set(edges_of(op))) > 1:
        return None
    jump(Emitter.at(op), taken_edge(op, flag or 0))
    return []


@pattern("cf.br")
def join_blocks(op: Operation) -> Outcome:
    (target,) = op.successors
    if target is op.parent or not target.has_one_use() or target.parent is None or target.last_op is None:
        return None
    terminator = target.last_op
    splice(target, op.operands, op)
    terminator.detach()
    Emitter.at(op).insert(terminator)
    op.successors = []
    target.parent.erase_block(target)
    return []


@pattern("cf.br", "cf.cond_br")
def skip_empty_blocks(op: Operation) -> Outcome:
    old = edges_of(op)
    new = list(map(_past_empty_block, old))
    if new == old:
        return None
    if op.name == "cf.br":
        jump(Emitter.at(op), new[0])
    else:
        fork(Emitter.at(op), op.operands[0], *new)
    return []


def _is_empty(block: Block) -> bool:
    return block.first_op is not None and block.first_op.name == "cf.br"


def _past_empty_block(edge: Edge) -> Edge:
    """A chain of empty blocks is shortened from its end, since it may be an endless loop."""
    branch = edge.target.first_op
    if branch is None or not _is_empty(edge.target) or _is_empty(branch.successors[0]):
        return edge
    if any(use.operation is not branch for argument in edge.target.args for use in argument.uses):
        return edge
    given = dict(zip(edge.target.args, edge.values))
    return Edge(branch.successors[0], tuple(given.get(value, value) for value in branch.operands))  # type: ignore[call-overload]


def erase_unreachable_blocks(region: Region) -> None:
    reached, waiting = set(), list(region.blocks)[:1]
    while waiting:
        block = waiting.pop()
        if block not in reached:
            reached.add(block)
            waiting += block.last_op.successors if block.last_op else ()
    unreached = [block for block in region.blocks if block not in reached]
    for op in [op for block in unreached for op in block.walk()]:
        op.operands, op.successors = [], []
    for block in unreached:
        region.erase_block(block)


PATTERNS = (drop_true_assertion, take_known_edge, join_blocks, skip_empty_blocks)
