"""Reads a vector of indices as a formula in the position of the lane."""

from collections.abc import Sequence

from xdsl.ir import OpResult, SSAValue

from glow.dialects.index import Dim
from glow.dialects.shapes import INDEX_ARITHMETIC, MAX_DEPTH, dim_of
from glow.dialects.types import INDEX, element_type, is_vector, static_sizes


def lane_formula(value: SSAValue, lane: Sequence[Dim], depth: int = MAX_DEPTH) -> Dim | None:
    """Its element at that position, unless that takes more than steps, broadcasts and arithmetic to find."""
    if element_type(value.type) != INDEX:
        return None
    if not is_vector(value.type):
        return dim_of(value)
    if not isinstance(value, OpResult) or depth == 0:
        return None
    op = value.op
    if op.name == "vector.step":
        return lane[0]
    if op.name in INDEX_ARITHMETIC:
        a, b = (lane_formula(operand, lane, depth - 1) for operand in op.operands)
        return None if a is None or b is None else INDEX_ARITHMETIC[op.name](a, b)
    if op.name not in ("vector.broadcast", "vector.shape_cast"):
        return None
    shape, source = static_sizes(value.type), static_sizes(op.operands[0].type)
    if op.name == "vector.broadcast":
        moving = [position for position, size in zip(lane[len(lane) - len(source) :], source) if size != 1]
    elif [size for size in shape if size != 1] == [size for size in source if size != 1]:
        moving = [position for position, size in zip(lane, shape) if size != 1]
    else:
        return None
    positions = iter(moving)
    return lane_formula(op.operands[0], [0 if size == 1 else next(positions) for size in source], depth - 1)
