"""Lets a host stop a run: a loop that may be long calls `glow_checkpoint`, and returns if the context has an error."""

import math

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from glow.dialects.module import INTERRUPTIBLE_ATTRIBUTE, is_kernel
from glow.dialects.shapes import constant_int

LOOPS = ("scf.for", "scf.while", "scf.parallel")
UNBOUNDED = ("func.call", "memref.alloc", "memref.copy", "scf.parallel")
"""Ops that may take any time."""
SHORT_LOOP_OPS = 2**24
"""A loop that runs at most this many ops in all ends within a few hundredths of a second."""
LIGHT_BODY_OPS = 2**12
"""A call in every iteration would slow a body of fewer ops."""
LIGHT_PERIOD = 2**10
"""So a light loop makes one in this many iterations. It is a power of two."""


def checkpoints_of(function: FuncOp) -> dict[Operation, int]:
    """The loops and branches that get one, each with its period: the host is called once in that many passes."""
    if is_kernel(function):
        return {}
    found = {}
    for op in function.walk():
        if _may_be_long(op):
            is_light = _body_ops(op) <= LIGHT_BODY_OPS
            found[op] = LIGHT_PERIOD if is_light else 1
        elif _jumps_back(op):
            is_light = not any(inner.name in (*UNBOUNDED, *LOOPS) for inner in function.walk())
            found[op] = LIGHT_PERIOD if is_light else 1
    return found


def _may_be_long(op: Operation) -> bool:
    """Of a nest of loops over the elements of a tensor, only the outermost gets a checkpoint."""
    if op.name != "scf.for":
        return op.name == "scf.while"
    is_candidate = INTERRUPTIBLE_ATTRIBUTE in op.attributes or not _is_in_nest(op)
    return is_candidate and _ops_run(op) > SHORT_LOOP_OPS


def _is_in_nest(op: Operation) -> bool:
    parent = op.parent_op()
    if parent is None:
        return False
    is_nest = parent.name in ("scf.for", "scf.parallel") and INTERRUPTIBLE_ATTRIBUTE not in parent.attributes
    return is_nest or _is_in_nest(parent)


def _jumps_back(op: Operation) -> bool:
    """Every cycle of blocks has a branch to a block that is not later than its own."""
    if not op.successors:
        return False
    assert op.parent is not None and op.parent.parent is not None
    position = op.parent.parent.get_block_index
    return any(position(successor) <= position(op.parent) for successor in op.successors)


def _trips(loop: Operation) -> float:
    start, stop, step = map(constant_int, loop.operands[:3])
    if start is None or stop is None or not step:
        return math.inf
    return max((stop - start) / step, 1)


def _body_ops(op: Operation) -> float:
    return sum(_ops_run(inner) for region in op.regions for block in region.blocks for inner in block.ops)


def _ops_run(op: Operation) -> float:
    """An `scf.while` counts as one pass, since it has a checkpoint of its own."""
    if op.name in UNBOUNDED:
        return math.inf
    if op.name == "scf.for":
        return _trips(op) * _body_ops(op)
    return 1 + _body_ops(op)
