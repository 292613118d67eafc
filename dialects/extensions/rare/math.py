"""The tests of a float's class, and the functions that xDSL lacks."""

from xdsl.dialects.arith import FastMathFlagsAttr, floatingPointLike
from xdsl.irdl import (
    IRDLOperation,
    ParsePropInAttrDict,
    VarConstraint,
    irdl_op_definition,
    operand_def,
    prop_def,
    result_def,
    traits_def,
)
from xdsl.traits import Pure

from glow.dialects.extensions.arith import FAST_MATH, NO_FAST_MATH
from glow.dialects.extensions.common import require, variant
from glow.dialects.extensions.directives import Tested
from glow.dialects.types import I1, like

_FLOATS = VarConstraint("T", floatingPointLike)


class FloatFunction(IRDLOperation):
    operand = operand_def(_FLOATS)
    fastmath = prop_def(FastMathFlagsAttr, default_value=NO_FAST_MATH)
    traits = traits_def(Pure())


class Classification(FloatFunction):
    result = result_def()
    irdl_options = (ParsePropInAttrDict(),)
    assembly_format = "$operand attr-dict `:` custom<Tested>(type($operand), type($result))"
    custom_directives = (Tested,)

    def verify_(self) -> None:
        require(self.result.type == like(self.operand.type, I1), "the result must hold a boolean for each element")


@irdl_op_definition
class ErfcOp(FloatFunction):
    name = "math.erfc"

    result = result_def(_FLOATS)
    assembly_format = f"$operand {FAST_MATH} attr-dict `:` type($operand)"


@irdl_op_definition
class SincosOp(FloatFunction):
    name = "math.sincos"

    sin = result_def(_FLOATS)
    cos = result_def(_FLOATS)
    assembly_format = ErfcOp.assembly_format


@irdl_op_definition
class ClampFOp(IRDLOperation):
    name = "math.clampf"

    value = operand_def(_FLOATS)
    min = operand_def(_FLOATS)
    max = operand_def(_FLOATS)
    result = result_def(_FLOATS)
    fastmath = prop_def(FastMathFlagsAttr, default_value=NO_FAST_MATH)
    traits = traits_def(Pure())
    assembly_format = f"$value `to` ` ` `[` $min `,` $max `]` {FAST_MATH} attr-dict `:` type($result)"


OPS = [
    *(ClampFOp, ErfcOp, SincosOp),
    *(variant(Classification, f"math.is{kind}") for kind in ("nan", "inf", "finite", "normal")),
]
