"""The arith and math dialects, on arrays. Integers are stored signed; an unsigned op views them otherwise."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from xdsl.ir import Operation

from glow.dialects.extensions.common import predicate_of
from glow.dialects.types import dtype_of, element_type
from glow.support.arrays import Array, DType
from glow.support.dtypes import bits_of, is_narrow_float


def _unsigned(x: Array) -> Array:
    if x.dtype.kind == "b":
        return x
    return x.view(f"uint{bits_of(x.dtype)}").astype(f"u{x.itemsize}", copy=False)


def _signed(x: Array) -> Array:
    """As a one-bit integer, true is -1."""
    if x.dtype.kind == "b":
        return -x.astype(np.int8)
    return x.astype(np.int8) if bits_of(x.dtype) < 8 else x


def widened(x: Array) -> Array:
    """A narrow float as float32, in which arithmetic on it is done."""
    return x.astype(np.float32) if is_narrow_float(x.dtype) else x


def _rounded(x: Array, dtype: DType) -> Array:
    if x.dtype == np.float64 and is_narrow_float(dtype):
        # ml_dtypes rounds to float32 first. If that step rounds to odd, it cannot make a tie for the second.
        near = x.astype(np.float32)
        inexact, past = (near < x) | (near > x), np.abs(near) > np.abs(x)
        x = np.asarray(near.view(np.uint32) - past | inexact).view(np.float32)
    return x.astype(dtype, copy=False)


def _truncated(x: Array, dtype: DType) -> Array:
    """Out of range it gives the lowest integer, as the native code does."""
    limit = 2 ** (bits_of(dtype) - 1)
    return np.where(np.abs(x) < float(limit), x.astype(np.int64), -limit).astype(dtype)


def _extreme(pick: np.ufunc, merge_signs: np.ufunc) -> Callable[..., Any]:
    """Unlike numpy's, it takes -0.0 to be below 0.0."""
    return lambda a, b: np.where(
        a == b, np.where(merge_signs(np.signbit(a), np.signbit(b)), -np.abs(a), np.abs(a)), pick(a, b)
    )


def _on_unsigned(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *operands: function(*map(_unsigned, operands))


def _on_signed(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *operands: function(*map(_signed, operands))


def _same(x: Array) -> Array:
    return x


REDUCERS: dict[str, np.ufunc] = {
    **dict.fromkeys(("arith.addf", "arith.addi"), np.add),
    **dict.fromkeys(("arith.mulf", "arith.muli"), np.multiply),
    **dict.fromkeys(("arith.maximumf", "arith.maxsi"), np.maximum),
    **dict.fromkeys(("arith.minimumf", "arith.minsi"), np.minimum),
    "arith.maxnumf": np.fmax,
    "arith.minnumf": np.fmin,
    "arith.andi": np.bitwise_and,
    "arith.ori": np.bitwise_or,
    "arith.xori": np.bitwise_xor,
}
"""The ops that numpy can reduce with."""

_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: _on_signed(function) for name, function in REDUCERS.items()},
    **dict.fromkeys(("arith.subf", "arith.subi"), _on_signed(np.subtract)),
    **dict.fromkeys(("arith.extf", "arith.truncf"), _same),
    **dict.fromkeys(("arith.extsi", "arith.trunci", "arith.sitofp", "arith.index_cast"), _signed),
    **dict.fromkeys(("arith.extui", "arith.uitofp", "arith.index_castui"), _unsigned),
    "arith.fptoui": lambda x: x.astype(np.uint64),
    "arith.maximumf": _extreme(np.maximum, np.logical_and),
    "arith.minimumf": _extreme(np.minimum, np.logical_or),
    "arith.divf": np.divide,
    "arith.remf": np.fmod,
    "arith.negf": np.negative,
    "arith.divsi": lambda a, b: (a - np.fmod(a, b)) // b,
    "arith.remsi": np.fmod,
    "arith.floordivsi": np.floor_divide,
    "arith.ceildivsi": lambda a, b: -(-a // b),
    "arith.divui": _on_unsigned(np.floor_divide),
    "arith.remui": _on_unsigned(np.remainder),
    "arith.maxui": _on_unsigned(np.maximum),
    "arith.minui": _on_unsigned(np.minimum),
    "arith.shli": np.left_shift,
    "arith.shrsi": np.right_shift,
    "arith.shrui": _on_unsigned(np.right_shift),
    "math.absf": np.abs,
    "math.absi": np.abs,
    "math.erf": np.vectorize(math.erf, otypes=[np.float64]),
    "math.fma": lambda a, b, c: a.astype(np.float64) * b + c,
    "math.powf": np.power,
    "math.roundeven": np.rint,
    "math.rsqrt": lambda x: 1 / np.sqrt(x),
    **{
        f"math.{name}": getattr(np, name)
        for name in (
            *("acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cos", "cosh", "sin", "sinh", "tan", "tanh"),
            *("cbrt", "ceil", "copysign", "exp", "exp2", "expm1", "floor", "log", "log10", "log1p", "log2"),
            *("sqrt", "trunc"),
        )
    },
}
_ORDERS = {
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
}


def _compare(op: Operation, a: Array, b: Array) -> Any:
    predicate = predicate_of(op)
    if op.name == "arith.cmpi":
        view = _unsigned if predicate.startswith("u") else _signed
        return _ORDERS[predicate[-2:]](view(a), view(b))
    unordered = np.isnan(a) | np.isnan(b)
    special = {"ord": ~unordered, "uno": unordered, "true": unordered | True, "false": unordered & False}
    if predicate in special:
        return special[predicate]
    return np.where(unordered, predicate.startswith("u"), _ORDERS[predicate[1:]](a, b))


def evaluate_arithmetic(op: Operation, operands: Sequence[Array]) -> Array | None:
    """None if the op is not arithmetic."""
    if op.name in ("arith.cmpi", "arith.cmpf"):
        return np.asarray(_compare(op, *map(widened, operands)))
    if op.name == "arith.select":
        return np.asarray(np.where(*operands))
    if op.name not in ("arith.bitcast", "arith.fptosi") and op.name not in _FUNCTIONS:
        return None
    dtype = dtype_of(element_type(op.results[0].type))
    if op.name == "arith.bitcast":
        return operands[0].view(dtype)
    if op.name == "arith.fptosi":
        return _truncated(widened(operands[0]), dtype)
    result = np.asarray(_FUNCTIONS[op.name](*map(widened, operands)))
    if dtype.kind == "b" and result.dtype.kind in "iu":
        result = result & 1
    return _rounded(np.asarray(result), dtype)
