"""The arith and math dialects, on arrays. Integers are stored signed; an unsigned op views them otherwise."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from xdsl.ir import Operation

from glow.dialects.extensions.common import predicate_of
from glow.dialects.types import dtype_of, element_type
from glow.support.arrays import Array


def _unsigned(x: Array) -> Array:
    return x if x.dtype.kind == "b" else x.view(f"u{x.itemsize}")


def _signed(x: Array) -> Array:
    """As a one-bit integer, true is -1."""
    return -x.astype(np.int8) if x.dtype.kind == "b" else x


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
    **dict.fromkeys(("arith.extf", "arith.truncf", "arith.fptosi", "arith.trunci"), _same),
    **dict.fromkeys(("arith.extsi", "arith.sitofp", "arith.index_cast"), _signed),
    **dict.fromkeys(("arith.extui", "arith.uitofp", "arith.index_castui"), _unsigned),
    "arith.fptoui": lambda x: x.astype(np.uint64),
    "arith.divf": np.divide,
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
    "arith.select": np.where,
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
        return np.asarray(_compare(op, *operands))
    if op.name != "arith.bitcast" and op.name not in _FUNCTIONS:
        return None
    dtype = dtype_of(element_type(op.results[0].type))
    if op.name == "arith.bitcast":
        return operands[0].view(dtype)
    result = np.asarray(_FUNCTIONS[op.name](*operands))
    if dtype.kind == "b" and result.dtype.kind in "iu":
        result = result & 1
    return np.asarray(result).astype(dtype, copy=False)
