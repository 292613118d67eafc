"""The rare functions of the math dialect, as common ones."""

from xdsl.ir import Operation, SSAValue

from glow.dialects.emitter import Emitter, Values
from glow.dialects.index import Dim
from glow.dialects.patterns import Outcome
from glow.dialects.types import F32, bit_width, dtype_of, element_type, is_narrow_float, like
from glow.passes.common.decompositions.elementwise import decomposes_elements
from glow.support.dtypes import limits


@decomposes_elements("math.isnan", "math.isinf", "math.isfinite", "math.isnormal")
def _classified(emit: Emitter, op: Operation, x: SSAValue) -> Outcome:
    if op.name == "math.isnan":
        return emit.compare("uno", x, x)
    # Not every narrow float can hold an infinity.
    size = emit.pure("math.absf", [emit.pure("arith.extf", [x], like(x.type, F32)) if is_narrow_float(x.type) else x])
    infinity = emit.constant(float("inf"), size.type)
    if op.name != "math.isnormal":
        return emit.compare("oeq" if op.name == "math.isinf" else "olt", size, infinity)
    smallest = emit.constant(float(limits(dtype_of(element_type(x.type))).smallest_normal), size.type)
    return emit.pure("arith.andi", [emit.compare("oge", size, smallest), emit.compare("olt", size, infinity)])


@decomposes_elements("math.clampf")
def _clamped(emit: Emitter, _: Operation, x: SSAValue, low: SSAValue, high: SSAValue) -> Outcome:
    return emit.pure("arith.maximumf", [emit.pure("arith.minimumf", [x, high]), low])


@decomposes_elements("math.sincos")
def _sine_and_cosine(emit: Emitter, _: Operation, x: SSAValue) -> Outcome:
    return emit.pure("math.sin", [x]), emit.pure("math.cos", [x])


@decomposes_elements("math.ipowi")
def _integer_power(emit: Emitter, _: Operation, base: SSAValue, exponent: SSAValue) -> Outcome:
    """By squaring. A negative power is 0, unless the base is 1 or -1."""
    zero, one = emit.constant(0, base.type), emit.constant(1, base.type)

    def step(inner: Emitter, _: Dim, carried: Values) -> Values:
        power, square, bits = carried
        is_odd = inner.compare("ne", inner.pure("arith.andi", [bits, one]), zero)
        power = inner.select(is_odd, inner.pure("arith.muli", [power, square]), power)
        return power, inner.pure("arith.muli", [square, square]), inner.pure("arith.shrui", [bits, one])

    power = emit.loop(0, bit_width(base.type), step, [one, base, exponent])[0]
    is_unit = emit.compare("eq", emit.pure("math.absi", [base]), one)
    return emit.select(emit.pure("arith.ori", [is_unit, emit.compare("sge", exponent, zero)]), power, zero)
