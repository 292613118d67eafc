"""Folds of the linalg dialect."""

from xdsl.ir import Operation

from glow.dialects import shaped
from glow.dialects.attributes import get, int_array
from glow.dialects.emitter import Emitter
from glow.dialects.patterns import CHANGED_IN_PLACE, Outcome, pattern
from glow.dialects.rewriting import replace
from glow.dialects.shapes import producer
from glow.dialects.structured import Structured
from glow.dialects.types import is_tensor
from glow.passes.canonical.matching import before_cast, checked, has_plain_types, is_valid
from glow.transforms.editing import with_operands


def _plain(op: Operation) -> Structured | None:
    return Structured.of(op) if op.dialect_name() == "linalg" and has_plain_types(op) else None


@pattern(_plain)
def skip_identity(op: Structured) -> Outcome:
    """A `linalg.copy` of a tensor stays, since its author wants the data in that destination."""
    if not op.is_elementwise or op.body.first_op is not op.body.last_op:
        return None
    source = dict(zip(op.body.args, op.inputs)).get(op.yielded[0])  # type: ignore[call-overload]
    if source is None or source.subscripts != op.output.subscripts:
        return None
    if not op.op.results:
        return [] if source == op.output else None
    if op.op.name == "linalg.copy" or not is_tensor(source.value.type):
        return None
    return checked(shaped.cast(Emitter.at(op.op), source.value, op.output.value.type))


@pattern(_plain)
def work_before_casts(op: Structured) -> Outcome:
    operands = [before_cast(operand) for operand in op.op.operands]
    if operands == list(op.op.operands):
        return None
    emit = Emitter.at(op.op)
    new = with_operands(emit, op, operands)
    if is_valid(new):
        return [shaped.cast(emit, result, old.type) for result, old in zip(new.results, op.op.results)]
    replace(new)
    return None


@pattern("linalg.transpose")
def join_transposes(op: Operation) -> Outcome:
    inner = producer(op.operands[0], "linalg.transpose")
    if inner is None:
        return None
    first = get(inner, "permutation")
    stored = op.properties if "permutation" in op.properties else op.attributes
    stored["permutation"] = int_array(first[axis] for axis in get(op, "permutation"))
    op.operands[0] = inner.operands[0]
    return CHANGED_IN_PLACE


@pattern("linalg.index")
def count_single_step(op: Operation) -> Outcome:
    parent = Structured.of(op.parent_op())
    return Emitter.at(op).index(0) if parent is not None and parent.extents[get(op, "dim")] == 1 else None


PATTERNS = (skip_identity, work_before_casts, join_transposes, count_single_step)
