"""Lets xDSL's affine expressions multiply and divide by symbols, as in `d0 * s0` and `d0 mod s1`."""

from collections.abc import Callable
from functools import cache
from typing import Any

from xdsl.ir.affine import AffineBinaryOpExpr, AffineBinaryOpKind, AffineDimExpr, AffineExpr
from xdsl.parser.affine_parser import AffineParser
from xdsl.utils.exceptions import ParseError
from xdsl.utils.mlir_lexer import MLIRToken

_METHODS = {
    "__mul__": AffineBinaryOpKind.Mul,
    "__floordiv__": AffineBinaryOpKind.FloorDiv,
    "ceil_div": AffineBinaryOpKind.CeilDiv,
    "__mod__": AffineBinaryOpKind.Mod,
}
_combine = AffineParser._create_binop_expr


@cache
def install() -> None:
    for name, kind in _METHODS.items():
        setattr(AffineExpr, name, _or_as_written(getattr(AffineExpr, name), kind))
    AffineParser._create_binop_expr = _combine_if_semi_affine  # type: ignore[method-assign]


def _or_as_written(simplified: Callable[..., AffineExpr], kind: AffineBinaryOpKind) -> Callable[..., AffineExpr]:
    def method(lhs: AffineExpr, rhs: Any) -> AffineExpr:
        try:
            return simplified(lhs, rhs)
        except (NotImplementedError, ZeroDivisionError):
            return AffineBinaryOpExpr(kind, lhs, AffineExpr.constant(rhs) if isinstance(rhs, int) else rhs)

    return method


def _combine_if_semi_affine(self: AffineParser, lhs: AffineExpr, rhs: AffineExpr, binop: MLIRToken) -> AffineExpr:
    if binop.text == "*" and _has_dimension(lhs) and _has_dimension(rhs):
        raise ParseError(binop.span, "the expression is not affine: one factor must be made of symbols and numbers")
    if binop.text in ("floordiv", "ceildiv", "mod") and _has_dimension(rhs):
        raise ParseError(binop.span, "the expression is not affine: a divisor must be made of symbols and numbers")
    return _combine(self, lhs, rhs, binop)


def _has_dimension(expr: AffineExpr) -> bool:
    return any(isinstance(part, AffineDimExpr) for part in expr.dfs())
