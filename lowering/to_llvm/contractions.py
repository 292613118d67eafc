"""`vector.contract`: a dot product instruction where the machine has one that fits, and otherwise plain arithmetic."""

import itertools
from collections.abc import Sequence

import numpy as np
from xdsl.dialects.builtin import IntegerType, ModuleOp, UnitAttr, bf16
from xdsl.ir import Operation, SSAValue

from glow.dialects.extensions.vector import DOT_PROPERTIES, PAIR_PROPERTIES, ContractOp
from glow.dialects.module import machine_of
from glow.dialects.shapes import producer
from glow.dialects.structured import WIDENINGS, narrow_type_of
from glow.dialects.types import (
    F32,
    I8,
    I32,
    bit_width,
    element_type,
    is_float,
    is_vector,
    like,
    static_sizes,
    vector_type,
)
from glow.lowering.to_llvm.converter import Converter, Lowered, converts
from glow.lowering.to_llvm.instructions import LlvmEmitter, lane_count
from glow.lowering.to_llvm.narrow_floats import rounded_result, widened_operands
from glow.support.errors import UnsupportedError
from glow.targets.dot_products import DotProduct, dot_product_for
from glow.targets.machine import Machine

CONVERSIONS = {"arith.extf": "llvm.bitcast", "arith.extsi": "llvm.sext", "arith.extui": "llvm.zext"}


@converts("vector.contract")
def _contract(to: Converter, emit: LlvmEmitter, op: Operation) -> Sequence[Lowered]:
    assert isinstance(op, ContractOp)
    module = op.get_toplevel_object()
    machine = machine_of(module) if isinstance(module, ModuleOp) else None
    return [(machine and _by_instruction(to, emit, op, machine)) or _plainly(to, emit, op)]


def _by_instruction(to: Converter, emit: LlvmEmitter, op: ContractOp, machine: Machine) -> SSAValue | None:
    data, weights = (producer(operand, *WIDENINGS) for operand in op.operands[:2])
    if data is None or weights is None or element_type(op.acc.type) not in (I32, F32):
        return None
    dot = dot_product_for(machine, narrow_type_of(data), narrow_type_of(weights))
    if dot is None or op.properties != (DOT_PROPERTIES if dot.rows == 1 else PAIR_PROPERTIES):
        return None
    count, side = lane_count(op.acc.type), static_sizes(op.acc.type)[1:]
    lanes = max((lanes for lanes in dot.intrinsics if count % lanes == 0), default=0)
    if not lanes or static_sizes(op.lhs.type)[-1] != dot.depth or any(size != dot.rows for size in side):
        return None
    narrow, block, sums = to.pack(emit, [data.operands[0], weights.operands[0], op.acc])
    if lanes == 1:
        return _by_halves(emit, dot.intrinsics[lanes], narrow, _converted(emit, block, weights, dot), sums)
    a = _converted(emit, _repeated(emit, narrow, lanes) if dot.rows == 1 else narrow, data, dot)
    per_lane, parts = dot.depth // dot.rows, []
    for first in range(0, count, lanes):
        b = _converted(emit, _part(emit, block, first * per_lane, lanes * per_lane), weights, dot)
        # Of two bytes that differ in sign, the unsigned one comes first.
        factors = [b, a] if weights.name == "arith.extui" else [a, b]
        parts.append(_added(emit, dot, _part(emit, sums, first, lanes), factors))
    return _joined(emit, parts, count)


def _repeated(emit: LlvmEmitter, vector: SSAValue, count: int) -> SSAValue:
    """It is broadcast as one integer, which a load can do."""
    bits = lane_count(vector.type) * bit_width(vector.type)
    word = (
        _word(emit, vector, 0)
        if vector.type == vector_type(4, I8)
        else emit.pure("llvm.bitcast", [vector], IntegerType(bits))
    )
    type = vector_type(count * lane_count(vector.type), element_type(vector.type))
    return emit.pure("llvm.bitcast", [emit.splat(word, count)], type)


def _converted(emit: LlvmEmitter, vector: SSAValue, widening: Operation, dot: DotProduct) -> SSAValue:
    """To the type that the instruction takes."""
    type = like(vector.type, bf16 if widening.name == "arith.extf" else IntegerType(dot.bits))
    return vector if vector.type == type else emit.pure(CONVERSIONS[widening.name], [vector], type)


def _added(emit: LlvmEmitter, dot: DotProduct, total: SSAValue, factors: Sequence[SSAValue]) -> SSAValue:
    lanes = lane_count(total.type)
    if dot.accumulates:
        return emit.intrinsic(dot.intrinsics[lanes], [total, *factors], total.type)
    if dot.by_pairs is not None:
        pairs = emit.intrinsic(dot.by_pairs[lanes], factors, vector_type(2 * lanes, IntegerType(16)))
        factors = [pairs, emit.constant(1, pairs.type)]
    return emit.pure("llvm.add", [total, emit.intrinsic(dot.intrinsics[lanes], factors, total.type)])


def _by_halves(emit: LlvmEmitter, intrinsic: str, narrow: SSAValue, block: SSAValue, sums: SSAValue) -> SSAValue:
    """Without vectors: `sxtb16` widens the even bytes of a word, and after a rotation the odd ones."""

    def halves(vector: SSAValue, position: int) -> list[SSAValue]:
        # LLVM would gather the loads of neighbouring words, and four of them leave too few registers for the rest.
        word = _word(emit, vector, position, in_order=position > 1)
        rotated = emit.intrinsic("fshr", [word, word, emit.constant(8, I32)], I32)
        return [emit.intrinsic("arm.sxtb16", [x], I32) for x in (word, rotated)]

    totals, data = [emit.lane(sums, lane) for lane in range(lane_count(sums.type))], halves(narrow, 0)
    for lane in range(len(totals)):
        for a, b in zip(data, halves(block, lane)):
            totals[lane] = emit.intrinsic(intrinsic, [a, b, totals[lane]], I32)
    return emit.from_lanes(totals)


def _word(emit: LlvmEmitter, vector: SSAValue, position: int, in_order: bool = False) -> SSAValue:
    """Four bytes of a vector. LLVM would load a longer one a byte at a time, so a word of it is loaded by itself."""
    later = load = producer(vector, "llvm.load")
    while later is not None and later.results and not later.regions and later.name != "llvm.call":
        later = later.next_op
    if load is None or load.parent is not emit.block or later is not None:
        return emit.pure("llvm.bitcast", [_part(emit, vector, 4 * position, 4)], I32)
    # Nothing has been stored since the load.
    properties = load.properties | ({"volatile_": UnitAttr()} if in_order else {})
    return emit.value("llvm.load", [emit.advance(load.operands[0], I32, position)], I32, **properties)


def _part(emit: LlvmEmitter, vector: SSAValue, first: int, count: int) -> SSAValue:
    return vector if count == lane_count(vector.type) else emit.shuffle(vector, range(first, first + count))


def _joined(emit: LlvmEmitter, parts: list[SSAValue], count: int) -> SSAValue:
    while len(parts) > 1:
        pairs = itertools.zip_longest(parts[::2], parts[1::2])
        parts = [emit.shuffle(a, range(2 * lane_count(a.type)), b) for a, b in pairs]
    return _part(emit, parts[0], 0, count)


def _plainly(to: Converter, emit: LlvmEmitter, op: ContractOp) -> SSAValue:
    """For each point of the reduction, both operands are shuffled into the shape of the sums."""
    if op.kind is not None and op.kind != DOT_PROPERTIES["kind"]:
        raise UnsupportedError("is only supported with the kind add")
    *factors, total = widened_operands(emit, op, to.pack(emit, op.operands))
    is_scalar, wide = not is_vector(total.type), element_type(total.type)
    total, suffix = emit.from_lanes([total]) if is_scalar else total, "f" if is_float(wide) else "i"
    widening = "arith.extf" if is_float(wide) else "arith.extsi"
    factors = [x if element_type(x.type) == wide else emit.pure(widening, [x], like(x.type, wide)) for x in factors]
    extents, kept = op.extents, op.loops[2]
    summed = [loop for loop in extents if loop not in kept]
    grid = dict(zip(kept, np.indices([extents[loop] for loop in kept])))
    for step in np.ndindex(*(extents[loop] for loop in summed)):
        point, terms = grid | dict(zip(summed, step)), []
        for factor, operand, loops in zip(factors, op.operands, op.loops):
            lanes = np.ravel_multi_index([point[loop] for loop in loops], static_sizes(operand.type))
            terms.append(emit.shuffle(factor, np.broadcast_to(lanes, [extents[x] for x in kept]).ravel().tolist()))
        total = emit.pure(f"arith.add{suffix}", [total, emit.pure(f"arith.mul{suffix}", terms)])
    return rounded_result(emit, op, emit.lane(total, 0) if is_scalar else total)
