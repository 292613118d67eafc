"""The affine ops that compute indices."""

from typing import Self

from xdsl.dialects import affine
from xdsl.dialects.builtin import DYNAMIC_INDEX, AffineMapAttr, DenseArrayBase, UnitAttr
from xdsl.dialects.utils.dynamic_index_list import parse_dynamic_index_list_without_types
from xdsl.ir import Operation
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.irdl.declarative_assembly_format import (
    AttributeVariable,
    CustomDirective,
    ParsingState,
    PrintingState,
    VariadicOperandVariable,
    irdl_custom_directive,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import Pure

from glow.dialects.attributes import from_attribute, get, int_array
from glow.dialects.extensions import affine_control, affine_memory
from glow.dialects.extensions.affine_syntax import input_count, parse_arguments, print_arguments
from glow.dialects.extensions.common import print_indices, refines, require
from glow.dialects.types import I64, INDEX


class Application(IRDLOperation):
    """Applies a map to its operands."""

    result = result_def(INDEX)
    map = prop_def(AffineMapAttr)
    traits = traits_def(Pure())

    def verify_(self) -> None:
        is_complete = len(self.operands) == input_count(self.map.data)
        require(is_complete, "expected an operand for each dimension and symbol of the map")
        require(self.map.data.results, "the map must have a result")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        map = parser.parse_attribute()
        if not isinstance(map, AffineMapAttr):
            parser.raise_error("expected an affine map")
        operands, attributes = parse_arguments(parser, map.data), parser.parse_optional_attr_dict()
        return cls.create(operands=operands, result_types=[INDEX], properties={"map": map}, attributes=attributes)

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_attribute(self.map)
        print_arguments(printer, self.map.data, self.operands)
        printer.print_op_attributes(self.attributes)


@refines(affine.ApplyOp)
class ApplyOp(Application):
    name = "affine.apply"

    mapOperands = var_operand_def(INDEX)

    def verify_(self) -> None:
        super().verify_()
        require(len(self.map.data.results) == 1, "the map must have one result")


@refines(affine.MinOp)
class MinOp(Application):
    name = "affine.min"

    arguments = var_operand_def(INDEX)


@irdl_op_definition
class MaxOp(Application):
    name = "affine.max"

    arguments = var_operand_def(INDEX)


@irdl_custom_directive
class Basis(CustomDirective):
    """A list such as `(4, %n)`."""

    dynamic: VariadicOperandVariable
    static: AttributeVariable

    def parse(self, parser: Parser, state: ParsingState) -> None:
        dynamic, static = parse_dynamic_index_list_without_types(
            parser, DYNAMIC_INDEX, delimiter=parser.Delimiter.PAREN
        )
        self.dynamic.set(state, dynamic)
        self.static.set(state, int_array(static))

    def print(self, printer: Printer, state: PrintingState, op: IRDLOperation) -> None:
        state.print_whitespace(printer)
        with printer.in_parens():
            print_indices(printer, from_attribute(self.static.get(op)), self.dynamic.get(op))


def _verify_basis(op: Operation, dynamic_count: int, index_count: int) -> None:
    basis = get(op, "static_basis")
    require(index_count > 0, "expected at least one index")
    require(index_count - len(basis) in (0, 1), "expected a size for each index, or for each but the first")
    require(basis.count(DYNAMIC_INDEX) == dynamic_count, "expected an operand for each dynamic size")
    require(all(size > 0 or size == DYNAMIC_INDEX for size in basis), "the sizes must be positive")


@irdl_op_definition
class DelinearizeIndexOp(IRDLOperation):
    name = "affine.delinearize_index"

    linear_index = operand_def(INDEX)
    dynamic_basis = var_operand_def(INDEX)
    multi_index = var_result_def(INDEX)
    static_basis = prop_def(DenseArrayBase.constr(I64))
    traits = traits_def(Pure())
    custom_directives = (Basis,)
    assembly_format = (
        "$linear_index `into` custom<Basis>($dynamic_basis, $static_basis) attr-dict `:` type($multi_index)"
    )

    def verify_(self) -> None:
        _verify_basis(self, len(self.dynamic_basis), len(self.results))


@irdl_op_definition
class LinearizeIndexOp(IRDLOperation):
    name = "affine.linearize_index"

    multi_index = var_operand_def(INDEX)
    dynamic_basis = var_operand_def(INDEX)
    linear_index = result_def(INDEX)
    static_basis = prop_def(DenseArrayBase.constr(I64))
    disjoint = opt_prop_def(UnitAttr)
    traits = traits_def(Pure())
    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    custom_directives = (Basis,)
    assembly_format = (
        "(`disjoint` $disjoint^)? ` ` `[` $multi_index `]` `by` custom<Basis>($dynamic_basis, $static_basis) "
        "attr-dict `:` type($linear_index)"
    )

    def verify_(self) -> None:
        _verify_basis(self, len(self.dynamic_basis), len(self.multi_index))


OPS = [ApplyOp, DelinearizeIndexOp, LinearizeIndexOp, MaxOp, MinOp, *affine_control.OPS, *affine_memory.OPS]
