"""Converts between affine maps and symbolic subscripts."""

from collections.abc import Callable, Sequence
from functools import cache

from xdsl.dialects.builtin import AffineMapAttr
from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineDimExpr,
    AffineExpr,
    AffineMap,
)

from glow.dialects.index import Binary, Dim, Loop, Shape, ceildiv, loop


def identity(count: int) -> Shape:
    return tuple(map(loop, range(count)))


def is_affine(dim: Dim) -> bool:
    return isinstance(dim, int) or all(
        isinstance(atom, Loop)
        or (isinstance(atom, Binary) and atom.kind in _KINDS and isinstance(atom.rhs, int) and is_affine(atom.lhs))
        for atom in dim.terms
    )


_KINDS = {"floordiv": AffineBinaryOpKind.FloorDiv, "mod": AffineBinaryOpKind.Mod}


@cache
def to_map(count: int, subscripts: Shape) -> AffineMapAttr:
    return AffineMapAttr(AffineMap(count, 0, tuple(map(_to_affine, subscripts))))


def _to_affine(dim: Dim) -> AffineExpr:
    if isinstance(dim, int):
        return AffineConstantExpr(dim)
    total: AffineExpr = AffineConstantExpr(0)
    for atom, weight in dim.terms.items():
        if isinstance(atom, Binary):
            term: AffineExpr = AffineBinaryOpExpr(_KINDS[atom.kind], _to_affine(atom.lhs), _to_affine(atom.rhs))
        else:
            assert isinstance(atom, Loop)
            term = AffineDimExpr(atom.position)
        total += term * weight
    return total + dim.constant


@cache
def from_map(map: AffineMap) -> Shape:
    return apply_map(map, identity(map.num_dims))


def apply_map(map: AffineMap, arguments: Sequence[Dim]) -> Shape:
    """The results of an affine map, given its dimensions and then its symbols."""

    def apply(expr: AffineExpr) -> Dim:
        if isinstance(expr, AffineConstantExpr):
            return expr.value
        if isinstance(expr, AffineBinaryOpExpr):
            return _AFFINE_OPERATIONS[expr.kind](apply(expr.lhs), apply(expr.rhs))
        position: int = expr.position  # type: ignore[attr-defined]
        return arguments[position if isinstance(expr, AffineDimExpr) else map.num_dims + position]

    return tuple(apply(result) for result in map.results)


_AFFINE_OPERATIONS: dict[AffineBinaryOpKind, Callable[[Dim, Dim], Dim]] = {
    AffineBinaryOpKind.Add: lambda a, b: a + b,
    AffineBinaryOpKind.Mul: lambda a, b: a * b,
    AffineBinaryOpKind.Mod: lambda a, b: a % (b or 1),
    AffineBinaryOpKind.FloorDiv: lambda a, b: a // (b or 1),
    AffineBinaryOpKind.CeilDiv: lambda a, b: ceildiv(a, b or 1),
}
"""A division by zero may give anything."""
