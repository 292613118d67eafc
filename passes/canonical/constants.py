"""Reads, computes and places the constants of the arith dialect."""

import math
from collections.abc import Hashable, Sequence

import numpy as np
from xdsl.dialects.builtin import BytesAttr, DenseIntOrFPElementsAttr, FloatAttr, IntegerAttr, bf16, f16, i16
from xdsl.ir import Attribute, Block, Operation, SSAValue

from glow.dialects.emitter import Emitter, uniform_attribute
from glow.dialects.rewriting import replace
from glow.dialects.shapes import producer
from glow.dialects.types import F32, F64, I1, I8, I32, I64, INDEX, dtype_of, element_type, is_float, is_static, sizes
from glow.dialects.weights import array_of
from glow.interpreter.arithmetic import evaluate_arithmetic, widened
from glow.passes.canonical.matching import is_plain
from glow.support.arrays import Array

MAX_ELEMENTS = 4096
"""A larger constant is neither read nor made, since it would be written out in the text."""

_ELEMENTS = (I1, I8, i16, I32, I64, INDEX, f16, bf16, F32, F64)
_DIVISIONS = {f"arith.{name}i" for name in ("divs", "divu", "rems", "remu", "floordivs", "ceildivs", "ceildivu")}
_SHIFTS = ("arith.shli", "arith.shrsi", "arith.shrui")
_EXACT_MATH = {
    f"math.{name}" for name in ("absf", "absi", "ceil", "copysign", "floor", "round", "roundeven", "sqrt", "trunc")
}
_CONSTANTS = ("arith.constant", "index.constant", "index.bool.constant", "ub.poison")


def can_be_constant(type: Attribute) -> bool:
    is_small = is_plain(type) and is_static(type) and math.prod(size or 0 for size in sizes(type)) <= MAX_ELEMENTS
    return is_small and element_type(type) in _ELEMENTS and type.name != "memref"


def attribute_of(value: SSAValue) -> Attribute | None:
    op = producer(value, "arith.constant", "index.constant", "index.bool.constant")
    return None if op is None else op.properties["value"]


def array_in(attribute: Attribute | None) -> Array | None:
    if isinstance(attribute, IntegerAttr | FloatAttr) and can_be_constant(attribute.type):
        return np.array(attribute.value.data).astype(dtype_of(attribute.type))
    if isinstance(attribute, DenseIntOrFPElementsAttr) and can_be_constant(attribute.type):
        return array_of(attribute)
    return None


def constant_of(value: SSAValue) -> Array | None:
    return array_in(attribute_of(value))


def is_uniformly(value: SSAValue, number: float) -> bool:
    """Whether it is a constant with this number in every element. The sign of a zero counts."""
    array = constant_of(value)
    return array is not None and array.tobytes() == np.full(array.shape, number).astype(array.dtype).tobytes()


def attribute_for(elements: Array | float, type: Attribute) -> Attribute | None:
    """The elements are broadcast to the type. None for NaN, whose bits differ from machine to machine."""
    if not can_be_constant(type):
        return None
    array = np.broadcast_to(elements, [size or 0 for size in sizes(type)]).astype(dtype_of(element_type(type)))
    if is_float(type) and np.isnan(widened(array)).any():
        return None
    if element_type(type) is not type:
        return DenseIntOrFPElementsAttr(type, BytesAttr(array.tobytes()))  # type: ignore[arg-type]
    return uniform_attribute(float(array) if is_float(type) else int(array), type)


def materialize(op: Operation, attribute: Attribute | None) -> SSAValue | None:
    """A constant to take the place of the op's result."""
    return (
        None if attribute is None else Emitter.at(op).value("arith.constant", (), op.results[0].type, value=attribute)
    )


def constant_result(op: Operation, elements: Array | float | None) -> SSAValue | None:
    return None if elements is None else materialize(op, attribute_for(elements, op.results[0].type))


def evaluated(op: Operation, operands: Sequence[Attribute | None]) -> Attribute | None:
    """What an arithmetic op gives for these constants. None where that is undefined, or could be rounded otherwise."""
    arrays = [array for array in map(array_in, operands) if array is not None]
    if not 0 < len(arrays) == len(operands) or len(op.results) != 1 or not can_be_constant(op.results[0].type):
        return None
    if "roundingmode" in op.properties or not _is_defined(op, arrays):
        return None
    if op.dialect_name() == "math" and op.name not in _EXACT_MATH:
        if element_type(op.results[0].type) == F64 or op.name == "math.fma":
            return None
        # In double precision, so that the result is the nearest number of its own type.
        arrays = [array.astype(np.float64) if is_float(x.type) else array for array, x in zip(arrays, op.operands)]
    with np.errstate(all="ignore"):
        result = evaluate_arithmetic(op, arrays)
    return None if result is None else attribute_for(result, op.results[0].type)


def _is_defined(op: Operation, arrays: Sequence[Array]) -> bool:
    first, last, result = arrays[0], arrays[-1], dtype_of(element_type(op.results[0].type))
    if op.name in (*_DIVISIONS, *_SHIFTS, "arith.bitcast", "math.absi") and first.dtype.kind == "b":
        return False
    if op.name in _DIVISIONS:
        return bool(last.all() and (first != np.iinfo(first.dtype).min).all())
    if op.name in _SHIFTS:
        return bool(((last >= 0) & (last < 8 * last.itemsize)).all())
    if op.name in ("arith.fptosi", "arith.fptoui"):
        limit = 2.0 ** (8 * result.itemsize - 1)
        least = -limit if op.name == "arith.fptosi" else 0
        wide = first.astype(np.float64)
        return result.kind != "b" and bool(((wide >= least) & (wide < limit)).all())
    # On the way to a narrow float, a large integer would be rounded twice.
    return op.name not in ("arith.sitofp", "arith.uitofp") or result.itemsize > 2 or first.itemsize <= 2


def gather_constants(scope: Operation) -> None:
    """Moves the constants to the start of each region, as far out as they can go, and keeps one of each."""
    for region in scope.regions:
        if (entry := region.first_block) is None:
            continue
        kept: dict[Hashable, Operation] = {}
        for op in _constants_in(list(region.blocks)):
            key = (op.name, op.result_types, *op.properties.values(), *op.attributes.items())
            if kept.setdefault(key, op) is not op:
                replace(op, kept[key].results)
        for op in reversed(kept.values()):
            op.detach()
            Emitter(entry, before=entry.first_op).insert(op)


def _constants_in(blocks: Sequence[Block]) -> list[Operation]:
    found = []
    for op in [op for block in blocks for op in block.ops]:
        if op.name in _CONSTANTS:
            found.append(op)
        elif op.dialect_name() in ("scf", "affine") or op.name in OPEN_BODIES:
            found += _constants_in([block for region in op.regions for block in region.blocks])
        elif not has_fixed_body(op):
            gather_constants(op)
    return found


OPEN_BODIES = ("linalg.generic", "tensor.generate", "tensor.pad")


def has_fixed_body(op: Operation) -> bool:
    """The body of a named linalg op follows from its name, and a mask holds exactly one op."""
    return op.name not in OPEN_BODIES and op.dialect_name() in ("linalg", "vector")
