"""Checks IR, and reports the first fault in one line that names the op and its location.

Beyond each op's own verifier, it checks what xDSL lets through and compiled code would trip over: a use before its
definition, a slice out of bounds, a reshape that changes the number of elements, and an illegal schedule.
"""

import math

from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.traits import IsolatedFromAbove
from xdsl.utils.exceptions import VerifyException

from glow.dialects.attributes import get
from glow.dialects.locations import describe, located
from glow.dialects.types import element_type, rank, sizes
from glow.support.errors import GlowError, IRError

_SLICED_OPERAND = {
    "tensor.extract_slice": 0,
    "tensor.insert_slice": 1,
    "tensor.parallel_insert_slice": 1,
    "memref.subview": 0,
}
_RESHAPES = {"tensor.collapse_shape", "tensor.expand_shape", "memref.collapse_shape", "memref.expand_shape"}


def verify(op: Operation) -> None:
    _verify(op, set(op.operands))


def _verify(op: Operation, visible: set[SSAValue]) -> None:
    for position, operand in enumerate(op.operands):
        if operand not in visible:
            message = located(op, f"uses operand #{position} where it is not defined")
            where = describe(operand.owner.location) if isinstance(operand.owner, Operation) else ""
            raise IRError(f"{message}\n{where}: note: the operand is defined here" if where else message)
    if op.regions:
        inner = set() if op.has_trait(IsolatedFromAbove, value_if_unregistered=False) else visible
        for region in op.regions:
            _verify_region(region, inner)
    try:
        op.verify(verify_nested_ops=False)
        if op.name in _SLICED_OPERAND:
            _verify_slice(op)
        elif op.name in _RESHAPES:
            _verify_reshape(op)
    except GlowError as error:
        raise type(error)(located(op, f"is invalid: {error}")) from None
    except Exception as error:
        # xDSL's verifiers assert and index freely, so malformed ops fail in every way there is.
        reason = str(error).partition("\n")[0] or "it is malformed"
        raise IRError(located(op, f"is invalid: {reason}")) from None
    if "glow.schedule" in op.attributes:
        _verify_schedule(op)


def _verify_schedule(op: Operation) -> None:
    # These load the linalg dialect, which IR of other stages should not wait for.
    from glow.dialects.schedule import schedule_of
    from glow.dialects.structured import Structured

    structured = Structured.of(op)
    if structured is None:
        raise IRError(located(op, "has an illegal schedule: only a structured op can have one"))
    schedule_of(structured)


def _verify_region(region: Region, visible: set[SSAValue]) -> None:
    blocks = list(region.blocks)
    dominators = _dominators(blocks) if len(blocks) > 1 else {}
    for block in blocks:
        added = [value for other in dominators.get(block, ()) if other is not block for value in _defined(other)]
        visible.update(added, block.args)
        for op in block.ops:
            _verify(op, visible)
            visible.update(op.results)
        visible.difference_update(added, _defined(block))


def _defined(block: Block) -> list[SSAValue]:
    return [*block.args, *(result for op in block.ops for result in op.results)]


def _dominators(blocks: list[Block]) -> dict[Block, set[Block]]:
    dominators = {block: set(blocks) for block in blocks} | {blocks[0]: {blocks[0]}}
    predecessors = {block: block.predecessors() for block in blocks}
    changed = True
    while changed:
        changed = False
        for block in blocks[1:]:
            common = set(blocks).intersection(*(dominators[other] for other in predecessors[block])) | {block}
            changed |= common != dominators[block]
            dominators[block] = common
    return dominators


def _verify_slice(op: Operation) -> None:
    whole = sizes(op.operands[_SLICED_OPERAND[op.name]].type)
    offsets, lengths, steps = (get(op, f"static_{part}") for part in ("offsets", "sizes", "strides"))
    if not len(whole) == len(offsets) == len(lengths) == len(steps):
        raise VerifyException("expected an offset, a size and a stride for each dimension")
    dynamic = -(2**63)
    for axis, (size, offset, length, step) in enumerate(zip(whole, offsets, lengths, steps)):
        if size is not None and dynamic not in (offset, length, step) and length != 0:
            last = offset + (length - 1) * step
            if length < 0 or min(offset, last) < 0 or max(offset, last) >= size:
                raise VerifyException(f"the slice runs out of bounds in dimension {axis}")
    part = op.operands[0].type if op.name.endswith("insert_slice") else op.results[0].type
    expected = [None if length == dynamic else length for length in lengths if length != 1]
    if [size for size in sizes(part) if size != 1] != expected or rank(part) > len(whole):
        raise VerifyException(f"the sizes do not match {part}")


def _verify_reshape(op: Operation) -> None:
    source, result = op.operands[0].type, op.results[0].type
    narrow, wide = (result, source) if op.name.endswith("collapse_shape") else (source, result)
    groups = get(op, "reassociation")
    valid = element_type(source) == element_type(result) and len(groups) == rank(narrow)
    if valid and groups:
        valid = [axis for group in groups for axis in group] == list(range(rank(wide)))
        for size, group in zip(sizes(narrow), groups if valid else ()):
            parts = [sizes(wide)[axis] for axis in group]
            valid &= size == (None if None in parts else math.prod(parts))
    if not valid or (not groups and any(size != 1 for size in sizes(wide))):
        raise VerifyException(f"cannot reshape {source} to {result}")
