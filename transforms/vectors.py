"""Builds vectors over some of the axes of a tile. A value has only the axes along which it varies."""

import functools
from collections.abc import Iterable, Mapping

from xdsl.dialects.builtin import ArrayAttr, BoolAttr
from xdsl.dialects.ub import PoisonAttr
from xdsl.dialects.vector import CombiningKindAttr, CombiningKindFlag
from xdsl.ir import Attribute, SSAValue

from glow.analysis.transfers import READ, WRITE, mask_axes, through_slices
from glow.dialects.affine import to_map
from glow.dialects.emitter import Emitter, segment_sizes
from glow.dialects.index import (
    Atom,
    Binary,
    Dim,
    Expr,
    Lane,
    Product,
    Shape,
    Symbol,
    as_atom,
    dot,
    leaves,
    loop,
    replace_leaves,
    row_major_strides,
    variable,
)
from glow.dialects.shapes import mixed, shape_of
from glow.dialects.structured import Access
from glow.dialects.types import (
    I1,
    INDEX,
    element_type,
    is_float,
    is_row_major,
    is_tensor,
    is_vector,
    memref_type,
    static_layout,
    vector_type,
)
from glow.transforms.scalar_loops import load, store

Axes = tuple[int, ...]
SUMS = ("arith.addf", "arith.addi")


class Vectors:
    def __init__(self, emit: Emitter, sizes: Mapping[int, int], counts: Mapping[int, Dim] | None = None) -> None:
        """`sizes` names the axes, in order. Along an axis in `counts`, only that many positions exist."""
        self.emit, self.sizes = emit, sizes
        self.counts = {axis: count for axis, count in (counts or {}).items() if count != sizes[axis]}
        self._axes: dict[SSAValue, Axes] = {}

    def lane(self, axis: int) -> Dim:
        return variable(Lane(self.sizes[axis], axis))

    def axes_of(self, value: SSAValue) -> Axes:
        """A vector that was made elsewhere has them all."""
        return self._axes.get(value, tuple(self.sizes)) if is_vector(value.type) else ()

    def axes_in(self, dims: Iterable[Dim]) -> Axes:
        atoms = [leaf for dim in dims for leaf in leaves(dim)]
        along = {atom.axis for atom in atoms if isinstance(atom, Lane)}
        return self.union(along, *(self.axes_of(atom.value) for atom in atoms if isinstance(atom, Symbol)))

    def union(self, *groups: Iterable[int]) -> Axes:
        found = {axis for group in groups for axis in group}
        return tuple(axis for axis in self.sizes if axis in found)

    def type(self, axes: Axes, element: Attribute) -> Attribute:
        return vector_type(tuple(self.sizes[axis] for axis in axes), element) if axes else element

    def noted(self, value: SSAValue, axes: Axes) -> SSAValue:
        """Equal ops are shared, so one that would be ambiguous about its axes gets a copy."""
        if self._axes.setdefault(value, axes) != axes:
            value = self.emit.value("vector.shape_cast", [value], value.type)
            self._axes[value] = axes
        return value

    def expanded(self, value: SSAValue, axes: Axes) -> SSAValue:
        """Repeats the value along those of the axes that it lacks."""
        own, element = self.axes_of(value), element_type(value.type)
        if own == axes:
            return value
        if own and own != axes[len(axes) - len(own) :]:
            shape = tuple(self.sizes[axis] if axis in own else 1 for axis in axes)
            value = self.emit.pure("vector.shape_cast", [value], vector_type(shape, element))
        if value.type != self.type(axes, element):
            value = self.emit.pure("vector.broadcast", [value], self.type(axes, element))
        return self.noted(value, axes)

    def apply(self, name: str, operands: Iterable[SSAValue], element: Attribute, **properties: Attribute) -> SSAValue:
        """An elementwise op."""
        given = list(operands)
        axes = self.union(*map(self.axes_of, given))
        values = [self.expanded(value, axes) for value in given]
        return self.noted(self.emit.pure(name, values, self.type(axes, element), **properties), axes)

    def mask(self, axes: Axes) -> SSAValue:
        counts = self.emit.indices([self.counts.get(axis, self.sizes[axis]) for axis in axes])
        return self.noted(self.emit.pure("vector.create_mask", counts, self.type(axes, I1)), axes)

    def masked(self, value: SSAValue, axes: Iterable[int], otherwise: float) -> SSAValue:
        """The value, with this number at the positions of these axes that do not exist."""
        short = self.union(axis for axis in axes if axis in self.counts)
        if not short:
            return value
        element = element_type(value.type)
        return self.apply("arith.select", [self.mask(short), value, self.emit.constant(otherwise, element)], element)

    def index(self, dim: Dim) -> SSAValue:
        if not isinstance(dim, Expr) or not self.axes_in([dim]):
            return self.emit.index(dim)
        varying = {atom: weight for atom, weight in dim.terms.items() if self.axes_in([variable(atom)])}
        terms = [self._combined("muli", self._atom(atom), weight) for atom, weight in varying.items()]
        return self._combined("addi", *terms, dim - Expr(varying))

    def _atom(self, atom: Atom) -> SSAValue:
        match atom:
            case Lane():
                return self.noted(self.emit.pure("vector.step", (), self.type((atom.axis,), INDEX)), (atom.axis,))
            case Symbol():
                return atom.value
            case Product():
                return self._combined("muli", *map(variable, atom.factors))
            case Binary(kind="mod"):
                return self.index(atom.lhs - variable(Binary("floordiv", atom.lhs, atom.rhs)) * atom.rhs)
            case Binary():
                return self._combined(f"{atom.kind}si", atom.lhs, atom.rhs)
        raise AssertionError(f"{atom} does not vary")

    def _combined(self, name: str, *operands: SSAValue | Dim) -> SSAValue:
        neutral = {"addi": 0, "muli": 1}.get(name)
        values = [x if isinstance(x, SSAValue) else self.index(x) for x in operands if x != neutral]
        return functools.reduce(lambda a, b: self.apply(f"arith.{name}", [a, b], INDEX), values)

    def poison(self, type: Attribute) -> SSAValue:
        return self.emit.pure("ub.poison", (), type, value=PoisonAttr())

    def read(self, access: Access, axes: Axes | None = None) -> SSAValue:
        """A box of the array is a transfer, and any other set of elements a gather."""
        axes = self.axes_in(access.subscripts) if axes is None else axes
        element, emit = element_type(access.value.type), self.emit
        type = self.type(axes, element)
        if not axes:
            return load(emit, access)
        if (walked := self._walked(access, axes)) is None:
            operands = [*self._offsets(through_slices(access), axes), self.mask(axes), self.poison(type)]
            return self.noted(emit.value("vector.gather", operands, type), axes)
        start, mask, properties = self._transfer(access, axes, walked)
        properties["operandSegmentSizes"] = segment_sizes(1, len(start), 1, len(mask))
        return self.noted(
            emit.value(READ, [access.value, *start, self.poison(element), *mask], type, **properties), axes
        )

    def write(self, access: Access, value: SSAValue, axes: Axes) -> list[SSAValue]:
        """Gives the new tensor, if the array is one. Only a buffer can take elements that are no box."""
        emit, value = self.emit, self.expanded(value, axes)
        types = [access.value.type] if is_tensor(access.value.type) else []
        if not axes:
            return list(store(emit, access, value))
        if (walked := self._walked(access, axes)) is None:
            return list(emit.op("vector.scatter", [*self._offsets(access, axes), self.mask(axes), value]).results)
        start, mask, properties = self._transfer(access, axes, walked)
        properties["operandSegmentSizes"] = segment_sizes(1, 1, len(start), len(mask))
        return list(emit.op(WRITE, [value, access.value, *start, *mask], types, **properties).results)

    def _walked(self, access: Access, axes: Axes) -> list[int] | None:
        """For each of the axes, the one axis of the array that it walks in steps of 1."""
        found: dict[int, int] = {}
        for position, subscript in enumerate(access.subscripts):
            if self.axes_in([subscript]):
                lane = as_atom(subscript - self.first(subscript))
                if not isinstance(lane, Lane) or found.setdefault(lane.axis, position) != position:
                    return None
        return [found[axis] for axis in axes] if found.keys() == set(axes) else None

    def _transfer(
        self, access: Access, axes: Axes, walked: list[int]
    ) -> tuple[list[SSAValue], list[SSAValue], dict[str, Attribute]]:
        """Its indices, its mask if it needs one, and its properties."""
        in_memory_order = tuple(axes[position] for position in mask_axes(walked))
        mask = [self.mask(in_memory_order)] if self.counts.keys() & set(axes) else []
        properties: dict[str, Attribute] = {
            "permutation_map": to_map(len(access.subscripts), tuple(map(loop, walked))),
            "in_bounds": _all_in_bounds(len(axes)),
        }
        return self.emit.indices(list(map(self.first, access.subscripts))), mask, properties

    def first(self, subscript: Dim) -> Dim:
        """At the first position of the tile; 0 if that is in a vector too."""
        first = replace_leaves(subscript, Lane, lambda _: 0)
        return 0 if self.axes_in([first]) else first

    def distance(self, access: Access) -> tuple[Shape, Dim]:
        """The subscripts of a first element, and how many elements after it each position's lies."""
        start = tuple(map(self.first, access.subscripts))
        moved = [subscript - first for subscript, first in zip(access.subscripts, start)]
        return start, dot(moved, strides_of(self.emit, access.value)) if any(moved) else 0

    def _offsets(self, access: Access, axes: Axes) -> list[SSAValue]:
        start, distance = self.distance(access)
        return [access.value, *self.emit.indices(start), self.expanded(self.index(distance), axes)]


@functools.cache
def _all_in_bounds(count: int) -> Attribute:
    return ArrayAttr([BoolAttr.from_bool(True)] * count)


def strides_of(emit: Emitter, array: SSAValue) -> Shape:
    if is_tensor(array.type) or is_row_major(array.type):
        return row_major_strides(shape_of(array))
    static, _ = static_layout(array.type)
    if None not in static:
        return mixed(static, ())
    types = [memref_type((), element_type(array.type)), *[INDEX] * (1 + 2 * len(static))]
    strides = emit.op("memref.extract_strided_metadata", [array], types).results[2 + len(static) :]
    return mixed(static, [value for value, known in zip(strides, static) if known is None])


def combining_kind(combiner: str) -> CombiningKindAttr:
    """How the vector dialect names an op that combines the terms of a reduction."""
    name = combiner.removeprefix("arith.")
    return CombiningKindAttr(CombiningKindFlag(name if name.startswith(("max", "min")) else name[:-1]))


def combiner_named(kind: Attribute | None, element: Attribute) -> str:
    """The reverse. Without a kind, the terms are added."""
    name = kind.data.value if isinstance(kind, CombiningKindAttr) else "add"
    return f"arith.{name}" if name.startswith(("max", "min")) else f"arith.{name}{'f' if is_float(element) else 'i'}"
