"""Folds of the bufferization dialect."""

from xdsl.ir import Operation

from glow.dialects.emitter import Emitter
from glow.dialects.patterns import Outcome, pattern
from glow.dialects.shapes import producer
from glow.dialects.types import INDEX

_CONVERSIONS = ("bufferization.to_tensor", "bufferization.to_buffer")


@pattern(*_CONVERSIONS, "bufferization.alloc_tensor")
def erase_unused(op: Operation) -> Outcome:
    return None if op.results[0].first_use else []


@pattern("bufferization.to_tensor")
def cancel_to_buffer(op: Operation) -> Outcome:
    """Only if nothing can have written to the buffer in between."""
    inner = producer(op.operands[0], "bufferization.to_buffer")
    if inner is None or inner.operands[0].type != op.results[0].type:
        return None
    return inner.operands[0] if "read_only" in inner.properties or op.operands[0].has_one_use() else None


@pattern("bufferization.to_buffer")
def cancel_to_tensor(op: Operation) -> Outcome:
    """Only if the tensor has no other user, which would see what is written to the buffer."""
    inner = producer(op.operands[0], "bufferization.to_tensor")
    if inner is None or inner.operands[0].type != op.results[0].type:
        return None
    return inner.operands[0] if "read_only" in op.properties or op.operands[0].has_one_use() else None


@pattern("tensor.dim", "memref.dim")
def measure_before_conversion(op: Operation) -> Outcome:
    inner = producer(op.operands[0], *_CONVERSIONS)
    if inner is None:
        return None
    name = "memref.dim" if op.name == "tensor.dim" else "tensor.dim"
    return Emitter.at(op).value(name, [inner.operands[0], op.operands[1]], INDEX)


PATTERNS = (erase_unused, cancel_to_buffer, cancel_to_tensor, measure_before_conversion)
