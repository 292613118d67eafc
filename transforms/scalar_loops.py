"""Replaces a structured op by one scalar loop for each of its own, in their order, and nothing cleverer."""

from xdsl.ir import Operation, SSAValue

from glow.dialects.emitter import Emitter, Values
from glow.dialects.index import Dim
from glow.dialects.shapes import loop_arguments
from glow.dialects.structured import Access, Structured
from glow.dialects.types import element_type, is_tensor
from glow.transforms.base import transformation
from glow.transforms.editing import discard, terminator_of


@transformation("structured.convert_to_loops")
def convert_to_loops(op: Structured) -> list[Operation]:
    """Gives the loops. Unlike upstream's, it takes an op on tensors too."""
    emit = Emitter.at(op.op)
    carried: Values = [output.value for output in op.outputs if is_tensor(output.value.type)]
    loops: list[Operation] = []
    point: list[Dim] = []
    for extent in op.extents:
        loop, emit, position = emit.open_for(0, extent, 1, carried)
        for outer in loops[-1:]:
            terminator_of(outer).operands = loop.results
        loops.append(loop)
        point.append(position)
        carried = loop_arguments(loop)
    arrays = carried or [output.value for output in op.outputs]
    outputs = [Access(array, output.at(point).subscripts) for array, output in zip(arrays, op.outputs)]
    yielded = op.evaluate(
        emit, point, lambda x: load(emit, x), [load(emit, x) for x in outputs] if op.reads_output else ()
    )
    results = [result for output, value in zip(outputs, yielded) for result in store(emit, output, value)]
    for innermost in loops[-1:]:
        terminator_of(innermost).operands = results
    discard(op.op, loops[0].results if loops else results)
    return loops


def load(emit: Emitter, access: Access) -> SSAValue:
    name = "tensor.extract" if is_tensor(access.value.type) else "memref.load"
    return emit.value(name, [access.value, *emit.indices(access.subscripts)], element_type(access.value.type))


def store(emit: Emitter, access: Access, value: SSAValue) -> Values:
    """Gives the new tensor, if the array is one."""
    operands = [value, access.value, *emit.indices(access.subscripts)]
    if is_tensor(access.value.type):
        return emit.op("tensor.insert", operands, [access.value.type]).results
    return emit.op("memref.store", operands).results
