"""`vector.print`, which writes a value, a string or a punctuation mark to standard output."""

from enum import auto

from xdsl.dialects import vector
from xdsl.dialects.builtin import AnyFloat, IndexType, IntegerType, StringAttr
from xdsl.dialects.utils import EnumAttribute
from xdsl.irdl import IRDLOperation, irdl_attr_definition, opt_operand_def, opt_prop_def, prop_def, traits_def
from xdsl.parser import AttrParser
from xdsl.printer import Printer
from xdsl.traits import MemoryWriteEffect
from xdsl.utils.str_enum import StrEnum

from glow.dialects.extensions.common import refines, require
from glow.dialects.types import element_type, is_vector


class Punctuation(StrEnum):
    NO_PUNCTUATION = auto()
    NEWLINE = auto()
    COMMA = auto()
    OPEN = auto()
    CLOSE = auto()


@irdl_attr_definition
class PunctuationAttr(EnumAttribute[Punctuation]):
    name = "vector.punctuation"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Punctuation:
        with parser.in_angle_brackets():
            return super().parse_parameter(parser)

    def print_parameter(self, printer: Printer) -> None:
        with printer.in_angle_brackets():
            super().print_parameter(printer)


@refines(vector.PrintOp)
class PrintOp(IRDLOperation):
    """The punctuation follows a value, and a string has none."""

    name = "vector.print"

    source = opt_operand_def()
    punctuation = prop_def(PunctuationAttr, default_value=PunctuationAttr(Punctuation.NEWLINE))
    stringLiteral = opt_prop_def(StringAttr)
    traits = traits_def(MemoryWriteEffect())
    assembly_format = "($source^ `:` type($source))? (`str` $stringLiteral^)? (`punctuation` $punctuation^)? attr-dict"

    def verify_(self) -> None:
        require(self.source is None or self.stringLiteral is None, "cannot print both a value and a string")
        for type in self.operand_types:
            scalar = element_type(type) if is_vector(type) else type
            require(isinstance(scalar, IntegerType | IndexType | AnyFloat), f"cannot print {type}")


_print_by_format = PrintOp.print


def _print(self: PrintOp, printer: Printer) -> None:
    """After a bare `vector.print`, a parser would take the next op's result for the value to print."""
    if self.source is None and self.stringLiteral is None and self.punctuation.data == Punctuation.NEWLINE:
        printer.print_string(" punctuation <newline>")
    _print_by_format(self, printer)


# xDSL lets no class have both a format and a method of its own.
PrintOp.print = _print  # type: ignore[method-assign, assignment]
