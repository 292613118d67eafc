"""The kinds of structured op that these passes work on."""

from xdsl.ir import Operation

from glow.dialects.patterns import Declined
from glow.dialects.schedule import SCHEDULE_ATTRIBUTE
from glow.dialects.structured import Structured
from glow.dialects.types import is_tensor, is_vector
from glow.passes.canonical.matching import has_plain_types


def linalg_op(op: Operation) -> Structured | None:
    return Structured.of(op) if op.dialect_name() == "linalg" else None


def rewritable_generic(op: object) -> Structured | None:
    """A `linalg.generic` that can be built again with other loops or operands. A schedule would no longer fit those."""
    if not isinstance(op, Operation) or op.name != "linalg.generic" or SCHEDULE_ATTRIBUTE in op.attributes:
        return None
    found = Structured.of(op)
    is_plain = has_plain_types(op) and not any(map(is_vector, op.operand_types))
    return found if found is not None and found.has_plain_body and is_plain else None


def require_buffers(op: Structured) -> None:
    if any(map(is_tensor, op.op.operand_types)):
        raise Declined("stays: it works on tensors, so one-shot-bufferize must come first")
