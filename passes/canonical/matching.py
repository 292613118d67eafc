"""What the patterns on arrays share."""

from collections.abc import Callable
from typing import Any

from xdsl.dialects.builtin import MemRefType, NoneAttr, StridedLayoutAttr, TensorType, VectorType
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.utils.exceptions import VerifyException

from glow.dialects.patterns import CHANGED_IN_PLACE, Outcome, Pattern, pattern
from glow.dialects.shapes import producer
from glow.dialects.types import compatible, element_type, sizes
from glow.dialects.verifier import verify
from glow.support.errors import IRError


def is_plain(type: Attribute) -> bool:
    """Whether its shape, its scalar elements and its strides are all there is to it, so that it can be built again."""
    if isinstance(type, VectorType):
        return type.get_num_scalable_dims() == 0
    if isinstance(type, TensorType):
        return isinstance(type.encoding, NoneAttr) and not isinstance(type.element_type, VectorType)
    if isinstance(type, MemRefType):
        is_strided = isinstance(type.layout, NoneAttr | StridedLayoutAttr)
        return is_strided and isinstance(type.memory_space, NoneAttr) and not isinstance(type.element_type, VectorType)
    return element_type(type) is type


def has_plain_types(op: Operation) -> bool:
    return all(map(is_plain, (*op.operand_types, *op.result_types)))


def plain_pattern(*names: str) -> Callable[[Callable[[Any], Outcome]], Pattern]:
    """As `pattern`, for those of the ops whose types are all plain."""
    return pattern(lambda op: op if op.name in names and has_plain_types(op) else None)


def plain_producer(value: SSAValue, *names: str) -> Operation | None:
    op = producer(value, *names)
    return op if op is not None and has_plain_types(op) else None


def is_valid(op: Operation) -> bool:
    """Sizes that become static can show a fault in code that never runs, and that must stay valid."""
    try:
        if op.regions:
            op.verify(verify_nested_ops=False)
        else:
            verify(op)
    except (IRError, VerifyException):
        return False
    return True


def checked(value: SSAValue) -> SSAValue | None:
    """None if the op that has just been emitted for it is not valid."""
    return value if not isinstance(value.owner, Operation) or is_valid(value.owner) else None


def before_cast(value: SSAValue) -> SSAValue:
    """The source of a cast that only forgets sizes, or else the value itself."""
    cast = plain_producer(value, "tensor.cast", "memref.cast")
    if cast is None or not compatible(cast.operands[0].type, value.type):
        return value
    pairs = zip(sizes(cast.operands[0].type), sizes(value.type))
    return cast.operands[0] if all(before is not None or after is None for before, after in pairs) else value


def skip_casts(op: Operation, positions: range) -> Outcome:
    """Makes these operands the sources of their casts."""
    old = list(op.operands)
    new = [before_cast(operand) if position in positions else operand for position, operand in enumerate(old)]
    if new == old:
        return None
    op.operands = new
    if is_valid(op):
        return CHANGED_IN_PLACE
    op.operands = old
    return None
