"""Splits a transfer along the first axis of its vector."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce

from xdsl.dialects.builtin import AffineMapAttr
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.ir.affine import AffineDimExpr, AffineExpr, AffineMap

from glow.analysis.transfers import READ, WRITE
from glow.dialects.attributes import get, int_array, to_attribute
from glow.dialects.emitter import Emitter, Values, segment_sizes
from glow.dialects.index import Dim, Shape, symbol
from glow.dialects.locations import located
from glow.dialects.shapes import segments, shape_of
from glow.dialects.types import element_type, is_tensor, is_vector, memref_type, rank, static_sizes, vector_type
from glow.support.errors import UnsupportedError

Rows = Callable[[Emitter, Dim], SSAValue]
"""Gives the row of a vector at a position."""


@dataclass(frozen=True)
class _Place:
    """The elements of an array that a transfer moves, or that one of its rows does."""

    start: Shape
    axes: Sequence[AffineExpr]
    in_bounds: Sequence[bool]
    mask: SSAValue | None
    conditions: Sequence[SSAValue] = ()
    """Unless they all hold, it moves nothing."""

    @property
    def moving(self) -> list[int]:
        return [axis.position for axis in self.axes if isinstance(axis, AffineDimExpr)]

    def with_scalar_mask(self, emit: Emitter) -> "_Place":
        """If it moves along no axis, its mask is one more condition."""
        if self.mask is None or self.moving:
            return self
        return replace(self, mask=None, conditions=[*self.conditions, _only_element(emit, self.mask)])

    def rows(self, emit: Emitter, array: SSAValue, unroll: bool) -> Callable[[Emitter, Dim], "_Place"]:
        rest = replace(self, axes=self.axes[1:], in_bounds=self.in_bounds[1:])
        if not isinstance(self.axes[0], AffineDimExpr):
            return lambda *_: rest
        axis, masks = self.moving[0], None
        if self.mask is not None:
            masks = _rows_of(emit, _with_axis_first(emit, self.mask, sorted(self.moving).index(axis)), unroll)

        def row(inner: Emitter, position: Dim) -> _Place:
            start = (*self.start[:axis], self.start[axis] + position, *self.start[axis + 1 :])
            tests = []
            if not self.in_bounds[0]:
                tests.append(inner.compare("slt", *inner.indices((start[axis], shape_of(array)[axis]))))
            mask = None if masks is None else masks(inner, position)
            return replace(rest, start=start, mask=mask, conditions=tests).with_scalar_mask(inner)

        return row

    def guarded(
        self, emit: Emitter, then: Callable[[Emitter], Values], otherwise: Callable[[Emitter], Values]
    ) -> Values:
        if not self.conditions:
            return then(emit)
        return emit.branch(reduce(lambda a, b: emit.pure("arith.andi", [a, b]), self.conditions), then, otherwise)

    def read(self, emit: Emitter, array: SSAValue, padding: SSAValue, type: Attribute) -> SSAValue:
        def load(inner: Emitter) -> Values:
            address = [array, *inner.indices(self.start)]
            if self.axes:
                groups = (1, len(self.start), 1, len(self._masks))
                return [inner.value(READ, [*address, padding, *self._masks], type, **self._properties(groups))]
            name = "tensor.extract" if is_tensor(array.type) else "memref.load"
            return [_broadcast(inner, inner.value(name, address, element_type(array.type)), type)]

        return self.guarded(emit, load, lambda inner: [_broadcast(inner, padding, type)])[0]

    def write(self, emit: Emitter, array: SSAValue, value: SSAValue) -> Values:
        """Gives the new tensor, if the array is one."""
        tensors = [array] if is_tensor(array.type) else []

        def store(inner: Emitter) -> Values:
            address, types = [array, *inner.indices(self.start)], [tensor.type for tensor in tensors]
            if self.axes:
                groups = (1, 1, len(self.start), len(self._masks))
                return inner.op(WRITE, [value, *address, *self._masks], types, **self._properties(groups)).results
            element = value if value.type == element_type(array.type) else _only_element(inner, value)
            return inner.op("tensor.insert" if tensors else "memref.store", [element, *address], types).results

        return self.guarded(emit, store, lambda _: tensors)

    @property
    def _masks(self) -> list[SSAValue]:
        return [] if self.mask is None else [self.mask]

    def _properties(self, groups: Sequence[int]) -> dict[str, Attribute]:
        return {
            "in_bounds": to_attribute(self.in_bounds),
            "permutation_map": AffineMapAttr(AffineMap(len(self.start), 0, tuple(self.axes))),
            "operandSegmentSizes": segment_sizes(*groups),
        }


def transfer_rows(op: Operation, unroll: bool) -> Values:
    """Emits a transfer for each row, or a load or a store where a row is one element, and gives the results."""
    emit, groups, is_read = Emitter.at(op), segments(op), op.name == READ
    (array,), indices = groups[:2] if is_read else groups[1:3]
    type, axes = (op.results if is_read else op.operands)[0].type, get(op, "permutation_map").data.results
    element = element_type(array.type)
    if (static_sizes(type)[len(axes) :], element_type(type)) != (static_sizes(element), element_type(element)):
        raise UnsupportedError(located(op, f"reinterprets {element} as part of {type}, which is not supported"))
    mask = groups[-1][0] if groups[-1] else None
    place = _Place(tuple(map(symbol, indices)), axes, get(op, "in_bounds"), mask).with_scalar_mask(emit)
    if not axes:
        return [place.read(emit, array, groups[2][0], type)] if is_read else place.write(emit, array, op.operands[0])
    places = place.rows(emit, array, unroll)
    if is_read:
        padding, row_type = groups[2][0], _row_type(type)
        return [_stacked(emit, type, lambda inner, i: places(inner, i).read(inner, array, padding, row_type), unroll)]
    rows = _rows_of(emit, op.operands[0], unroll)

    def write_row(inner: Emitter, position: Dim, tensors: Values) -> Values:
        return places(inner, position).write(inner, tensors[0] if tensors else array, rows(inner, position))

    return _for_rows(emit, type, write_row, [array] if op.results else [], unroll)


def _for_rows(
    emit: Emitter, type: Attribute, body: Callable[[Emitter, Dim, Values], Values], carried: Values, unroll: bool
) -> Values:
    count = static_sizes(type)[0]
    if unroll:
        return reduce(lambda values, position: body(emit, position, values), range(count), carried)
    return emit.loop(0, count, body, carried)


def _row_type(type: Attribute) -> Attribute:
    return vector_type(static_sizes(type)[1:], element_type(type)) if rank(type) > 1 else element_type(type)


def _slot(emit: Emitter, type: Attribute) -> tuple[SSAValue, SSAValue]:
    """Room on the stack for a vector, and a view of its rows. A register cannot be indexed by a counter."""
    whole = emit.value("memref.alloca", (), memref_type((), type), operandSegmentSizes=segment_sizes(0, 0))
    return whole, emit.value("vector.type_cast", [whole], memref_type(static_sizes(type)[:1], _row_type(type)))


def _rows_of(emit: Emitter, vector: SSAValue, unroll: bool) -> Rows:
    row_type = _row_type(vector.type)

    def extract(inner: Emitter, position: Dim) -> SSAValue:
        static, dynamic = inner.split([position])
        return inner.value("vector.extract", [vector, *dynamic], row_type, static_position=static)

    if unroll or not is_vector(row_type):
        return extract
    whole, view = _slot(emit, vector.type)
    emit.op("memref.store", [vector, whole])
    return lambda inner, position: inner.value("memref.load", [view, inner.index(position)], row_type)


def _stacked(emit: Emitter, type: Attribute, rows: Rows, unroll: bool) -> SSAValue:
    def insert(inner: Emitter, position: Dim, vectors: Values) -> Values:
        static, dynamic = inner.split([position])
        return [inner.value("vector.insert", [rows(inner, position), *vectors, *dynamic], type, static_position=static)]

    if unroll or rank(type) == 1:
        return _for_rows(emit, type, insert, [_broadcast(emit, emit.constant(0, element_type(type)), type)], unroll)[0]
    whole, view = _slot(emit, type)

    def store(inner: Emitter, position: Dim, _: Values) -> Values:
        return inner.op("memref.store", [rows(inner, position), view, inner.index(position)]).results

    _for_rows(emit, type, store, (), unroll)
    return emit.value("memref.load", [whole], type)


def _broadcast(emit: Emitter, value: SSAValue, type: Attribute) -> SSAValue:
    return value if value.type == type else emit.pure("vector.broadcast", [value], type)


def _only_element(emit: Emitter, value: SSAValue) -> SSAValue:
    if not is_vector(value.type):
        return value
    position = int_array([0] * rank(value.type))
    return emit.pure("vector.extract", [value], element_type(value.type), static_position=position)


def _with_axis_first(emit: Emitter, vector: SSAValue, first: int) -> SSAValue:
    return transposed(emit, vector, [first, *(axis for axis in range(rank(vector.type)) if axis != first)])


def transposed(emit: Emitter, vector: SSAValue, order: Sequence[int]) -> SSAValue:
    if list(order) == sorted(order):
        return vector
    type = vector_type(tuple(static_sizes(vector.type)[axis] for axis in order), element_type(vector.type))
    return emit.pure("vector.transpose", [vector], type, permutation=int_array(order))
