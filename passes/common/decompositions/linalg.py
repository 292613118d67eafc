"""Packing as a pad and a copy, and softmax as two reductions and a division."""

from collections.abc import Callable

from xdsl.ir import Operation, SSAValue

from glow.dialects import shaped
from glow.dialects.attributes import get
from glow.dialects.emitter import Emitter
from glow.dialects.extensions.linalg_packing import Packing
from glow.dialects.patterns import Outcome
from glow.dialects.shapes import shape_of
from glow.dialects.structured import Access, Tracer, fill, identity_of
from glow.dialects.types import element_type
from glow.passes.common.decompositions import decomposes
from glow.transforms.packing import as_copy


@decomposes("linalg.pack", "linalg.unpack")
def _packing(op: Packing) -> Outcome:
    return as_copy(op).results


def _written(op: Operation) -> SSAValue:
    """The tensor that a structured op gives, or the memref that it writes to."""
    return op.results[0] if op.results else op.operands[-1]


@decomposes("linalg.softmax")
def _softmax(op: Operation) -> Outcome:
    emit, (source, target), axis = Emitter.at(op), op.operands, get(op, "dimension")
    shape, element = shape_of(source), element_type(source.type)
    rows = shape[:axis] + shape[axis + 1 :]

    def of_row(array: SSAValue, tracer: Tracer) -> Access:
        return Access(array, tracer.point[:axis] + tracer.point[axis + 1 :])

    def reduced(combiner: str, term: Callable[[Tracer], SSAValue]) -> SSAValue:
        start = emit.constant(identity_of(combiner, element), element)
        totals = _written(fill(emit, start, shaped.scratch(emit, rows, source)))
        tracer = Tracer.with_loops(emit, shape, [position == axis for position in range(len(shape))])
        updated = tracer.body.pure(combiner, [term(tracer), tracer.accumulator(element)])
        return _written(tracer.finish([of_row(totals, tracer)], [updated]))

    def read(tracer: Tracer) -> SSAValue:
        return tracer.read(Access(source, tracer.point))

    def power(tracer: Tracer) -> SSAValue:
        below = tracer.body.pure("arith.subf", [read(tracer), tracer.read(of_row(largest, tracer))])
        return tracer.body.pure("math.exp", [below])

    largest = reduced("arith.maximumf", read)
    total, tracer = reduced("arith.addf", power), Tracer(emit, shape)
    share = tracer.body.pure("arith.divf", [power(tracer), tracer.read(of_row(total, tracer))])
    return tracer.finish([Access(target, tracer.point)], [share]).results
