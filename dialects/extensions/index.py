"""The index dialect, which xDSL lacks. Each of its ops is one of arith on the index type."""

from xdsl.dialects.builtin import BoolAttr, IndexType, IntegerAttr, IntegerType
from xdsl.ir import Data, SpacedOpaqueSyntaxAttribute
from xdsl.irdl import (
    IRDLOperation,
    base,
    irdl_attr_definition,
    irdl_op_definition,
    operand_def,
    prop_def,
    result_def,
    traits_def,
)
from xdsl.parser import AttrParser
from xdsl.printer import Printer
from xdsl.traits import NoMemoryEffect, Pure

from glow.dialects.extensions.common import INTEGER_PREDICATES, require, variant
from glow.dialects.types import I1, INDEX

AS_ARITH = {
    **{name: f"{name}i" for name in ("add", "sub", "mul", "and", "or", "xor", "shl", "floordivs")},
    **{name + sign: f"{name}{sign}i" for name in ("div", "ceildiv", "rem", "max", "min", "shr") for sign in "su"},
}
"""The ops with two operands, and their names in arith."""


@irdl_attr_definition
class PredicateAttr(Data[str], SpacedOpaqueSyntaxAttribute):
    name = "index.cmp_predicate"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> str:
        return parser.expect(lambda: parser.parse_optional_keyword_in(INTEGER_PREDICATES), "expected a predicate")

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(self.data)


class Binary(IRDLOperation):
    lhs = operand_def(INDEX)
    rhs = operand_def(INDEX)
    result = result_def(INDEX)
    traits = traits_def(NoMemoryEffect())
    assembly_format = "$lhs `,` $rhs attr-dict"


class Cast(IRDLOperation):
    input = operand_def(base(IndexType) | base(IntegerType))
    output = result_def(base(IndexType) | base(IntegerType))
    traits = traits_def(Pure())
    assembly_format = "$input attr-dict `:` type($input) `to` type($output)"

    def verify_(self) -> None:
        require((self.input.type == INDEX) != (self.output.type == INDEX), "exactly one of its types must be index")


@irdl_op_definition
class CmpOp(IRDLOperation):
    name = "index.cmp"

    pred = prop_def(PredicateAttr)
    lhs = operand_def(INDEX)
    rhs = operand_def(INDEX)
    result = result_def(I1)
    traits = traits_def(Pure())
    assembly_format = "$pred `(` $lhs `,` $rhs `)` attr-dict"


@irdl_op_definition
class ConstantOp(IRDLOperation):
    name = "index.constant"

    value = prop_def(IntegerAttr[IndexType])
    result = result_def(INDEX)
    traits = traits_def(Pure())
    assembly_format = "attr-dict $value"


@irdl_op_definition
class BoolConstantOp(IRDLOperation):
    name = "index.bool.constant"

    value = prop_def(BoolAttr)
    result = result_def(I1)
    traits = traits_def(Pure())
    assembly_format = "attr-dict $value"


@irdl_op_definition
class SizeOfOp(IRDLOperation):
    name = "index.sizeof"

    result = result_def(INDEX)
    traits = traits_def(Pure())
    assembly_format = "attr-dict"


OPS = [
    *(BoolConstantOp, CmpOp, ConstantOp, SizeOfOp),
    *(variant(Binary, f"index.{name}") for name in AS_ARITH),
    *(variant(Cast, f"index.{name}") for name in ("casts", "castu")),
]
ATTRIBUTES = [PredicateAttr]
