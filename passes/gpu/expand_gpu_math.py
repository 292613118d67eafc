import math
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue
from xdsl.passes import ModulePass

from glow.dialects.emitter import Emitter
from glow.dialects.extensions.gpu import kernels_of
from glow.dialects.gpu_schedule import gpu_of
from glow.dialects.rewriting import ops_in, replace
from glow.dialects.types import F32
from glow.passes.vector.expand_math import expand_math
from glow.targets.gpu import WEBGPU

_POLYNOMIALS = ("math.erf", "math.log", "math.log1p", "math.tanh")


@dataclass(frozen=True)
class ExpandGpuMath(ModulePass):
    """Replaces the functions that a GPU has no library for by the polynomials of `expand-math`, in kernels only.

    A power becomes an exponential and a logarithm. WebGPU keeps its own `exp`, since its compilers may undo the
    rounding that the polynomial needs.

        %0 = math.tanh %x : f32
    becomes
        ... arith.mulf, arith.addf, arith.divf and arith.select on f32 ...
    """

    name = "expand-gpu-math"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for kernel in kernels_of(op).values():
            for power in ops_in(kernel):
                if power.name == "math.powf" and power.results[0].type == F32:
                    replace(power, [_power(Emitter.at(power), *power.operands)])
            expand_math(kernel, _POLYNOMIALS if gpu_of(op).arch == WEBGPU else (*_POLYNOMIALS, "math.exp"))


def _power(emit: Emitter, x: SSAValue, y: SSAValue) -> SSAValue:
    """With the special cases of C's `pow`."""

    def test(a: SSAValue, predicate: str, b: float) -> SSAValue:
        return emit.compare(predicate, a, emit.constant(b, F32))

    def is_whole(value: SSAValue) -> SSAValue:
        return emit.compare("oeq", value, emit.pure("math.floor", [value]))

    size, one = emit.pure("math.absf", [x]), emit.constant(1, F32)
    result = emit.pure("math.exp", [emit.pure("arith.mulf", [y, emit.pure("math.log", [size])])])
    result = emit.select(emit.pure("arith.ori", [test(size, "oeq", 1), test(y, "oeq", 0)]), one, result)
    is_even = is_whole(emit.pure("arith.mulf", [y, emit.constant(0.5, F32)]))
    is_undefined = emit.pure("arith.andi", [test(x, "olt", 0), test(x, "ogt", -math.inf)])
    fractional = emit.select(is_undefined, emit.constant(math.nan, F32), result)
    return emit.select(is_even, result, emit.select(is_whole(y), emit.pure("math.copysign", [result, x]), fractional))
