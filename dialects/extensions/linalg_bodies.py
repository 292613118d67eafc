"""The bodies of the named linalg ops. Each takes an emitter and every operand's element, and gives the new one."""

from collections.abc import Callable

from xdsl.dialects.builtin import ComplexType
from xdsl.ir import Attribute, SSAValue

from glow.dialects.attributes import integer
from glow.dialects.emitter import Emitter
from glow.dialects.types import F32, F64, I1, I32, INDEX, bit_width, is_float

Body = Callable[..., SSAValue]

_ARITHMETIC = {
    "add": ("addf", "addi", "ori"),
    "sub": ("subf", "subi", "subi"),
    "mul": ("mulf", "muli", "andi"),
    "div": ("divf", "divsi", "divsi"),
    "div_unsigned": ("divui", "divui", "divui"),
    "max": ("maximumf", "maxsi", "maxsi"),
    "min": ("minimumf", "minsi", "minsi"),
    "max_unsigned": ("maximumf", "maxui", "maxui"),
    "min_unsigned": ("minimumf", "minui", "minui"),
}
"""The op for floats, for integers and for booleans."""


def converted(emit: Emitter, value: SSAValue, type: Attribute, sign: str) -> SSAValue:
    """`sign` is "si" or "ui"."""
    if value.type == type:
        return value
    if INDEX in (value.type, type):
        return emit.value("arith.index_cast", [value], type)
    if is_float(value.type) and is_float(type) and bit_width(value.type) == bit_width(type):
        return converted(emit, converted(emit, value, F32, sign), type, sign)
    widens = bit_width(value.type) < bit_width(type)
    if is_float(value.type):
        name = ("extf" if widens else "truncf") if is_float(type) else f"fpto{sign}"
    else:
        name = f"{sign}tofp" if is_float(type) else f"ext{sign}" if widens else "trunci"
    return emit.value(f"arith.{name}", [value], type)


def _apply(emit: Emitter, kind: str, a: SSAValue, b: SSAValue) -> SSAValue:
    if isinstance(a.type, ComplexType):
        return emit.pure(f"complex.{kind}", (a, b))
    floats, integers, booleans = _ARITHMETIC[kind]
    return emit.pure(f"arith.{floats if is_float(a.type) else booleans if a.type == I1 else integers}", (a, b))


def multiply_add(emit: Emitter, a: SSAValue, b: SSAValue, total: SSAValue) -> SSAValue:
    return _apply(emit, "add", total, _apply(emit, "mul", a, b))


def quantized_multiply_add(
    emit: Emitter, a: SSAValue, b: SSAValue, a_zero: SSAValue, b_zero: SSAValue, total: SSAValue
) -> SSAValue:
    return multiply_add(emit, _apply(emit, "sub", a, a_zero), _apply(emit, "sub", b, b_zero), total)


def pooling(kind: str) -> Body:
    return lambda emit, x, _, total: _apply(emit, "add" if kind == "sum" else kind, total, x)


def random_element(emit: Emitter, low: SSAValue, high: SSAValue, seed: SSAValue, output: SSAValue) -> SSAValue:
    """A step of a linear congruential generator for each subscript, with the constants of upstream's definition."""
    state = seed
    for axis in range(2):
        position = converted(emit, emit.value("linalg.index", (), INDEX, dim=integer(axis)), I32, "si")
        scaled = _apply(emit, "mul", _apply(emit, "add", position, state), emit.constant(1103515245, I32))
        state = _apply(emit, "add", scaled, emit.constant(12345, I32))
    shifted = _apply(emit, "add", emit.constant(2**31 - 1, F64), converted(emit, state, F64, "si"))
    scale = _apply(emit, "mul", _apply(emit, "sub", high, low), emit.constant(2.3283064e-10, F64))
    return converted(emit, _apply(emit, "add", _apply(emit, "mul", shifted, scale), low), output.type, "si")


def _binary(kind: str) -> Body:
    return lambda emit, a, b, _: _apply(emit, kind, a, b)


def _calling(name: str) -> Body:
    return lambda emit, *values: emit.pure(name, values[:-1])


_MATH = ("ceil", "erf", "exp", "floor", "log", "round", "rsqrt", "sqrt", "tanh")

ELEMENTWISE: dict[str, tuple[int, Body]] = {
    **{kind: (2, _binary(kind)) for kind in _ARITHMETIC},
    **{name: (1, _calling(f"math.{name}")) for name in _MATH},
    "abs": (1, _calling("math.absf")),
    "negf": (1, _calling("arith.negf")),
    "powf": (2, _calling("math.powf")),
    "select": (3, _calling("arith.select")),
    "square": (1, lambda emit, x, _: _apply(emit, "mul", x, x)),
    "reciprocal": (1, lambda emit, x, _: _apply(emit, "div", emit.constant(1, x.type), x)),
}
"""For each function, the number of its inputs and its body."""
