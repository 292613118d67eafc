"""Checks IR, and reports the first fault in one line that names the op and its location.

Beyond each op's own verifier, it checks what xDSL lets through and compiled code would trip over: a use before its
definition, an illegal schedule, and all that is in `glow.dialects.checks`, such as a slice out of bounds.
"""

from collections.abc import Hashable

from xdsl.dialects.builtin import DenseResourceAttr
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.traits import IsolatedFromAbove, NoTerminator

from glow.dialects.attributes import PLAIN_TYPES
from glow.dialects.checks import checks_of
from glow.dialects.locations import describe, located
from glow.dialects.tracing import remembering_traces
from glow.support.errors import GlowError, IRError

__all__ = ["verify"]

_SIMPLE = ("arith.", "math.", "llvm.", "vector.broadcast", "vector.load", "vector.shuffle", "memref.load")
_NOT_SIMPLE = ("llvm.call", "llvm.mlir.addressof")
"""These name a symbol."""


@remembering_traces()
def verify(op: Operation, accepted: set[Hashable] | None = None) -> None:
    """Checks an op and all that is inside it, and raises an `IRError` at the first fault.

    Simple ops that are alike are checked once. A set in `accepted` remembers them from one call to the next.

    >>> store.operands[0] = matmul.results[0]
    >>> verify(module)
    Traceback (most recent call last):
    glow.support.errors.IRError: in.mlir:8:5: 'memref.store' uses operand #0 where it is not defined
    in.mlir:10:3: note: the operand is defined here
    """
    _verify(op, set(op.operands), set() if accepted is None else accepted)


def _signature(op: Operation) -> Hashable | None:
    """All that the op's validity depends on, or None if that is more than its types and attributes."""
    if op.regions or op.next_op is None or not op.results or not op.name.startswith(_SIMPLE) or op.name in _NOT_SIMPLE:
        return None
    if any(type(value) is DenseResourceAttr for value in op.properties.values()):
        # Remembering it would keep its weights in memory.
        return None
    return type(op), op.operand_types, op.result_types, *op.properties.items(), None, *op.attributes.items()


def _verify(op: Operation, visible: set[SSAValue], accepted: set[Hashable]) -> None:
    for position, operand in enumerate(op.operands):
        if operand not in visible:
            message = located(op, f"uses operand #{position} where it is not defined")
            where = describe(operand.owner.location) if isinstance(operand.owner, Operation) else ""
            raise IRError(f"{message}\n{where}: note: the operand is defined here" if where else message)
    _require_attributes(op)
    if (signature := _signature(op)) in accepted:
        return
    if op.regions:
        inner = set() if op.has_trait(IsolatedFromAbove, value_if_unregistered=False) else visible
        for region in op.regions:
            if any(block.first_op is None for block in region.blocks) and not op.has_trait(NoTerminator):
                raise IRError(located(op, "is invalid: it has a block without a terminator"))
            _verify_region(region, inner, accepted)
    try:
        op.verify(verify_nested_ops=False)
        for check in checks_of(op.name):
            check(op)
    except GlowError as error:
        raise type(error)(located(op, f"is invalid: {error}")) from None
    except Exception as error:
        # xDSL's verifiers assert and index freely, so malformed ops fail in every way there is.
        reason = str(error).partition("\n")[0] or "it is malformed"
        raise IRError(located(op, f"is invalid: {reason}")) from None
    if "glow.schedule" in op.attributes:
        _verify_schedule(op)
    if signature is not None:
        accepted.add(signature)


def _require_attributes(op: Operation) -> None:
    """A pass may have stored anything in an op."""
    for name, value in (*op.properties.items(), *op.attributes.items()):
        if type(value) in PLAIN_TYPES:
            raise IRError(located(op, f"has the plain value {value!r} as its '{name}'; store to_attribute({value!r})"))
    for result in op.results:
        if type(result.type) in PLAIN_TYPES:
            raise IRError(located(op, f"has {result.type!r} as a result type, which is not a type such as F32"))


def _verify_schedule(op: Operation) -> None:
    # These load the linalg dialect, which IR of other stages should not wait for.
    from glow.dialects.schedule import schedule_of
    from glow.dialects.structured import Structured

    structured = Structured.of(op)
    if structured is None:
        raise IRError(located(op, "has an illegal schedule: only a structured op can have one"))
    schedule_of(structured)


def _verify_region(region: Region, visible: set[SSAValue], accepted: set[Hashable]) -> None:
    blocks = list(region.blocks)
    dominators = _dominators(blocks) if len(blocks) > 1 else {}
    for block in blocks:
        added = [value for other in dominators.get(block, ()) if other is not block for value in _defined(other)]
        visible.update(added, block.args)
        for op in block.ops:
            _verify(op, visible, accepted)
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
