from dataclasses import dataclass
from functools import partial
from itertools import groupby

from xdsl.ir import Block, Operation

from glow.dialects.emitter import Emitter, segment_sizes
from glow.dialects.index import Dim, Shape, as_loop, symbol
from glow.dialects.patterns import Outcome, apply_patterns, pattern
from glow.dialects.structured import Structured
from glow.dialects.types import INDEX
from glow.passes.base import OperationPass
from glow.passes.structured.views import linalg_op, require_buffers
from glow.transforms.scalar_loops import load, store


@dataclass(frozen=True)
class ConvertLinalgToParallelLoops(OperationPass):
    """Turns each structured op on memrefs into `scf.parallel` loops, and its reductions into `scf.for` loops.

    A loop whose iterations write the same element is an `scf.for` too. An op on tensors stays. A sum then adds its
    terms one by one, and not [in blocks](numerics.md).

        linalg.matmul ins(%a, %b) outs(%c)
    becomes
        scf.parallel (%m, %n) = ... { scf.for %k = ... { ...; memref.store %0, %c[%m, %n] } }
    """

    name = "convert-linalg-to-parallel-loops"

    def run(self, root: Operation) -> None:
        apply_patterns(root, [to_parallel_loops])


@pattern(linalg_op)
def to_parallel_loops(op: Structured) -> Outcome:
    require_buffers(op)
    emit = Emitter.at(op.op)
    point: list[Dim] = []
    for is_parallel, loops in groupby(range(len(op.extents)), partial(_is_parallel, op)):
        extents = tuple(op.extents[position] for position in loops)
        if is_parallel:
            emit = _open_parallel(emit, extents)
            point += (symbol(counter, nonnegative=True) for counter in emit.block.args)
            continue
        for extent in extents:
            _, emit, counter = emit.open_for(0, extent, 1)
            point.append(counter)
    for output, value in zip(op.outputs, op.evaluate(emit, point, partial(load, emit))):
        store(emit, output.at(point), value)
    return []


def _is_parallel(op: Structured, position: int) -> bool:
    return not op.is_reduction[position] and all(position in map(as_loop, x.subscripts) for x in op.outputs)


def _open_parallel(emit: Emitter, extents: Shape) -> Emitter:
    count = len(extents)
    body, bounds = Block(arg_types=[INDEX] * count), emit.indices([*[0] * count, *extents, *[1] * count])
    loop = emit.op("scf.parallel", bounds, (), body, operandSegmentSizes=segment_sizes(count, count, count, 0))
    return emit.inside(loop, Emitter(body, emit.location).op("scf.reduce"))
