from dataclasses import dataclass

from xdsl.ir import Operation, SSAValue

from glow.dialects import shaped
from glow.dialects.emitter import Emitter
from glow.dialects.patterns import Outcome, apply_patterns, pattern
from glow.dialects.shapes import Window, shape_of
from glow.dialects.structured import Access, Structured, Tracer
from glow.dialects.types import is_memref, is_row_major, rank, sizes
from glow.passes.base import OperationPass
from glow.passes.canonical.arrays import cancel_reshapes
from glow.passes.structured.views import rewritable_generic
from glow.transforms.editing import replay


@dataclass(frozen=True)
class LinalgFoldUnitExtentDims(OperationPass):
    """Removes the loops of extent 1 from each `linalg.generic`, and the axes of size 1 from its operands.

    The operands are reshaped, or sliced with `use-rank-reducing-slices`. Named ops and dynamic sizes stay.

        linalg.generic ins(%x : tensor<1x8xf32>) outs(%y : tensor<1x8xf32>)
    becomes
        %0 = tensor.collapse_shape %x; %1 = tensor.collapse_shape %y
        %2 = linalg.generic ins(%0 : tensor<8xf32>) outs(%1 : tensor<8xf32>)
        tensor.expand_shape %2
    """

    name = "linalg-fold-unit-extent-dims"

    use_rank_reducing_slices: bool = False

    def run(self, root: Operation) -> None:
        apply_patterns(root, [pattern(rewritable_generic)(self._fold), cancel_reshapes])

    def _fold(self, op: Structured) -> Outcome:
        emit, loops = Emitter.at(op.op), [position for position, extent in enumerate(op.extents) if extent != 1]
        tracer = Tracer.with_loops(emit, [op.extents[x] for x in loops], [op.is_reduction[x] for x in loops])
        point = [dict(zip(loops, tracer.point)).get(position, 0) for position in range(len(op.extents))]
        accesses = [access.at(point) for access in (*op.read_inputs, *op.outputs)]
        if len(loops) == len(op.extents) and all(len(_kept_axes(x)) == rank(x.value.type) for x in accesses):
            return None
        outputs = [output.at(point) for output in op.outputs]
        squeezed = {access: self._squeezed(emit, access) for access in accesses}
        new = replay(op, tracer, point, [squeezed[output] for output in outputs], squeezed.__getitem__)
        return [self._restored(emit, result, output) for result, output in zip(new.results, outputs)]

    def _squeezed(self, emit: Emitter, access: Access) -> Access:
        array, kept = access.value, _kept_axes(access)
        if len(kept) == rank(array.type):
            return access
        if self.use_rank_reducing_slices or (is_memref(array.type) and not is_row_major(array.type)):
            array = shaped.take(emit, array, _whole(array), kept)
        else:
            array = shaped.collapse(emit, array, _groups(access))
        return Access(array, tuple(access.subscripts[axis] for axis in kept))

    def _restored(self, emit: Emitter, result: SSAValue, output: Access) -> SSAValue:
        if result.type == output.value.type:
            return result
        if self.use_rank_reducing_slices:
            return shaped.insert(emit, result, output.value, _whole(output.value))
        return shaped.expand(emit, result, _groups(output), shape_of(output.value, depth=0))


def _kept_axes(access: Access) -> list[int]:
    axes = enumerate(zip(access.subscripts, sizes(access.value.type)))
    return [axis for axis, (subscript, size) in axes if (subscript, size) != (0, 1)]


def _groups(access: Access) -> list[list[int]]:
    """Each axis that goes joins the one before it, or else the first that stays."""
    kept = _kept_axes(access)
    starts = [0, *kept[1:]] if kept else []
    return [list(range(start, stop)) for start, stop in zip(starts, [*starts[1:], rank(access.value.type)])]


def _whole(array: SSAValue) -> Window:
    return Window.dense([0] * rank(array.type), shape_of(array, depth=0))
