"""Orders of a block's ops that follow from its dataflow alone.

A pass that must choose among ops asks these, and not which comes first in the block, since that has no meaning.
"""

from xdsl.ir import Block, Operation, OpResult

from glow.dialects.rewriting import is_pure
from glow.dialects.types import is_tensor

__all__ = ["depth_first"]


def depth_first(block: Block) -> list[Operation]:
    """The ops with effects stay in order, and before each come the ops that it needs, operand by operand.

    Ops that nothing in the block needs come last, after the terminator.

    >>> [op.name for op in depth_first(function.body.block)][-3:]
    ['linalg.matmul', 'linalg.abs', 'func.return']
    """
    return list(_producers_by_op(block))


def by_depth(block: Block) -> list[Operation]:
    """Sorted by the length of the longest chain of ops that leads to each, and then as in `depth_first`."""
    depths: dict[Operation, int] = {}
    for op, producers in _producers_by_op(block).items():
        deepest = max((depths[producer] for producer in producers), default=0)
        # A constant is no deeper than an argument.
        depths[op] = deepest + 1 if op.operands else deepest
    return sorted(depths, key=depths.__getitem__)


def _producers_by_op(block: Block) -> dict[Operation, list[Operation]]:
    """In the order of `depth_first`."""
    producers = {op: _producers(op, block) for op in block.ops}
    placed: dict[Operation, list[Operation]] = {}
    roots = [op for op in block.ops if op is block.last_op or not (is_pure(op) or _gives_tensors(op))]
    # A deep network would overflow the stack of a recursive walk.
    pending = [*reversed(block.ops), *reversed(roots)]
    while pending:
        missing = [producer for producer in producers[pending[-1]] if producer not in placed]
        if missing:
            pending += reversed(missing)
        else:
            op = pending.pop()
            placed.setdefault(op, producers[op])
    return placed


def _gives_tensors(op: Operation) -> bool:
    """Such a call, as of a kernel, has its place from the ops that use its results."""
    return op.name == "func.call" and bool(op.results) and all(map(is_tensor, op.result_types))


def _producers(op: Operation, block: Block) -> list[Operation]:
    """The ops of the block whose results it uses, also in its regions."""
    found = [value.op for value in op.operands if isinstance(value, OpResult) and value.op.parent is block]
    for region in op.regions:
        for body in region.blocks:
            for inner in body.ops:
                found += _producers(inner, block)
    return found
