"""The ops of the bufferization dialect as ops on tensors and memrefs."""

from xdsl.ir import Operation

from glow.dialects import shaped
from glow.dialects.emitter import Emitter
from glow.dialects.patterns import Outcome
from glow.dialects.shapes import Window, segments, shape_of
from glow.dialects.types import is_tensor, sizes
from glow.passes.common.decompositions import decomposes


@decomposes("bufferization.alloc_tensor")
def _allocated(op: Operation) -> Outcome:
    dynamic, copy, _ = segments(op)
    type = op.results[0].type
    return copy[0] if copy else Emitter.at(op).value("tensor.empty", dynamic, type)


@decomposes("bufferization.materialize_in_destination")
def _materialized(op: Operation) -> Outcome:
    source, target = op.operands
    if not is_tensor(target.type):
        return None
    emit = Emitter.at(op)
    window = Window.dense([0] * len(sizes(source.type)), shape_of(source))
    return shaped.insert(emit, source, target, window)
