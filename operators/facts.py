"""What is known about sizes because it has been checked.

A failed check ends the run, so what it requires holds for all later ops of its block, and of the blocks inside them.
Every answer here errs on the safe side: False means only that there is no proof.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from weakref import WeakKeyDictionary

from xdsl.ir import SSAValue

from glow.dialects.emitter import Emitter
from glow.dialects.index import (
    BINARY,
    Atom,
    Binary,
    Dim,
    Expr,
    Product,
    Size,
    Symbol,
    is_nonnegative,
    leaves,
    product,
    variable,
)
from glow.operators.site import building_at, site

PROOF_DEPTH = 4
"""How many steps a proof may take."""
MAX_DIVISOR = 2**20
"""Divisions are not merged beyond this, lest the dividend overflow."""
RECENT_FACTS = 4
"""How many of the inequalities about one atom are tried, so that compile time stays linear in a model's size."""


@dataclass
class Facts:
    """What one block has added."""

    values: dict[Atom, Dim] = field(default_factory=dict)
    """Sizes and symbols that are equal to an expression in others."""
    nonnegative: dict[Atom, list[Expr]] = field(default_factory=lambda: defaultdict(list))
    """Expressions, under each of their atoms."""
    stretches: dict[Dim, list[Dim]] = field(default_factory=lambda: defaultdict(list))
    """For a size, the sizes that it equals unless it is 1."""
    broadcasts: dict[frozenset[Dim], Dim] = field(default_factory=dict)
    """What pairs of sizes have been broadcast to."""
    conditions: set[SSAValue] = field(default_factory=set)
    results: dict[Hashable, object] = field(default_factory=dict)
    """Of the functions that are `shared`, by function and arguments."""
    proofs: dict[tuple[Expr, int], bool] = field(default_factory=dict)
    """A cache, by expression and depth."""


_facts: WeakKeyDictionary[Emitter, Facts] = WeakKeyDictionary()


def local_facts() -> Facts:
    emit = site().outer
    return _facts.get(emit) or _facts.setdefault(emit, Facts())


def visible_facts() -> Iterator[Facts]:
    emit: Emitter | None = site().outer
    while emit is not None:
        if emit in _facts:
            yield _facts[emit]
        emit = emit.parent


@contextmanager
def supposing_zero(dim: Dim) -> Iterator[None]:
    """For asking what would follow. Nothing may be emitted meanwhile."""
    with building_at(replace(site(), outer=site().outer.nested())):
        learn_zero(dim)
        yield


def simplified(dim: Dim) -> Dim:
    """An equal expression, in which sizes that are known to be the same are spelt the same."""
    if isinstance(dim, int):
        return dim
    return sum((_simplified_atom(atom) * weight for atom, weight in dim.terms.items()), start=dim.constant)


def _simplified_atom(atom: Atom) -> Dim:
    if isinstance(atom, Product):
        return product(map(_simplified_atom, atom.factors))
    if isinstance(atom, Binary):
        a, b = simplified(atom.lhs), simplified(atom.rhs)
        if atom.kind in ("floordiv", "mod"):
            return _quotient(a, b or 1) if atom.kind == "floordiv" else a % (b or 1)
        for low, high in ((a, b), (b, a)):
            if _proves(high - low):
                return low if atom.kind == "min" else high
        return BINARY[atom.kind](a, b)
    value = next((facts.values[atom] for facts in visible_facts() if atom in facts.values), None)
    return variable(atom) if value is None else simplified(value)


def _quotient(dividend: Dim, divisor: Dim) -> Dim:
    """Two floor divisions in a row are one, which is how exporters write the size after strided convolutions."""
    if isinstance(dividend, Expr) and isinstance(divisor, int) and divisor > 0:
        for atom, weight in dividend.terms.items():
            match atom:
                case Binary(kind="floordiv", rhs=int(inner)) if weight == 1 and 0 < inner * divisor < MAX_DIVISOR:
                    return (atom.lhs + (dividend - variable(atom)) * inner) // (inner * divisor)
    return dividend // divisor


def is_at_least(a: Dim, b: Dim) -> bool:
    return _proves(simplified(a - b))


def is_equal(a: Dim, b: Dim) -> bool:
    difference = simplified(a - b)
    return _proves(difference) and _proves(-difference)


def is_different(a: Dim, b: Dim) -> bool:
    difference = simplified(a - b)
    if isinstance(difference, Expr) and difference.constant % math.gcd(*difference.terms.values()):
        return True
    return _proves(difference - 1) or _proves(-difference - 1)


def _proves(dim: Dim, depth: int = PROOF_DEPTH) -> bool:
    """Whether `dim` is shown not to be negative."""
    if isinstance(dim, int):
        return dim >= 0
    proofs = local_facts().proofs
    if (dim, depth) not in proofs:
        proofs[dim, depth] = is_nonnegative(dim) or (
            depth > 0 and any(all(_proves(goal, depth - 1) for goal in goals) for goals in _subgoals(dim))
        )
    return proofs[dim, depth]


def _subgoals(dim: Expr) -> Iterator[tuple[Dim, ...]]:
    """Each way to get rid of an atom: if no expression in the tuple is negative, then neither is `dim`."""
    for atom, weight in dim.terms.items():
        for facts in visible_facts():
            for fact in facts.nonnegative.get(atom, [])[-RECENT_FACTS:]:
                if fact.terms[atom] * weight > 0:
                    yield (dim * abs(fact.terms[atom]) - fact * abs(weight),)
        rest = dim - variable(atom) * weight
        match atom:
            case Binary(kind="min" | "max"):
                cases, is_least = _cases(dim, atom)
                yield from [cases] if is_least else zip(cases)
            case Binary(kind="floordiv", rhs=int(divisor)) if divisor > 0:
                # Times its divisor, a quotient falls short of the dividend by less than that divisor.
                multiple = atom.lhs - (divisor - 1 if weight > 0 else 0)
                yield (rest * divisor + multiple * weight + divisor - 1,)
            case Product() if weight > 0:
                yield (rest, *map(variable, atom.factors))


def _cases(dim: Expr, atom: Binary) -> tuple[tuple[Dim, Dim], bool]:
    """What `dim` is for each side of a minimum or maximum in it, and whether it is the lesser of the two."""
    weight = dim.terms[atom]
    rest = dim - variable(atom) * weight
    return (rest + atom.lhs * weight, rest + atom.rhs * weight), (atom.kind == "min") == (weight > 0)


def learn_nonnegative(dim: Dim) -> None:
    dim = simplified(dim)
    if isinstance(dim, int) or is_nonnegative(dim):
        return
    facts = local_facts()
    facts.proofs.clear()
    extreme = next((atom for atom in dim.terms if isinstance(atom, Binary) and atom.kind in ("min", "max")), None)
    if extreme is not None:
        cases, is_least = _cases(dim, extreme)
        possible = [case for case in cases if is_least or not _proves(-case - 1)]
        for case in possible if is_least or len(possible) == 1 else ():
            learn_nonnegative(case)
    for atom in dim.terms:
        facts.nonnegative[atom].append(dim)
    facts.proofs.clear()


def learn_zero(dim: Dim) -> None:
    dim = simplified(dim)
    if isinstance(dim, int):
        return
    if (solution := _solved(dim)) is None:
        learn_nonnegative(dim)
        learn_nonnegative(-dim)
        return
    atom, value = solution
    outdated = [fact for facts in visible_facts() for fact in facts.nonnegative.get(atom, [])[-RECENT_FACTS:]]
    local_facts().values[atom] = value
    local_facts().proofs.clear()
    for fact in (*outdated, *([value] if is_nonnegative(variable(atom)) else [])):
        learn_nonnegative(fact)


def _solved(zero: Expr) -> tuple[Atom, Dim] | None:
    """An atom, and its value in terms of the others. Symbols give way to sizes, which say more."""
    zero_in_lowest_terms = zero // math.gcd(zero.constant, *zero.terms.values())
    assert isinstance(zero_in_lowest_terms, Expr)
    solutions = [
        (atom, variable(atom) - zero_in_lowest_terms * weight)
        for atom, weight in reversed(zero_in_lowest_terms.terms.items())
        if isinstance(atom, Symbol | Size) and abs(weight) == 1
    ]
    usable = [
        (atom, value)
        for atom, value in solutions
        if atom not in leaves(value) and (isinstance(atom, Symbol) or is_nonnegative(value))
    ]
    return min(usable, key=lambda solution: isinstance(solution[0], Size), default=None)
