"""The plain form of a structured op on a GPU: a thread for each point, which runs the other loops itself.

    linalg.generic ...sum of each row... ins(%x : memref<8x100xf32>) outs(%y : memref<8xf32>)
becomes
    scf.forall (%i) in (8) { %0 = scf.for %j ... { ... }; memref.store %0, %y[%i] } {mapping = [#gpu.thread<...>]}
"""

from collections.abc import Sequence
from functools import partial

from xdsl.ir import Attribute, Operation

from glow.analysis.addresses import by_stride
from glow.dialects.attributes import to_attribute
from glow.dialects.emitter import Emitter, Values
from glow.dialects.extensions.gpu import BlockMappingAttr, ThreadMappingAttr
from glow.dialects.index import Dim, as_loop
from glow.dialects.structured import Structured
from glow.dialects.sums import reduction_loops
from glow.transforms.base import require, transformation
from glow.transforms.editing import discard
from glow.transforms.scalar_loops import load, store


def thread_loops(op: Structured) -> tuple[int, ...]:
    """The parallel loops whose steps write different elements of every output, in the order of memory."""
    own = [{as_loop(subscript) for subscript in output.subscripts} for output in op.outputs]
    loops = [position for position in op.parallel_loops if own and all(position in found for found in own)]
    return by_stride(op.outputs[0], loops) if loops else ()


def linear_mapping(kind: type[BlockMappingAttr | ThreadMappingAttr], count: int) -> list[Attribute]:
    """For so many counters, of which the last moves fastest."""
    return [kind(f"linear_dim_{number}") for number in reversed(range(count))]


@transformation("glow.convert_to_forall")
def convert_to_forall(op: Structured) -> Operation:
    """It takes any op on memrefs, whatever its body and however many outputs it has. Gives the loop."""
    require(not op.op.results, "it works on tensors; bufferize it first")
    own = thread_loops(op)
    loop, emit, counters = Emitter.at(op.op).open_forall([op.extents[position] for position in own] or [1])
    loop.properties["mapping"] = to_attribute(linear_mapping(ThreadMappingAttr, len(counters)))
    run_other_loops(emit, op, dict(zip(own, counters)))
    discard(op.op)
    return loop


def run_other_loops(emit: Emitter, op: Structured, known: dict[int, Dim]) -> None:
    """Emits the loops whose variables are not known. Results stay in registers, if these loops do not move them."""
    others = [position for position in range(len(op.extents)) if position not in known]
    extents = [op.extents[position] for position in others]

    def point(counters: Sequence[Dim]) -> list[Dim]:
        values = known | dict(zip(others, counters))
        return [values.get(position, 0) for position in range(len(op.extents))]

    def step(inner: Emitter, counters: Sequence[Dim], carried: Values) -> Values:
        return op.evaluate(inner, point(counters), partial(load, inner), carried)

    def write(inner: Emitter, counters: Sequence[Dim], results: Values) -> None:
        for output, value in zip(op.outputs, results):
            store(inner, output.at(point(counters)), value)

    if not others or any(output.loops - known.keys() for output in op.outputs):
        emit.loops(extents, lambda inner, counters, _: write(inner, counters, step(inner, counters, ())))
    elif 0 not in extents:
        starts = [load(emit, output.at(point(()))) for output in op.outputs]
        write(emit, (), reduction_loops(emit, op, extents, step, starts))
