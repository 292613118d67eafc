"""Decides whether linear inequalities can all hold, by eliminating their variables as Fourier and Motzkin did."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator

from glow.dialects.index import Atom, Binary, Dim, Expr, variable

MAX_INEQUALITIES = 400
"""Elimination can square their number at each step."""


def may_all_hold(nonnegative: Iterable[Dim]) -> bool:
    """False only if no integers make each expression at least 0. Any atom is a variable."""
    system = {fact for dim in nonnegative for fact in (dim, *_definitions(dim))}
    while len(system) <= MAX_INEQUALITIES:
        if any(isinstance(dim, int) and dim < 0 for dim in system):
            return False
        rows = {_tightened(dim) for dim in system if isinstance(dim, Expr)}
        if not rows:
            return True
        signs = Counter((atom, weight > 0) for row in rows for atom, weight in row.terms.items())
        atom = min((atom for atom, _ in signs), key=lambda atom: _cost(atom, rows, signs))
        lower = [row for row in rows if row.terms.get(atom, 0) > 0]
        upper = [row for row in rows if row.terms.get(atom, 0) < 0]
        system = {a * -b.terms[atom] + b * a.terms[atom] for a in lower for b in upper}
        system |= {row for row in rows if atom not in row.terms}
    return True


def _cost(atom: Atom, rows: Iterable[Expr], signs: Counter[tuple[Atom, bool]]) -> tuple[int, int]:
    """A variable whose weights are all 1 or -1 goes without loss, so those go first."""
    return max(abs(row.terms.get(atom, 0)) for row in rows), signs[atom, True] * signs[atom, False]


def _tightened(dim: Expr) -> Expr:
    """For integers, `2x - 1 >= 0` is `x - 1 >= 0`."""
    divisor = math.gcd(*dim.terms.values())
    return Expr({atom: weight // divisor for atom, weight in dim.terms.items()}, dim.constant // divisor)


def _definitions(dim: Dim) -> Iterator[Dim]:
    """What holds of the quotients and the remainders in an expression."""
    for atom in dim.terms if isinstance(dim, Expr) else ():
        if isinstance(atom, Binary) and atom.kind in ("floordiv", "mod") and isinstance(atom.rhs, int) and atom.rhs > 0:
            rest = atom.lhs - variable(Binary("floordiv", atom.lhs, atom.rhs)) * atom.rhs
            yield from (rest, atom.rhs - 1 - rest, *_definitions(atom.lhs))
            if atom.kind == "mod":
                yield from (variable(atom) - rest, rest - variable(atom))
