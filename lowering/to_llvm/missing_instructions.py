"""Spells out the intrinsics that a machine has no instruction for.

LLVM would call `roundevenf` or `fmaximumf` instead, which are new in C23. newlib, musl and Android's libm lack them,
and a call for each element is slow anyway.
"""

from functools import reduce

from xdsl.ir import Operation, SSAValue

from glow.dialects.attributes import get
from glow.dialects.rewriting import replace
from glow.dialects.types import F32, element_type
from glow.lowering.to_llvm.instructions import LlvmEmitter, lane_count
from glow.targets.machine import Machine

_EXTREMES = {
    # The comparison under which the first operand wins, and whether a NaN wins too.
    "maximum": ("ogt", True),
    "minimum": ("olt", True),
    "maxnum": ("ogt", False),
    "minnum": ("olt", False),
}
_REDUCTIONS = {
    "vector.reduce.fmaximum": "maximum",
    "vector.reduce.fminimum": "minimum",
    "vector.reduce.fmax": "maxnum",
    "vector.reduce.fmin": "minnum",
}


def missing_intrinsics(machine: Machine) -> set[str]:
    if machine.is_microcontroller:
        return {"roundeven", *_EXTREMES, *_REDUCTIONS}
    if machine.architecture == "wasm32":
        return {"maxnum", "minnum", "vector.reduce.fmax", "vector.reduce.fmin"}
    return {"roundeven"} if machine.architecture == "x86_64" and "sse4.1" not in machine.features else set()


def expand_intrinsics(function: Operation, names: set[str]) -> None:
    for op in [op for op in function.walk() if op.name == "llvm.call_intrinsic"] if names else ():
        if (name := get(op, "intrin").removeprefix("llvm.")) in names:
            replace(op, [_expansion(LlvmEmitter.at(op), name, *op.operands)])


def _expansion(emit: LlvmEmitter, name: str, x: SSAValue, *others: SSAValue) -> SSAValue:
    if name == "roundeven":
        return _round_to_even(emit, x)
    terms = [emit.lane(x, lane) for lane in range(lane_count(x.type))] if name in _REDUCTIONS else [x, *others]
    predicate, nan_wins = _EXTREMES[_REDUCTIONS.get(name, name)]

    def extreme(a: SSAValue, b: SSAValue) -> SSAValue:
        tested = a if nan_wins else b
        wins = emit.pure("llvm.or", [emit.compare(predicate, a, b), emit.compare("uno", tested, tested)])
        return emit.select(wins, a, b)

    return reduce(extreme, terms)


def _round_to_even(emit: LlvmEmitter, x: SSAValue) -> SSAValue:
    """From this limit up a float has no fraction, so adding it drops the fraction of a smaller one."""
    limit = emit.constant(2.0 ** (23 if element_type(x.type) == F32 else 52), x.type)
    size = emit.pure("math.absf", [x])
    rounded = emit.pure("llvm.fsub", [emit.pure("llvm.fadd", [size, limit]), limit])
    return emit.select(emit.compare("olt", size, limit), emit.pure("math.copysign", [rounded, x]), x)
