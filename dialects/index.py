"""Symbolic integer arithmetic, for sizes and subscripts.

A `Dim` is an int, or an `Expr`: a sum of terms over SSA values and loop variables, kept in a normal form so that equal
expressions compare equal. Arithmetic gives an int whenever the result is constant, so static shapes are simply the
case in which no `Expr` appears. Nothing here creates ops; `Emitter.index` does that when a value is needed.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Literal, NamedTuple, Self, TypeVar

from xdsl.ir import SSAValue

__all__ = ["Dim", "Shape", "as_loop", "bounds", "ceildiv", "is_multiple", "maximum", "minimum", "product", "symbol"]


class Loop(NamedTuple):
    """The variable of a structured op's loop."""

    position: int


class Lane(NamedTuple):
    """The position along an axis of a vector, which has this width there."""

    width: int
    axis: int = 0


class _SymbolKey(NamedTuple):
    value: SSAValue
    divisor: int
    kind: str
    """It tells a symbol from a `Size`."""


class Symbol(_SymbolKey):
    """An SSA value of index type, divided by a number that is known to divide it.

    What else is known of it does not matter to equality. Every atom is a tuple, since Python hashes those fastest.
    """

    nonnegative: bool
    limit: Dim | None
    """What the value itself never exceeds."""

    def __new__(cls, value: SSAValue, nonnegative: bool = False, divisor: int = 1, limit: Dim | None = None) -> Self:
        atom = tuple.__new__(cls, (value, divisor, "symbol"))
        atom.nonnegative, atom.limit = nonnegative, limit
        return atom


class Size(NamedTuple):
    """A dynamic size of a tensor or memref."""

    value: SSAValue
    axis: int


class Binary(NamedTuple):
    kind: Literal["floordiv", "mod", "min", "max"]
    lhs: Dim
    rhs: Dim


class _ProductKey(NamedTuple):
    powers: frozenset[tuple[Atom, int]]


class Product(_ProductKey):
    """Two or more atoms multiplied. Their order does not matter to equality."""

    factors: tuple[Atom, ...]

    def __new__(cls, factors: Sequence[Atom]) -> Self:
        atom = tuple.__new__(cls, (frozenset([(factor, factors.count(factor)) for factor in factors]),))
        atom.factors = tuple(factors)
        return atom


Atom = Loop | Lane | Symbol | Size | Binary | Product
Leaf = TypeVar("Leaf", Loop, Lane, Symbol, Size)


class Expr:
    """`constant` plus the sum of each atom in `terms` times its coefficient."""

    __slots__ = ("_bounds", "_count", "_hash", "_leaves", "constant", "terms")

    def __init__(self, terms: dict[Atom, int], constant: int = 0) -> None:
        self.terms, self.constant = terms, constant
        self._hash: int | None = None
        self._bounds: tuple[float, float] | None = None
        self._leaves: tuple[Atom, ...] | None = None
        self._count: int | None = None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Expr) and self.constant == other.constant and self.terms == other.terms

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash((frozenset(self.terms.items()), self.constant))
        return self._hash

    def __repr__(self) -> str:
        return "?"

    def __add__(self, other: Dim) -> Dim:
        if isinstance(other, int):
            return Expr(self.terms, self.constant + other) if other else self
        if not isinstance(other, Expr):
            return NotImplemented
        return _with_terms(self, other, 1)

    def __mul__(self, other: Dim) -> Dim:
        if isinstance(other, int):
            if other == 1:
                return self
            scaled = {atom: weight * other for atom, weight in self.terms.items()}
            return Expr(scaled, self.constant * other) if other else 0
        if not isinstance(other, Expr):
            return NotImplemented
        crossed = [
            (_product([*_factors(a), *_factors(b)]), x * y)
            for a, x in self.terms.items()
            for b, y in other.terms.items()
        ]
        return _sum(crossed, 0) + self * other.constant + (other - other.constant) * self.constant

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Dim:
        return self * -1

    def __sub__(self, other: Dim) -> Dim:
        return _with_terms(self, other, -1) if isinstance(other, Expr) else self + -other

    def __rsub__(self, other: int) -> Dim:
        return -self + other

    def __floordiv__(self, other: Dim) -> Dim:
        return _divide(self, other)[0]

    def __rfloordiv__(self, other: int) -> Dim:
        return _divide(other, self)[0]

    def __mod__(self, other: Dim) -> Dim:
        return _divide(self, other)[1]

    def __rmod__(self, other: int) -> Dim:
        return _divide(other, self)[1]


Dim = int | Expr
"""A size or a subscript: an int, or an expression that is known only at run time. It takes `+ - * // %` and `==`.

>>> n: Dim = shape_of(rows)[0]
>>> isinstance(n, int), (n + 3) - n, n * 8 // 4 == n + n
(False, 3, True)
"""
Shape = tuple[Dim, ...]
"""A tuple of `Dim`s.

>>> shape: Shape = shape_of(a)
>>> shape
(4, 8)
"""


def variable(atom: Atom) -> Expr:
    return Expr({atom: 1})


@cache
def loop(position: int) -> Expr:
    return variable(Loop(position))


def symbol(value: SSAValue, nonnegative: bool = False) -> Expr:
    """The `Dim` that stands for a value of index type, whatever that computes.

    >>> i = symbol(store.operands[2])
    >>> emit.index(i) is store.operands[2]
    True
    """
    return variable(Symbol(value, nonnegative))


def counter(value: SSAValue, start: Dim, stop: Dim, step: Dim) -> Dim:
    """The variable of a loop with a positive step, with what the loop's bounds say about it."""
    if not is_nonnegative(start):
        return symbol(value)
    divisor = math.gcd(common_factor(start), common_factor(step)) or 1
    limit = stop - 1
    if isinstance(step, int) and step > 0 and len(rests := remainders(stop - start, step) or ()) == 1:
        limit = stop - (max(rests) or step)
    return variable(Symbol(value, True, divisor, limit)) * divisor


def common_factor(dim: Dim) -> int:
    return dim if isinstance(dim, int) else math.gcd(dim.constant, *dim.terms.values())


def remainders(dim: Dim, divisor: int) -> set[int] | None:
    """The few remainders that `dim` may have, if they are known. A minimum has those of its two sides."""
    if isinstance(dim, int):
        return {dim % divisor}
    found = {dim.constant % divisor}
    for atom, weight in dim.terms.items():
        if weight % divisor == 0:
            continue
        if not isinstance(atom, Binary) or atom.kind not in ("min", "max"):
            return None
        left, right = remainders(atom.lhs * weight, divisor), remainders(atom.rhs * weight, divisor)
        if left is None or right is None:
            return None
        found = {(a + b) % divisor for a in found for b in left | right}
    return found


def is_multiple(dim: Dim, divisor: Dim) -> bool:
    """Whether it can be proved that `divisor` divides `dim`.

    >>> is_multiple(shape_of(rows)[0] * 8, 4), is_multiple(shape_of(rows)[0], 4)
    (True, False)
    """
    return isinstance(divisor, int) and remainders(dim, divisor) == {0}


def as_atom(dim: Dim) -> Atom | None:
    """The atom that `dim` is, if it is no more than that."""
    if isinstance(dim, Expr) and dim.constant == 0 and len(dim.terms) == 1:
        ((atom, weight),) = dim.terms.items()
        return atom if weight == 1 else None
    return None


def as_loop(dim: Dim) -> int | None:
    """The position of the loop, if a subscript is just that loop's variable.

    >>> [as_loop(subscript) for subscript in Structured.of(matmul).inputs[0].subscripts]
    [0, 2]
    """
    atom = as_atom(dim)
    return atom.position if isinstance(atom, Loop) else None


def leaves(dim: Dim) -> tuple[Atom, ...]:
    """The loops, lanes, symbols and sizes that `dim` depends on, each once."""
    if not isinstance(dim, Expr):
        return ()
    if dim._leaves is None:
        dim._leaves = tuple(dict.fromkeys([leaf for atom in dim.terms for leaf in _leaves_of(atom)]))
    return dim._leaves


def _leaves_of(atom: Atom) -> tuple[Atom, ...]:
    if isinstance(atom, Binary):
        return leaves(atom.lhs) + leaves(atom.rhs)
    if isinstance(atom, Product):
        return tuple(leaf for factor in atom.factors for leaf in _leaves_of(factor))
    return (atom,)


def atom_count(dim: Dim) -> int:
    """The length of an expression. A chain of ops can double it at each step, so whoever follows one needs a limit."""
    if isinstance(dim, int):
        return 0
    if dim._count is None:
        dim._count = sum(map(_atoms_in, dim.terms))
    return dim._count


def _atoms_in(atom: Atom) -> int:
    if isinstance(atom, Binary):
        return 1 + atom_count(atom.lhs) + atom_count(atom.rhs)
    return sum(map(_atoms_in, atom.factors)) if isinstance(atom, Product) else 1


def loops_in(dims: Iterable[Dim]) -> set[int]:
    return {leaf.position for dim in dims for leaf in leaves(dim) if isinstance(leaf, Loop)}


def substitute(dim: Dim, replacement: Callable[[Atom], Dim]) -> Dim:
    """Replaces every leaf, and simplifies again."""
    if isinstance(dim, int):
        return dim
    values = {leaf: replacement(leaf) for leaf in leaves(dim)}
    return _replaced(dim, {leaf: value for leaf, value in values.items() if as_atom(value) is not leaf})


def replace_leaves(dim: Dim, kind: type[Leaf], replacement: Callable[[Leaf], Dim]) -> Dim:
    """As `substitute`, for the leaves of one kind."""
    return _replaced(dim, {leaf: replacement(leaf) for leaf in leaves(dim) if isinstance(leaf, kind)})


def _replaced(dim: Dim, values: dict[Atom, Dim]) -> Dim:
    """A part that has none of these leaves stays as it is, with all that has been worked out for it."""
    if isinstance(dim, int) or values.keys().isdisjoint(leaves(dim)):
        return dim
    total: Dim = dim.constant
    for atom, weight in dim.terms.items():
        total += _atom_replaced(atom, values) * weight
    return total


def _atom_replaced(atom: Atom, values: dict[Atom, Dim]) -> Dim:
    if values.keys().isdisjoint(_leaves_of(atom)):
        return variable(atom)
    if isinstance(atom, Binary):
        return BINARY[atom.kind](_replaced(atom.lhs, values), _replaced(atom.rhs, values))
    if isinstance(atom, Product):
        return product(_atom_replaced(factor, values) for factor in atom.factors)
    return values[atom]


def at(dims: Iterable[Dim], point: Sequence[Dim]) -> Shape:
    """Subscripts, with each loop's variable set to its entry in `point`."""

    def entry(variable: Loop) -> Dim:
        return point[variable.position]

    return tuple([replace_leaves(dim, Loop, entry) if (x := as_loop(dim)) is None else point[x] for dim in dims])


def product(dims: Iterable[Dim]) -> Dim:
    """Multiplies them all.

    >>> product(shape_of(a))
    32
    """
    total: Dim = 1
    for dim in dims:
        total *= dim
    return total


def dot(dims: Iterable[Dim], weights: Iterable[Dim]) -> Dim:
    return sum((dim * weight for dim, weight in zip(dims, weights)), start=0)


def row_major_strides(shape: Sequence[Dim]) -> Shape:
    return tuple(product(shape[axis + 1 :]) for axis in range(len(shape)))


def delinearize(position: Dim, shape: Sequence[Dim]) -> Shape:
    """The row-major subscripts of a position. Linearising them again gives back the very same expression."""
    subscripts: list[Dim] = []
    for size in reversed(shape[1:]):
        quotient = position // (size or 1)
        subscripts.append(position - quotient * size)
        position = quotient
    return (position, *reversed(subscripts)) if shape else ()


def ceildiv(a: Dim, b: Dim) -> Dim:
    """The quotient, rounded up.

    >>> ceildiv(10, 4)
    3
    """
    return (a + b - 1) // b


def minimum(a: Dim, b: Dim) -> Dim:
    """The lesser of the two, which is one of them if that can be proved.

    >>> minimum(shape_of(rows)[0] + 4, 4)
    4
    """
    return a if is_nonnegative(b - a) else b if is_nonnegative(a - b) else variable(Binary("min", a, b))


def maximum(a: Dim, b: Dim) -> Dim:
    """The greater of the two, which is one of them if that can be proved.

    >>> maximum(shape_of(rows)[0], 0) == shape_of(rows)[0]
    True
    """
    return a if is_nonnegative(a - b) else b if is_nonnegative(b - a) else variable(Binary("max", a, b))


def is_nonnegative(dim: Dim) -> bool:
    """Whether that can be proved."""
    return bounds(dim)[0] >= 0


def bounds(dim: Dim) -> tuple[float, float]:
    """The least and the greatest value that `dim` could take.

    >>> bounds(shape_of(rows)[0] % 4)
    (0, 3)
    """
    if isinstance(dim, int):
        return dim, dim
    if dim._bounds is None:
        low: float = dim.constant
        high: float = dim.constant
        for atom, weight in dim.terms.items():
            least, most = _atom_bounds(atom)
            low += weight * (least if weight > 0 else most)
            high += weight * (most if weight > 0 else least)
        if low <= 0 and len(dim.terms) > 1:
            low = max(low, _least_by_limits(dim))
        dim._bounds = low, high
    return dim._bounds


def _least_by_limits(dim: Expr) -> float:
    """Puts a limit in the place of an atom that is subtracted, so that `n - i` is seen to be positive if `i < n`."""
    for atom, weight in dim.terms.items():
        if weight > 0:
            continue
        match atom:
            case Symbol(divisor=divisor, limit=Expr() as limit) | Binary("floordiv", Expr() as limit, int(divisor)):
                if divisor > 0 and weight % divisor == 0:
                    return bounds(dim - Expr({atom: weight}) + limit * (weight // divisor))[0]
    return -math.inf


def _atom_bounds(atom: Atom) -> tuple[float, float]:
    if isinstance(atom, Symbol):
        if atom.limit is not None:
            return 0, _floor_quotient(max(bounds(atom.limit)[1], 0), atom.divisor)
        nonnegative = atom.nonnegative
    elif isinstance(atom, Binary):
        return _binary_bounds(*atom)
    elif isinstance(atom, Lane):
        return 0, atom.width - 1
    else:
        nonnegative = not isinstance(atom, Product) or all(_atom_bounds(factor)[0] >= 0 for factor in atom.factors)
    return (0 if nonnegative else -math.inf), math.inf


def _binary_bounds(kind: str, lhs: Dim, rhs: Dim) -> tuple[float, float]:
    (low_a, high_a), (low_b, high_b) = bounds(lhs), bounds(rhs)
    if kind == "min":
        return min(low_a, low_b), min(high_a, high_b)
    if kind == "max":
        return max(low_a, low_b), max(high_a, high_b)
    if isinstance(rhs, int) and rhs > 0:
        return (0, rhs - 1) if kind == "mod" else (_floor_quotient(low_a, rhs), _floor_quotient(high_a, rhs))
    return (0 if low_a >= 0 and low_b >= 0 else -math.inf), math.inf


def _floor_quotient(bound: float, divisor: int) -> float:
    return bound if math.isinf(bound) else bound // divisor


def _sum(terms: Iterable[tuple[Atom, int]], constant: int) -> Dim:
    merged: dict[Atom, int] = {}
    for atom, weight in terms:
        merged[atom] = merged.get(atom, 0) + weight
    kept = {atom: weight for atom, weight in merged.items() if weight}
    return Expr(kept, constant) if kept else constant


def _with_terms(dim: Expr, other: Expr, sign: int) -> Dim:
    """Their sum or their difference."""
    terms, constant = dim.terms.copy(), dim.constant + sign * other.constant
    for atom, weight in other.terms.items():
        if total := terms.get(atom, 0) + sign * weight:
            terms[atom] = total
        else:
            del terms[atom]
    return Expr(terms, constant) if terms else constant


def _factors(atom: Atom) -> tuple[Atom, ...]:
    return atom.factors if isinstance(atom, Product) else (atom,)


def _product(factors: Sequence[Atom]) -> Atom:
    return factors[0] if len(factors) == 1 else Product(factors)


def _split(dim: Expr, divisor: int) -> tuple[Dim, Dim]:
    """A quotient and a rest, where the quotient takes the terms that `divisor` divides."""
    whole = [(atom, weight // divisor) for atom, weight in dim.terms.items() if weight % divisor == 0]
    rest = [(atom, weight) for atom, weight in dim.terms.items() if weight % divisor]
    return _sum(whole, dim.constant // divisor), _sum(rest, dim.constant % divisor)


def _is_below(dim: Dim, limit: int) -> bool:
    low, high = bounds(dim)
    return low >= 0 and high < limit


def _divide(dividend: Dim, divisor: Dim) -> tuple[Dim, Dim]:
    """The floor quotient and the remainder."""
    if isinstance(dividend, Expr) and isinstance(divisor, int) and divisor > 0:
        quotient, rest = _split(dividend, divisor)
        if isinstance(rest, int) or _is_below(rest, divisor):
            return quotient, rest
        # An aligned vector never straddles a multiple of the divisor, so its lanes share one quotient.
        step = math.gcd(divisor, *(weight for atom, weight in rest.terms.items() if not isinstance(atom, Lane)))
        steps, within = _split(rest, step)
        if 1 < step < divisor and _is_below(within, step):
            return quotient + steps // (divisor // step), steps % (divisor // step) * step + within
        return quotient + variable(Binary("floordiv", rest, divisor)), variable(Binary("mod", rest, divisor))
    if (exact := _exact_quotient(dividend, divisor)) is not None:
        return exact, 0
    remainder = variable(Binary("mod", dividend, divisor))
    # A quotient divides by 1 in place of 0 anyway, so a divisor that says so is spelt as one that does not.
    match as_atom(divisor):
        case Binary("max", size, 1) if is_nonnegative(size) and _exact_quotient(dividend, size) is None:
            divisor = size
    return variable(Binary("floordiv", dividend, divisor)), remainder


def _exact_quotient(dividend: Dim, divisor: Dim) -> Dim | None:
    """Long division of polynomials, which gives up on any remainder."""
    if not isinstance(divisor, Expr):
        return None
    leading, weight = max(divisor.terms.items(), key=lambda term: len(_factors(term[0])))
    needed = Counter(_factors(leading))
    quotient: Dim = 0
    for _ in range(len(dividend.terms) if isinstance(dividend, Expr) else 0):
        if isinstance(dividend, int):
            break
        divisible = [term for term in dividend.terms.items() if not needed - Counter(_factors(term[0]))]
        if not divisible:
            return None
        atom, coefficient = max(divisible, key=lambda term: len(_factors(term[0])))
        step = product(map(variable, (Counter(_factors(atom)) - needed).elements())) * (coefficient // weight)
        quotient, dividend = quotient + step, dividend - step * divisor
    return quotient if dividend == 0 else None


BINARY: dict[str, Callable[[Dim, Dim], Dim]] = {
    "floordiv": lambda a, b: a // (b or 1),
    "mod": lambda a, b: a % (b or 1),
    "min": minimum,
    "max": maximum,
}
