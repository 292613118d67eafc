from dataclasses import dataclass

from xdsl.ir import Operation, SSAValue

from glow.dialects.emitter import Emitter
from glow.dialects.patterns import Declined, Outcome, apply_patterns, pattern
from glow.dialects.rewriting import users
from glow.dialects.structured import Access, Structured, Tracer
from glow.dialects.types import element_type
from glow.passes.base import OperationPass
from glow.passes.canonical.arrays import forward_size
from glow.passes.canonical.constants import attribute_for, constant_of
from glow.passes.canonical.matching import plain_producer
from glow.passes.structured.views import rewritable_generic


@dataclass(frozen=True)
class LinalgFuseElementwiseOps(OperationPass):
    """Computes a `linalg.generic` on tensors inside the one that uses it. Fills and uniform constants become scalars.

    The producer stays if it reduces, has several results or has another user. Named ops stay too, unless
    `linalg-generalize-named-ops` ran before. Unlike `fuse-elementwise`, it does not ask whether fusing pays.

        %0 = linalg.generic ins(%x) { math.exp }
        %1 = linalg.generic ins(%0, %y) { arith.addf }
    becomes
        %1 = linalg.generic ins(%x, %y) { math.exp; arith.addf }
    """

    name = "linalg-fuse-elementwise-ops"

    def run(self, root: Operation) -> None:
        apply_patterns(root, [fuse_producers, forward_size])


@pattern(rewritable_generic)
def fuse_producers(op: Structured) -> Outcome:
    if not op.is_on_tensors:
        return None
    tracer = Tracer.with_loops(Emitter.at(op.op), op.extents, op.is_reduction)
    sources = {access.value: source for access in op.read_inputs if (source := _source(access.value, op, tracer))}
    if not sources:
        if any(rewritable_generic(access.value.owner) for access in op.read_inputs):
            raise Declined("does not take in its producer, which reduces, or has another result or user")
        return None
    computed: dict[Access, SSAValue] = {}

    def read(access: Access) -> SSAValue:
        source = sources.get(access.value)
        if not isinstance(source, Structured):
            return source or tracer.read(access)
        if access not in computed:
            (computed[access],) = source.evaluate(tracer.body, source.point_writing(access.subscripts), tracer.read)
        return computed[access]

    accumulators = [tracer.accumulator(element_type(output.value.type)) for output in op.outputs]
    return tracer.finish(op.outputs, op.evaluate(tracer.body, tracer.point, read, accumulators)).results


def _source(tensor: SSAValue, user: Structured, tracer: Tracer) -> Structured | SSAValue | None:
    """The op to compute its elements with, or the scalar that they all are."""
    element, array = element_type(tensor.type), constant_of(tensor)
    if element is tensor.type:
        return None
    if (fill := plain_producer(tensor, "linalg.fill")) is not None and fill.operands[0].type == element:
        return fill.operands[0]
    if array is not None and array.size and array.tobytes() == array.ravel()[:1].tobytes() * array.size:
        constant = attribute_for(array.ravel()[0], element)
        return None if constant is None else tracer.body.pure("arith.constant", (), element, value=constant)
    op = rewritable_generic(tensor.owner)
    if op is None or not op.is_regular or op.reduction_loops or not op.is_on_tensors:
        return None
    readers = [reader for reader in users(tensor) if reader.name != "tensor.dim"]
    return op if readers == [user.op] else None
