"""A nest is an op with its init and its epilogue. Here is what one thread does before and after the op's own loops."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Block, SSAValue

from glow.dialects.emitter import Emitter, Values
from glow.dialects.index import Dim, as_loop
from glow.dialects.rewriting import free_values
from glow.dialects.structured import Access, Structured
from glow.dialects.types import is_memref, is_tensor
from glow.lowering.to_gpu.kernel import Kernel
from glow.lowering.to_gpu.oldnest import FUSED_ATTRIBUTE, Nest

Store = tuple[Access, SSAValue]


def nests_in(block: Block) -> list[Nest]:
    """In order, for a block of ops on memrefs."""
    ops = list(filter(None, map(Structured.of, block.ops)))
    for copy, op in pairwise(ops):
        # Bufferization makes these for a reduction that starts from a tensor.
        if copy.op.name == "memref.copy" and op.reads_output and op.outputs[0].value is copy.output.value:
            copy.op.attributes[FUSED_ATTRIBUTE] = StringAttr("init")
    fused = {op.op: Nest.around(op) for op in ops if op.is_regular and not op.is_elementwise}
    taken = {op for nest in fused.values() for op in nest.ops}
    return [fused.get(op.op) or Nest(op, None, None) for op in ops if op.op in fused or op.op not in taken]


def start(kernel: Kernel, emit: Emitter, nest: Nest, point: Sequence[Dim]) -> Values:
    """What the root's outputs hold before it runs. Nothing, if it does not care."""
    root, read = nest.root, partial(kernel.load, emit)
    if nest.init is not None:
        return nest.init.evaluate(emit, nest.init.point_writing(root.output.at(point).subscripts), read)
    return [read(output.at(point)) for output in root.outputs] if root.reads_output or root.reduction_loops else ()


def finish(kernel: Kernel, emit: Emitter, nest: Nest, point: Sequence[Dim], results: Values) -> list[Store]:
    """Runs the epilogue. The stores are left to the caller, so that neighbouring ones can follow each other."""
    stores = [(output.at(point), value) for output, value in zip(nest.root.outputs, results)]
    if nest.epilogue is None:
        return stores
    sums, later = nest.root.output.value, _epilogue_point(nest, point)
    (value,) = nest.epilogue.evaluate(emit, later, lambda x: results[0] if x.value is sums else kernel.load(emit, x))
    return [*(stores if nest.stores_sums else ()), (nest.epilogue.output.at(later), value)]


def reads_of(nest: Nest, point: Sequence[Dim]) -> list[Access]:
    """What the nest reads from outside itself, at a point of the root's loops. It may be on tensors."""
    root = nest.root
    reads = [access.at(point) for access in root.read_inputs]
    if nest.init is not None:
        earlier = nest.init.point_writing(root.output.at(point).subscripts)
        reads += [access.at(earlier) for access in nest.init.read_inputs]
    elif root.reads_output:
        reads += [output.at(point) for output in root.outputs]
    if nest.epilogue is not None:
        later = _epilogue_point(nest, point)
        reads += [x.at(later) for x in nest.epilogue.read_inputs if x.value is not _result(root).value]
    return [access for access in reads if _is_array(access.value)]


def writes_of(nest: Nest, point: Sequence[Dim]) -> list[Access]:
    if nest.epilogue is None:
        return [_result(nest.root, position).at(point) for position in range(len(nest.root.outputs))]
    keeps_sums = not nest.root.op.results and nest.stores_sums
    return [*[nest.root.output.at(point)] * keeps_sums, _result(nest.epilogue).at(_epilogue_point(nest, point))]


def gathered_by(nest: Nest) -> list[SSAValue]:
    """The arrays that the bodies read at subscripts of their own."""
    bodies = (op.body.ops for op in (nest.init, nest.root, nest.epilogue) if op is not None)
    return [value for ops in bodies for value in free_values(ops) if _is_array(value)]


def reading_once(kernel: Kernel, emit: Emitter) -> Callable[[Access], SSAValue]:
    """For neighbouring points, whose windows overlap."""
    loaded: dict[Access, SSAValue] = {}

    def read(access: Access) -> SSAValue:
        if access not in loaded:
            loaded[access] = kernel.load(emit, access)
        return loaded[access]

    return read


def _is_array(value: SSAValue) -> bool:
    return is_memref(value.type) or is_tensor(value.type)


def _result(op: Structured, position: int = 0) -> Access:
    output = op.outputs[position]
    return Access(op.op.results[position], output.subscripts) if op.op.results else output


def _epilogue_point(nest: Nest, point: Sequence[Dim]) -> list[Dim]:
    assert nest.epilogue is not None
    sums = _result(nest.root)
    read = next(access for access in nest.epilogue.inputs if access.value is sums.value)
    found = dict(zip(map(as_loop, read.subscripts), sums.at(point).subscripts))
    return [found[position] for position in range(len(nest.epilogue.extents))]
