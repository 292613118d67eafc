from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.ir import BlockArgument, Operation, SSAValue

from glow.analysis.transfers import READ, WRITE
from glow.dialects import shaped
from glow.dialects.affine import from_map, to_map
from glow.dialects.affine_values import affine_dim, emit_mapped, is_symbol, map_over, map_results, values_in
from glow.dialects.attributes import get
from glow.dialects.emitter import Emitter, segment_sizes
from glow.dialects.index import Dim, Shape, at, delinearize, dot, loop, row_major_strides
from glow.dialects.patterns import CHANGED_IN_PLACE, Declined, Outcome, apply_patterns
from glow.dialects.shapes import Window, as_given, kept_axes, shape_of
from glow.dialects.types import rank
from glow.passes.base import OperationPass
from glow.passes.canonical.matching import checked, plain_pattern, plain_producer

_VIEWS = ("memref.subview", "memref.expand_shape", "memref.collapse_shape")


@dataclass(frozen=True)
class FoldMemrefAliasOps(OperationPass):
    """Makes loads and stores use the buffer behind a subview or a reshape, and joins a subview of a subview.

    A vector stays on a reshape, on a subview with steps, and where it may reach past the subview's end. An affine
    access stays if its new subscripts would not be affine.

        %0 = memref.subview %m[4] [8] [2]
        %1 = memref.load %0[%i]
    becomes
        %1 = memref.load %m[4 + 2 * %i]
    """

    name = "fold-memref-alias-ops"

    def run(self, root: Operation) -> None:
        apply_patterns(root, [fold_into_scalar_access, fold_into_affine_access, fold_into_vector_access, join_subviews])


def _behind(view: Operation, subscripts: Sequence[Dim]) -> Shape:
    """The subscripts of the same element in the buffer that this is a view of."""
    if view.name == "memref.subview":
        window = Window.of(view, affine_dim)
        given = dict(zip(kept_axes(view, view.results[0].type), subscripts))
        return tuple(start + given.get(axis, 0) * window.steps[axis] for axis, start in enumerate(window.offsets))
    groups = get(view, "reassociation")
    if view.name == "memref.expand_shape":
        shape = shape_of(view.results[0], depth=1)
        strides = [row_major_strides([shape[axis] for axis in group]) for group in groups]
        return tuple(dot([subscripts[axis] for axis in group], steps) for group, steps in zip(groups, strides))
    shape = shape_of(view.operands[0], depth=0)
    parts = [delinearize(subscript, [shape[axis] for axis in group]) for subscript, group in zip(subscripts, groups)]
    return sum(parts, ()) or (0,) * len(shape)


def _buffer_position(op: Operation) -> int:
    return 0 if op.results else 1


@plain_pattern("memref.load", "memref.store")
def fold_into_scalar_access(op: Operation) -> Outcome:
    position = _buffer_position(op)
    view = plain_producer(op.operands[position], *_VIEWS)
    if view is None:
        return None
    subscripts = _behind(view, [as_given(index) for index in op.operands[position + 1 :]])
    op.operands = [*op.operands[:position], view.operands[0], *Emitter.at(op).indices(subscripts)]
    return CHANGED_IN_PLACE


@plain_pattern("affine.load", "affine.store")
def fold_into_affine_access(op: Operation) -> Outcome:
    position = _buffer_position(op)
    view = plain_producer(op.operands[position], *_VIEWS)
    if view is None:
        return None
    old = map_results(op)
    new = _behind(view, old)
    added = [value for value in values_in(new) if value not in values_in(old) and not is_symbol(value)]
    if map_over(new) is None or not all(map(_is_affine_counter, added)):
        raise Declined("stays on its view: the subscripts behind that are not affine")
    leading = [*op.operands[:position], view.operands[0]]
    return emit_mapped(Emitter.at(op), op.name, leading, new, *op.result_types).results


def _is_affine_counter(value: SSAValue) -> bool:
    owner = value.owner.parent_op()
    return isinstance(value, BlockArgument) and value.index == 0 and owner is not None and owner.name == "affine.for"


@plain_pattern("vector.load", "vector.store", READ, WRITE)
def fold_into_vector_access(op: Operation) -> Outcome:
    position = _buffer_position(op)
    view = plain_producer(op.operands[position], "memref.subview")
    if view is None:
        return None
    source, count = view.operands[0], rank(view.results[0].type)
    kept = kept_axes(view, view.results[0].type)
    if set(Window.of(view).steps) - {1}:
        raise Declined("stays on its subview, which has steps")
    if op.name in (READ, WRITE):
        if not all(get(op, "in_bounds")):
            raise Declined("stays on its subview, whose end it may reach past")
        axes = at(from_map(get(op, "permutation_map").data), [loop(axis) for axis in kept])
        counts = get(op, "operandSegmentSizes")
        counts[position + 1] = rank(source.type)
        op.properties.update(
            permutation_map=to_map(rank(source.type), axes), operandSegmentSizes=segment_sizes(*counts)
        )
    elif kept != list(range(rank(source.type)))[-count:] or not 0 < rank((op.results or op.operands)[0].type) <= count:
        raise Declined("stays on its subview, which drops one of the last axes")
    indices, rest = op.operands[position + 1 :][:count], op.operands[position + 1 :][count:]
    subscripts = _behind(view, list(map(as_given, indices)))
    # A mask holds nothing but the op that it masks.
    parent = op.parent_op()
    emit = Emitter.at(parent if parent is not None and parent.name == "vector.mask" else op)
    op.operands = [*op.operands[:position], source, *emit.indices(subscripts), *rest]
    return CHANGED_IN_PLACE


@plain_pattern("memref.subview")
def join_subviews(op: Operation) -> Outcome:
    inner = plain_producer(op.operands[0], "memref.subview")
    if inner is None:
        return None
    own, outer = Window.of(op, as_given), Window.of(inner, as_given)
    between = kept_axes(inner, inner.results[0].type)
    lengths, steps = dict(zip(between, own.sizes)), dict(zip(between, own.steps))
    axes = range(len(outer.sizes))
    window = Window(
        _behind(inner, own.offsets),
        tuple(lengths.get(axis, 1) for axis in axes),
        tuple(steps.get(axis, 1) * outer.steps[axis] for axis in axes),
    )
    emit, type = Emitter.at(op), op.results[0].type
    view = shaped.take(emit, inner.operands[0], window, [between[axis] for axis in kept_axes(op, type)])
    return checked(view) and checked(shaped.cast(emit, view, type))
