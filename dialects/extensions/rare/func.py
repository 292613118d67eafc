"""Functions as values."""

from xdsl.dialects.builtin import FlatSymbolRefAttrConstr, FunctionType
from xdsl.dialects.func import FuncOp
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.irdl.declarative_assembly_format import (
    CustomDirective,
    ParsingState,
    PrintingState,
    TypeDirective,
    irdl_custom_directive,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import Pure, SymbolTable

from glow.dialects.extensions.common import require


@irdl_op_definition
class ConstantOp(IRDLOperation):
    name = "func.constant"

    value = prop_def(FlatSymbolRefAttrConstr)
    result = result_def(FunctionType)
    traits = traits_def(Pure())
    assembly_format = "attr-dict $value `:` type($result)"

    def verify_(self) -> None:
        function = SymbolTable.lookup_symbol(self, self.value)
        matches = isinstance(function, FuncOp) and function.function_type == self.result.type
        require(matches, "there is no function {} of type {}", self.value, self.result.type)


@irdl_custom_directive
class Signature(CustomDirective):
    """The type of a callee, which gives those of the arguments and the results."""

    callee: TypeDirective
    arguments: TypeDirective
    results: TypeDirective

    def parse(self, parser: Parser, state: ParsingState) -> None:
        type = parser.parse_function_type()
        self.callee.set(state, [type])
        self.arguments.set(state, type.inputs.data)
        self.results.set(state, type.outputs.data)

    def print(self, printer: Printer, state: PrintingState, op: IRDLOperation) -> None:
        self.callee.print(printer, state, op)


@irdl_op_definition
class CallIndirectOp(IRDLOperation):
    name = "func.call_indirect"

    callee = operand_def(FunctionType)
    arguments = var_operand_def()
    res = var_result_def()
    assembly_format = (
        "$callee `(` $arguments `)` attr-dict `:` custom<Signature>(type($callee), type($arguments), type($res))"
    )
    custom_directives = (Signature,)

    def verify_(self) -> None:
        used = FunctionType.from_lists(self.arguments.types, self.result_types)
        require(self.callee.type == used, "calls a {} as a {}", self.callee.type, used)


OPS = [CallIndirectOp, ConstantOp]
