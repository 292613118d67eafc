"""Arithmetic in WGSL, with none of its optional features.

An integer of up to 32 bits, or an index, is held in a u32 with zeros above it, and an i64 in two. An f16 is held in an
f32. helpers.wgsl has the functions that the expressions call.
"""

import math
import struct

from xdsl.dialects.builtin import IntegerType, f16
from xdsl.ir import Attribute, Operation

from glow.dialects.attributes import get
from glow.dialects.extensions.common import predicate_of
from glow.dialects.locations import located
from glow.dialects.types import F32, I1, I64, INDEX, bit_width, is_float
from glow.support.errors import UnsupportedError

_RELATIONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_FLOATS = {
    **{name: f"{{0}} {sign} {{1}}" for name, sign in (("addf", "+"), ("subf", "-"), ("mulf", "*"), ("divf", "/"))},
    **{name: f"{name}({{0}})" for name in ("ceil", "floor", "sqrt", "trunc")},
    **{name: f"{name}({{0}}, {{1}})" for name in ("copysign", "maximumf", "maxnumf", "minimumf", "minnumf")},
    "negf": "-{0}",
    "absf": "abs({0})",
    "roundeven": "round({0})",
    "rsqrt": "inverseSqrt({0})",
    "exp": "exponential({0})",
    "fma": "fma({0}, {1}, {2})",
    "extf": "{0}",
    "truncf": "{0}",
}
_OPERATORS = {"addi": "+", "subi": "-", "muli": "*", "divui": "/", "remui": "%", "andi": "&", "ori": "|", "xori": "^"}
_INTEGERS = {
    # 0 and 1 are the operands as they are held, and 2 and 3 as signed numbers.
    **{name: f"{{0}} {sign} {{1}}" for name, sign in _OPERATORS.items()},
    "shli": "{0} << ({1} & 31u)",
    "shrui": "{0} >> ({1} & 31u)",
    "shrsi": "u32({2} >> ({1} & 31u))",
    "divsi": "u32({2} / {3})",
    "remsi": "u32(remainder({2}, {3}))",
    "floordivsi": "u32(floor_divide({2}, {3}))",
    "maxsi": "u32(max({2}, {3}))",
    "minsi": "u32(min({2}, {3}))",
    "absi": "u32(abs({2}))",
    "maxui": "max({0}, {1})",
    "minui": "min({0}, {1})",
}
_BITWISE = ("andi", "ori", "xori")
_INTEGER_CASTS = ("extsi", "extui", "trunci", "index_cast", "index_castui")


def held_type(type: Attribute) -> str:
    if type in (F32, f16):
        return "f32"
    if type != INDEX and not (isinstance(type, IntegerType) and type.bitwidth in (1, 8, 16, 32, 64)):
        raise UnsupportedError(f"WGSL has no {type}")
    return "bool" if type == I1 else "vec2<u32>" if type == I64 else "u32"


def from_bits(bits: str, type: Attribute) -> str:
    """A value of up to 32 bits, from a u32 that holds them."""
    forms: dict[Attribute, str] = {F32: "bitcast<f32>({})", f16: "from_half({})", I1: "({} != 0u)"}
    return forms.get(type, "{}").format(bits)


def to_bits(value: str, type: Attribute) -> str:
    forms: dict[Attribute, str] = {F32: "bitcast<u32>({})", f16: "to_half({})", I1: "u32({})"}
    return forms.get(type, "{}").format(value)


def expression(op: Operation, operands: list[str]) -> str:
    name, type = op.name.partition(".")[2], op.results[0].type
    source = op.operands[-1].type if op.operands else type
    for known in (type, source):
        held_type(known)
    if name == "constant":
        return _constant(get(op, "value"), type)
    if name == "select":
        return f"select({operands[2]}, {operands[1]}, {operands[0]})"
    if name == "bitcast":
        return operands[0] if type == source else from_bits(to_bits(operands[0], source), type)
    if name == "cmpf":
        return _compare_floats(predicate_of(op), *operands)
    if name == "cmpi":
        return _compare_integers(predicate_of(op), operands[0], operands[1], source)
    if name in _INTEGER_CASTS:
        return _resized(operands[0], source, type, is_signed=name in ("extsi", "index_cast"))
    if name in ("fptosi", "fptoui"):
        if type == I64:
            return f"{name}64({operands[0]})"
        return _narrowed(f"fptosi32({operands[0]})" if name == "fptosi" else f"u32({operands[0]})", type)
    if is_float(type):
        text = _to_float(name, operands[0], source) if name.endswith("tofp") else _FLOATS[name].format(*operands)
        return f"from_half(to_half({text}))" if type == f16 else text
    return _integer(op, name, operands, type)


def _width(type: Attribute) -> int:
    return 32 if type == INDEX else bit_width(type)


def _constant(value: float, type: Attribute) -> str:
    if is_float(type):
        # WGSL has no literal for these, and refuses to compute them from constants.
        is_special = not math.isfinite(value) or (abs(value) < 2**-126 and value != 0) or abs(value) >= 2**127
        bits = struct.unpack("<I", struct.pack("<f", value))[0]
        return f"float_of({bits:#x}u)" if is_special or bits == 2**31 else f"{value!r}f"
    if type == I1:
        return "true" if value else "false"
    high, low = divmod(int(value) % 2 ** _width(type), 2**32)
    return f"vec2({low}u, {high}u)" if type == I64 else f"{low}u"


def _signed(value: str, type: Attribute) -> str:
    word = f"i32({value})"
    return word if _width(type) == 32 else f"extractBits({word}, 0u, {_width(type)}u)"


def _narrowed(word: str, type: Attribute) -> str:
    return word if _width(type) == 32 else from_bits(f"(({word}) & {2 ** _width(type) - 1}u)", type)


def _resized(value: str, source: Attribute, type: Attribute, is_signed: bool) -> str:
    if source == I64:
        return _narrowed(f"{value}.x", type)
    word = f"u32({_signed(value, source)})" if is_signed else to_bits(value, source)
    return f"{'extend64' if is_signed else 'low64'}({word})" if type == I64 else _narrowed(word, type)


def _to_float(name: str, value: str, source: Attribute) -> str:
    if source == I64:
        return f"{name}64({value})"
    return f"f32({_signed(value, source) if name == 'sitofp' else to_bits(value, source)})"


def _integer(op: Operation, name: str, operands: list[str], type: Attribute) -> str:
    if name not in _INTEGERS:
        raise UnsupportedError(located(op, "cannot be part of a WGSL kernel"))
    if name in _BITWISE:
        return f"{operands[0]} != {operands[1]}" if (type, name) == (I1, "xori") else _INTEGERS[name].format(*operands)
    if type == I64:
        return f"{name}64({', '.join(operands)})"
    pair = operands[0], operands[-1]
    return _narrowed(_INTEGERS[name].format(*(to_bits(x, type) for x in pair), *(_signed(x, type) for x in pair)), type)


def _compare_integers(predicate: str, a: str, b: str, type: Attribute) -> str:
    relation, is_signed = _RELATIONS[predicate[-2:]], predicate[0] == "s"
    if type == I64:
        return f"({'order_signed64' if is_signed else 'order64'}({a}, {b}) {relation} 0)"
    left, right = (_signed(x, type) if is_signed else to_bits(x, type) for x in (a, b))
    return f"({left} {relation} {right})"


def _compare_floats(predicate: str, a: str, b: str) -> str:
    """WGSL's compilers may assume that there is no NaN, so a NaN is told by its bits."""
    unordered = f"(is_nan({a}) | is_nan({b}))"
    whole = {"true": "true", "false": "false", "uno": unordered, "ord": f"!{unordered}"}
    if predicate in whole:
        return whole[predicate]
    relation = f"({a} {_RELATIONS[predicate[1:]]} {b})"
    return f"{relation} | {unordered}" if predicate[0] == "u" else f"{relation} & !{unordered}"
