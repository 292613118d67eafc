"""A pass on linalg, which reads an op as `Structured` and builds two new ones with a `Tracer`."""

from dataclasses import dataclass

from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

from glow.dialects.emitter import Emitter
from glow.dialects.patterns import Declined, Outcome, apply_patterns, pattern
from glow.dialects.structured import Access, Structured, Tracer
from glow.dialects.types import element_type
from glow.passes.base import FunctionPass


@dataclass(frozen=True)
class SplitSums(FunctionPass):
    """Splits a long sum of floats into `parts` shorter ones, which threads can share, and a sum of their results.

    A sum stays if it has several reduction loops, or a length that is dynamic or that `parts` does not divide.

        %0 = linalg.generic ...sum of 4096... outs(%start : tensor<f32>)
    becomes, for 4 parts,
        %parts = linalg.generic ...4 sums of 1024... outs(%zeros : tensor<4xf32>)
        %0 = linalg.generic ...sum of 4... ins(%parts) outs(%start : tensor<f32>)
    """

    name = "split-sums"

    parts: int = 4
    shortest: int = 1024

    def run(self, function: FuncOp) -> None:
        # The new ops are sums too, and must not be split again.
        apply_patterns(function, [pattern(Structured.of)(self.split)], visit_new_ops=False)

    def split(self, op: Structured) -> Outcome:
        if not (op.is_regular and op.is_on_tensors and op.sums_floats):
            return None
        if len(op.reduction_loops) != 1:
            raise Declined("stays: it sums along several loops")
        length = op.extents[op.reduction_loops[0]]
        if not isinstance(length, int) or length < self.shortest:
            raise Declined(f"stays: its length is not known to be at least {self.shortest}")
        if self.parts < 2 or length % self.parts:
            raise Declined(f"stays: its {length} terms do not make {self.parts} equal parts")
        emit = Emitter.at(op.op)
        return add_up(emit, op, partial_sums(emit, op, self.parts), self.parts)


def partial_sums(emit: Emitter, op: Structured, parts: int) -> SSAValue:
    """A tensor with an axis for the part, and one for each parallel loop of the op."""
    (summed,) = op.reduction_loops
    shape = [parts, *(op.extents[loop] for loop in op.parallel_loops)]
    element, length = element_type(op.output.value.type), op.extents[summed] // parts

    filler = Tracer(emit, shape)
    zeros = filler.generate(shape, filler.body.constant(-0.0, element))

    tracer = Tracer(emit, shape, [length])
    part, *point, step = tracer.point
    point.insert(summed, part * length + step)
    totals = op.evaluate(tracer.body, point, tracer.read, [tracer.accumulator(element)])
    return tracer.finish([Access(zeros, tracer.point[:-1])], totals).results[0]


def add_up(emit: Emitter, op: Structured, sums: SSAValue, parts: int) -> SSAValue:
    """Adds the partial sums to what the op started from."""
    tracer = Tracer(emit, [op.extents[loop] for loop in op.parallel_loops], [parts])
    *point, part = tracer.point
    term = tracer.read(Access(sums, (part, *point)))
    total = tracer.body.pure("arith.addf", [tracer.accumulator(term.type), term])
    point.insert(op.reduction_loops[0], 0)
    return tracer.finish([op.output.at(point)], [total]).results[0]
