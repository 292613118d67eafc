"""Extended arithmetic, scaled casts and directed rounding, as plain arith ops."""

from xdsl.dialects.builtin import IntegerType, f8E8M0FNU
from xdsl.ir import Attribute, Operation, SSAValue

from glow.dialects.attributes import get
from glow.dialects.emitter import Emitter
from glow.dialects.extensions.arith import ROUNDING_MODES
from glow.dialects.patterns import Outcome
from glow.dialects.types import F32, I8, I32, I64, INDEX, bit_width, element_type, is_tensor, like
from glow.lowering.onnx_to_linalg.convert_elementwise_to_linalg import as_generic
from glow.passes.common.decompositions import decomposes
from glow.passes.common.decompositions.elementwise import decomposes_elements

F32_MANTISSA_BITS = 23


def _cast(emit: Emitter, name: str, value: SSAValue, element: Attribute) -> SSAValue:
    type = like(value.type, element)
    return value if value.type == type else emit.pure(f"arith.{name}", [value], type)


@decomposes_elements("arith.addui_extended")
def _add_with_carry(emit: Emitter, _: Operation, a: SSAValue, b: SSAValue) -> Outcome:
    total = emit.pure("arith.addi", [a, b])
    return total, emit.compare("ult", total, a)


@decomposes_elements("arith.mulsi_extended", "arith.mului_extended")
def _whole_product(emit: Emitter, op: Operation, a: SSAValue, b: SSAValue) -> Outcome:
    element, width = element_type(a.type), bit_width(a.type)
    narrow, wide = I64 if element == INDEX else element, IntegerType(2 * width)
    widen = "extsi" if op.name == "arith.mulsi_extended" else "extui"
    factors = [_cast(emit, widen, _cast(emit, "index_cast", x, narrow), wide) for x in (a, b)]
    shift = _cast(emit, "extui", emit.constant(width, like(a.type, narrow)), wide)
    high = _cast(emit, "trunci", emit.pure("arith.shrui", [emit.pure("arith.muli", factors), shift]), narrow)
    return emit.pure("arith.muli", [a, b]), _cast(emit, "index_cast", high, element)


def _resized(emit: Emitter, value: SSAValue, element: Attribute) -> SSAValue:
    return _cast(emit, "extf" if bit_width(value.type) < bit_width(element) else "truncf", value, element)


def _power_of_two(emit: Emitter, scale: SSAValue, element: Attribute) -> SSAValue:
    """Of a scale, only the exponent counts."""
    if element_type(scale.type) != f8E8M0FNU:
        bits = _cast(emit, "bitcast", _resized(emit, scale, F32), I32)
        exponent = emit.pure("arith.shrui", [bits, emit.constant(F32_MANTISSA_BITS, bits.type)])
        scale = _cast(emit, "bitcast", _cast(emit, "trunci", exponent, I8), f8E8M0FNU)
    return _resized(emit, scale, element)


@decomposes_elements("arith.scaling_extf")
def _scaled_up(emit: Emitter, op: Operation, x: SSAValue, scale: SSAValue) -> Outcome:
    element = element_type(op.results[0].type)
    return emit.pure("arith.mulf", [_resized(emit, x, element), _power_of_two(emit, scale, element)])


@decomposes_elements("arith.scaling_truncf")
def _scaled_down(emit: Emitter, op: Operation, x: SSAValue, scale: SSAValue) -> Outcome:
    quotient = emit.pure("arith.divf", [x, _power_of_two(emit, scale, element_type(x.type))])
    return emit.pure("arith.truncf", [quotient], op.results[0].type, **op.properties)


@decomposes("arith.truncf", when=lambda op: get(op, "roundingmode"))
def _rounded(op: Operation) -> Outcome:
    """The nearest value is right, or its neighbour is. The bits of a float's magnitude count its steps from zero."""
    mode, (x,), type = ROUNDING_MODES[get(op, "roundingmode")], op.operands, op.results[0].type
    # Most narrower floats have no infinity to step back from.
    if bit_width(type) < 16:
        return None
    if is_tensor(type):
        return as_generic(op)
    emit, wide = Emitter.at(op), element_type(x.type)
    nearest = emit.pure("arith.truncf", [x], type)
    bits = _cast(emit, "bitcast", nearest, IntegerType(bit_width(type)))

    def neighbour(step: str) -> SSAValue:
        return emit.pure("arith.bitcast", [emit.pure(step, [bits, emit.constant(1, bits.type)])], type)

    def excess(value: SSAValue) -> SSAValue:
        sizes = [emit.pure("math.absf", [y]) for y in (_resized(emit, value, wide), x)]
        return emit.pure("arith.subf", sizes)

    zero, smaller, larger = emit.constant(0, x.type), neighbour("arith.subi"), neighbour("arith.addi")
    inward = emit.select(emit.compare("ogt", excess(nearest), zero), smaller, nearest)
    outward = emit.select(emit.compare("olt", excess(nearest), zero), larger, nearest)
    if mode == "to_nearest_away":
        is_tie = emit.compare("oeq", excess(larger), emit.pure("arith.negf", [excess(nearest)]))
        return emit.select(is_tie, outward, nearest)
    if mode == "toward_zero":
        return inward
    return emit.select(emit.compare("ogt" if mode == "upward" else "olt", x, zero), outward, inward)
