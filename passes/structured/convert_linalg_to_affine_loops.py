from dataclasses import dataclass

from xdsl.ir import Operation, SSAValue

from glow.dialects.affine_values import Range, counter_of, emit_mapped, is_symbol, open_affine_for
from glow.dialects.emitter import Emitter
from glow.dialects.index import Dim, symbol
from glow.dialects.patterns import Declined, Outcome, apply_patterns, pattern
from glow.dialects.structured import Access, Structured
from glow.dialects.types import element_type
from glow.passes.base import OperationPass
from glow.passes.structured.views import linalg_op, require_buffers
from glow.transforms.editing import terminator_of


@dataclass(frozen=True)
class ConvertLinalgToAffineLoops(OperationPass):
    """Turns each structured op on memrefs into a nest of `affine.for` loops, in the order of its own.

    An op on tensors stays. So does one whose sizes change within the function, since a bound must be a symbol. A sum
    then adds its terms one by one, and not [in blocks](numerics.md).

        linalg.fill ins(%zero : f32) outs(%x : memref<8xf32>)
    becomes
        affine.for %i = 0 to 8 { affine.store %zero, %x[%i] }
    """

    name = "convert-linalg-to-affine-loops"

    def run(self, root: Operation) -> None:
        apply_patterns(root, [to_affine_loops])


@pattern(linalg_op)
def to_affine_loops(op: Structured) -> Outcome:
    require_buffers(op)
    emit = Emitter.at(op.op)
    extents = [extent if isinstance(extent, int) else emit.index(extent) for extent in op.extents]
    if not all(isinstance(extent, int) or is_symbol(extent) for extent in extents):
        raise Declined("stays: one of its sizes changes within the function")
    point: list[Dim] = []
    for extent in extents:
        loop, _ = open_affine_for(emit, Range((0,), (extent if isinstance(extent, int) else symbol(extent),)))
        # An emitter that hoisted would put ops between the loops, and only a perfect nest can be tiled.
        emit = Emitter.at(terminator_of(loop))
        point.append(symbol(counter_of(loop)))

    def load(access: Access) -> SSAValue:
        element = element_type(access.value.type)
        return emit_mapped(emit, "affine.load", [access.value], access.subscripts, element).results[0]

    for output, value in zip(op.outputs, op.evaluate(emit, point, load)):
        emit_mapped(emit, "affine.store", [value, output.value], output.at(point).subscripts)
    return []
