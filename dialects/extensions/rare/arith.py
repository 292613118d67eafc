"""Casts that divide or multiply by a power of two, as the microscaling formats need."""

from xdsl.dialects.arith import FastMathFlagsAttr, floatingPointLike
from xdsl.dialects.builtin import I32, IntegerAttr
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, opt_prop_def, result_def, traits_def
from xdsl.traits import Pure

from glow.dialects.extensions.arith import FAST_MATH, Rounding
from glow.dialects.extensions.common import require
from glow.dialects.types import I1, bit_width, like

_TYPES = f"{FAST_MATH} attr-dict `:` type($input) `,` type($scale) `to` type($result)"


class ScalingCast(IRDLOperation):
    input = operand_def(floatingPointLike)
    scale = operand_def(floatingPointLike)
    result = result_def(floatingPointLike)
    fastmath = opt_prop_def(FastMathFlagsAttr)
    traits = traits_def(Pure())

    def verify_(self) -> None:
        source, target = self.input.type, self.result.type
        require(len({like(x, I1) for x in (source, self.scale.type, target)}) == 1, "the shapes must be the same")
        narrow, wide = (source, target) if self.name == "arith.scaling_extf" else (target, source)
        require(bit_width(narrow) < bit_width(wide), "cannot cast {} to {}", source, target)


@irdl_op_definition
class ScalingExtFOp(ScalingCast):
    name = "arith.scaling_extf"

    assembly_format = f"$input `,` $scale {_TYPES}"


@irdl_op_definition
class ScalingTruncFOp(ScalingCast):
    name = "arith.scaling_truncf"

    roundingmode = opt_prop_def(IntegerAttr[I32])
    assembly_format = f"$input `,` $scale custom<Rounding>($roundingmode) {_TYPES}"
    custom_directives = (Rounding,)


OPS = [ScalingExtFOp, ScalingTruncFOp]
