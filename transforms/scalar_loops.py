"""Replaces a structured op by one scalar loop for each of its own, in their order, and nothing cleverer."""

from functools import partial

from xdsl.ir import Operation, SSAValue

from glow.dialects.emitter import Emitter, Values
from glow.dialects.structured import Access, Structured
from glow.dialects.types import element_type, is_tensor
from glow.transforms.base import transformation
from glow.transforms.editing import LoopNest, discard

__all__ = ["convert_to_loops"]


@transformation("structured.convert_to_loops")
def convert_to_loops(op: Structured) -> list[Operation]:
    """Gives the loops. Unlike upstream's, it takes an op on tensors too.

    >>> [loop_ranges(each) for each in convert_to_loops(Structured.of(absolute))]
    [[(0, 4, 1)], [(0, 16, 1)]]
    """
    tensors = [output.value for output in op.outputs if is_tensor(output.value.type)]
    nest = LoopNest.open(Emitter.at(op.op), [(extent, 1) for extent in op.extents], tensors)
    emit, point = nest.emit, nest.counters
    arrays = nest.carried or [output.value for output in op.outputs]
    outputs = [Access(array, output.at(point).subscripts) for array, output in zip(arrays, op.outputs)]
    accumulators = [load(emit, output) for output in outputs] if op.reads_output else []
    yielded = op.evaluate(emit, point, partial(load, emit), accumulators)
    results = [result for output, value in zip(outputs, yielded) for result in store(emit, output, value)]
    discard(op.op, nest.close(results))
    return nest.loops


def load(emit: Emitter, access: Access) -> SSAValue:
    name = "tensor.extract" if is_tensor(access.value.type) else "memref.load"
    return emit.value(name, [access.value, *emit.indices(access.subscripts)], element_type(access.value.type))


def store(emit: Emitter, access: Access, value: SSAValue) -> Values:
    """Gives the new tensor, if the array is one."""
    operands = [value, access.value, *emit.indices(access.subscripts)]
    if is_tensor(access.value.type):
        return emit.op("tensor.insert", operands, [access.value.type]).results
    return emit.op("memref.store", operands).results
