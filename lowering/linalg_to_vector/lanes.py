"""Evaluates a structured op's body for a vector of neighbouring points at once.

The points differ in the atom `Lane` of their coordinates. Whatever does not depend on it stays scalar, and the way a
subscript depends on it decides between a scalar load, a vector load and a gather.
"""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from xdsl.ir import Attribute, Operation, SSAValue

from glow.dialects.attributes import get
from glow.dialects.emitter import CONTRACT, Emitter
from glow.dialects.extensions.common import predicate_of
from glow.dialects.index import (
    Atom,
    Binary,
    Dim,
    Expr,
    Lane,
    Product,
    Shape,
    Symbol,
    dot,
    leaves,
    row_major_strides,
    substitute,
    symbol,
    variable,
)
from glow.dialects.shapes import INDEX_ARITHMETIC, constant_int, dim_of, mixed, producer, shape_of
from glow.dialects.structured import Access, Structured
from glow.dialects.types import (
    I1,
    INDEX,
    element_type,
    is_memref,
    is_row_major,
    is_vector,
    memref_type,
    static_layout,
    vector_type,
)

Value = SSAValue | Dim
"""A scalar, a vector, or a value of index type that is still symbolic."""


@dataclass(frozen=True)
class Piece:
    """One vector of a tile's row. If `active` is given, only that many lanes exist."""

    offset: int
    width: int
    active: Dim | None = None

    @property
    def lane(self) -> Dim:
        return 0 if self.width == 1 else variable(Lane(self.width))

    def lane_in(self, dim: Dim) -> bool:
        return Lane(self.width) in leaves(dim)


SCALAR = Piece(0, 1)


def pieces_of(columns: int, panel: int, lanes: int) -> list[Piece]:
    """Vectors that cover a row, each within a panel. LLVM splits a power of two into registers without waste."""
    pieces: list[Piece] = []
    offset = 0
    while (left := min(columns - offset, panel - offset % panel)) > 0:
        width = 1 << left.bit_length() - 1
        is_masked = left < lanes and width != left
        pieces.append(Piece(offset, 2 * width, left) if is_masked else Piece(offset, width))
        offset += left if is_masked else width
    return pieces


def _varies(dim: Dim) -> bool:
    return any(isinstance(x, Lane) or (isinstance(x, Symbol) and is_vector(x.value.type)) for x in leaves(dim))


def _needed_ops(op: Structured, point: Sequence[Dim], wanted: SSAValue) -> list[tuple[Operation, Sequence[SSAValue]]]:
    """The ops that `wanted` depends on, with the operands that each needs. A select on a static index needs one."""
    live, needed = {wanted}, []
    for inner in reversed(list(op.body.ops)[:-1]):
        if inner.results[0] in live:
            holds = _static_test(inner.operands[0], point) if inner.name == "arith.select" else None
            operands = inner.operands[:] if holds is None else [inner.operands[1 if holds else 2]]
            live.update(operands)
            needed.append((inner, operands))
    return needed[::-1]


def _static_test(condition: SSAValue, point: Sequence[Dim]) -> bool | None:
    test = producer(condition, "arith.cmpi")
    index = producer(test.operands[0], "linalg.index") if test and predicate_of(test) == "eq" else None
    if test is None or index is None:
        return None
    coordinate, constant = point[get(index, "dim")], constant_int(test.operands[1])
    return coordinate == constant if isinstance(coordinate, int) and constant is not None else None


@dataclass(frozen=True)
class Lanes:
    emit: Emitter
    piece: Piece
    loaded: dict[tuple[Piece | None, Access], SSAValue]
    """The loads so far. It is shared by the lanes of one block, and good until something is stored."""

    def evaluate(
        self, op: Structured, point: Sequence[Dim], given: Mapping[int, SSAValue], wanted: SSAValue
    ) -> SSAValue:
        """A value of the body at `point`. `given` has the elements of some operands, by position."""
        values: dict[SSAValue, Value] = {}
        positions: dict[SSAValue, int] = {argument: position for position, argument in enumerate(op.body.args)}

        def value_of(value: SSAValue) -> Value:
            """Operands are loaded where they are first used, which keeps fewer of them in registers at once."""
            if value not in values and value in positions:
                access = (*op.inputs, *op.outputs)[positions[value]]
                found = given.get(positions[value]) or access.value
                found = self.load(access.at(point)) if is_memref(found.type) else found
                values[value] = symbol(found) if value.type == INDEX else found
            return values[value] if value in values else dim_of(value) if value.type == INDEX else value

        for inner, operands in _needed_ops(op, point, wanted):
            result: Value
            if inner.name == "linalg.index":
                result = point[get(inner, "dim")]
            elif len(operands) < len(inner.operands):
                result = value_of(operands[0])
            else:
                result = self._apply(inner, list(map(value_of, operands)), may_fuse=inner in op.multiply_add)
            is_index = inner.results[0].type == INDEX
            values[inner.results[0]] = symbol(result) if is_index and isinstance(result, SSAValue) else result
        return self.widened(self._materialized(value_of(wanted)))

    def _apply(self, op: Operation, operands: list[Value], may_fuse: bool) -> Value:
        type, dims = op.results[0].type, [x for x in operands if not isinstance(x, SSAValue)]
        if op.name == "memref.load":
            return self.load(Access(op.operands[0], tuple(dims)))
        if type == INDEX and (constant := constant_int(op.results[0])) is not None:
            return constant
        if type == INDEX and op.name in INDEX_ARITHMETIC and (result := INDEX_ARITHMETIC[op.name](*dims)) is not None:
            return result
        values = list(map(self._materialized, operands))
        if any(is_vector(value.type) for value in values):
            values, type = list(map(self.widened, values)), self._vector_of(type)
            if self.piece.active is not None and "div" in op.name.replace("rem", "div") and op.name != "arith.divf":
                # A lane that does not exist holds 0, and dividing by that would trap.
                values[1] = self.emit.select(self.mask(), values[1], self.emit.constant(1, type))
        flags = {"fastmath": CONTRACT} if may_fuse else {}
        return self.emit.pure(op.name, values, type, **op.properties | flags)

    def _vector_of(self, element: Attribute) -> Attribute:
        return vector_type(self.piece.width, element)

    def widened(self, value: SSAValue) -> SSAValue:
        if is_vector(value.type) or self.piece.width == 1:
            return value
        return self.emit.pure("vector.broadcast", [value], self._vector_of(value.type))

    def mask(self) -> SSAValue:
        active = self.piece.width if self.piece.active is None else self.piece.active
        return self.emit.pure("vector.create_mask", [self.emit.index(active)], self._vector_of(I1))

    def _materialized(self, value: Value) -> SSAValue:
        if isinstance(value, SSAValue):
            return value
        if not isinstance(value, Expr) or not _varies(value):
            return self.emit.index(value)
        varying = {atom: weight for atom, weight in value.terms.items() if _varies(variable(atom))}
        terms = [self._combine("muli", self._atom(atom), weight) for atom, weight in varying.items()]
        return self._combine("addi", *terms, value - Expr(varying))

    def _atom(self, atom: Atom) -> SSAValue:
        match atom:
            case Symbol():
                return atom.value
            case Product():
                return self._combine("muli", *map(variable, atom.factors))
            case Binary(kind="mod"):
                return self._materialized(atom.lhs - variable(Binary("floordiv", atom.lhs, atom.rhs)) * atom.rhs)
            case Binary():
                return self._combine(f"{atom.kind}si", atom.lhs, atom.rhs)
        return self.emit.pure("vector.step", (), self._vector_of(INDEX))

    def _combine(self, name: str, *operands: Value) -> SSAValue:
        neutral = {"addi": 0, "muli": 1}.get(name)
        vectors = [self.widened(self._materialized(operand)) for operand in operands if operand != neutral]
        return functools.reduce(lambda a, b: self.emit.pure(f"arith.{name}", [a, b]), vectors)

    def _locate(self, access: Access) -> tuple[list[SSAValue], Dim]:
        """The buffer and indices of a first element, and how many elements after it each lane's lies."""

        def first_lane(atom: Atom) -> Dim:
            return 0 if isinstance(atom, Lane) else variable(atom)

        firsts = (substitute(subscript, first_lane) for subscript in access.subscripts)
        base = [0 if _varies(first) else first for first in firsts]
        moved = [subscript - first for subscript, first in zip(access.subscripts, base)]
        distance = dot(moved, strides_of(self.emit, access.value)) if any(moved) else 0
        return [access.value, *self.emit.indices(base)], distance

    def load(self, access: Access) -> SSAValue:
        key = (self.piece if any(map(_varies, access.subscripts)) else None, access)
        if key not in self.loaded:
            self.loaded[key] = self._load(access)
        return self.loaded[key]

    def _load(self, access: Access) -> SSAValue:
        (address, distance), element = self._locate(access), element_type(access.value.type)
        if distance == 0:
            return self.emit.value("memref.load", address, element)
        type = self._vector_of(element)
        if distance != self.piece.lane:
            operands = [self.widened(self._materialized(distance)), self.mask(), self.emit.constant(0, type)]
            return self.emit.value("vector.gather", [*address, *operands], type)
        if self.piece.active is None:
            return self.emit.value("vector.load", address, type)
        return self.emit.value("vector.maskedload", [*address, self.mask(), self.emit.constant(0, type)], type)

    def store(self, access: Access, value: SSAValue) -> None:
        address, distance = self._locate(access)
        if self.piece.width == 1:
            self.emit.op("memref.store", [value, *address])
        elif distance != self.piece.lane:
            self.emit.op("vector.scatter", [*address, self.widened(self._materialized(distance)), self.mask(), value])
        elif self.piece.active is None:
            self.emit.op("vector.store", [value, *address])
        else:
            self.emit.op("vector.maskedstore", [*address, self.mask(), value])


def strides_of(emit: Emitter, buffer: SSAValue) -> Shape:
    if is_row_major(buffer.type):
        return row_major_strides(shape_of(buffer))
    static, _ = static_layout(buffer.type)
    if None not in static:
        return mixed(static, ())
    types = [memref_type((), element_type(buffer.type)), *[INDEX] * (1 + 2 * len(static))]
    strides = emit.op("memref.extract_strided_metadata", [buffer], types).results[2 + len(static) :]
    return mixed(static, [value for value, known in zip(strides, static) if known is None])
