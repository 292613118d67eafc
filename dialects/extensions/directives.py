"""Parts of assembly formats that xDSL lacks. An op lists those that it uses in its `custom_directives`."""

from collections.abc import Sequence
from typing import Any

from xdsl.dialects.builtin import IntegerType
from xdsl.irdl import IRDLOperation
from xdsl.irdl.declarative_assembly_format import (
    AttributeVariable,
    CustomDirective,
    ParsingState,
    PrintingState,
    TypeDirective,
    irdl_custom_directive,
)
from xdsl.parser import Parser
from xdsl.printer import Printer

from glow.dialects.attributes import get, integer
from glow.dialects.types import I1, I64, like


def keyword_directive(name: str, words: Sequence[str], stored: IntegerType = I64) -> type[CustomDirective]:
    """`custom<name>($property)`, for an integer that is written as the word at that position."""

    class Keyword(CustomDirective):
        variable: AttributeVariable

        def parse(self, parser: Parser, state: ParsingState) -> None:
            if (word := parser.parse_optional_keyword_in(words)) is not None:
                self.variable.set(state, integer(words.index(word), stored))
            elif not self.variable.is_optional:
                parser.raise_error(f"expected one of {', '.join(words)}")

        def print(self, printer: Printer, state: PrintingState, op: IRDLOperation) -> None:
            if (position := get(op, self.variable.name)) is not None:
                state.print_whitespace(printer)
                printer.print_string(words[position])

    Keyword.__name__ = name
    directive: Any = irdl_custom_directive(Keyword)
    return directive  # type: ignore[no-any-return]


@irdl_custom_directive
class Tested(CustomDirective):
    """The type of an operand. The result holds a boolean for each of its elements."""

    operand: TypeDirective
    result: TypeDirective

    def parse(self, parser: Parser, state: ParsingState) -> None:
        type = parser.parse_type()
        self.operand.set(state, [type])
        self.result.set(state, [like(type, I1)])

    def print(self, printer: Printer, state: PrintingState, op: IRDLOperation) -> None:
        self.operand.print(printer, state, op)
