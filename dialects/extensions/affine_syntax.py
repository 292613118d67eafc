"""Affine expressions whose dimensions and symbols are written as values, as in `%x[%i + 1, symbol(%n) - %j]`."""

from collections.abc import Sequence

from xdsl.dialects.builtin import AffineMapAttr
from xdsl.ir import SSAValue
from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineDimExpr,
    AffineExpr,
    AffineMap,
    AffineSet,
    AffineSymExpr,
)
from xdsl.parser import Parser
from xdsl.parser.affine_parser import AffineParser
from xdsl.printer import Printer

from glow.dialects.types import INDEX


class MapReader:
    """Reads the results of one map, and collects the values that they name."""

    def __init__(self, parser: Parser) -> None:
        self.parser = parser
        self.results: list[AffineExpr] = []
        self.dims: dict[SSAValue, int] = {}
        self.symbols: dict[SSAValue, int] = {}

    @property
    def map(self) -> AffineMapAttr:
        return AffineMapAttr(AffineMap(len(self.dims), len(self.symbols), tuple(self.results)))

    @property
    def operands(self) -> list[SSAValue]:
        return [*self.dims, *self.symbols]

    def read_result(self) -> None:
        self.results.append(AffineParser(self.parser._parser_state)._parse_affine_expr(self._read_value))

    def read_list(self, delimiter: Parser.Delimiter) -> int:
        """Gives the number of results that it read."""
        return len(self.parser.parse_comma_separated_list(delimiter, self.read_result))

    def _read_value(self) -> AffineExpr | None:
        if self.parser.parse_optional_keyword("symbol"):
            with self.parser.in_parens():
                return AffineSymExpr(self.symbols.setdefault(self.parser.parse_operand(INDEX), len(self.symbols)))
        value = self.parser.parse_optional_operand(INDEX)
        return None if value is None else AffineDimExpr(self.dims.setdefault(value, len(self.dims)))


def parse_subscripts(parser: Parser) -> MapReader:
    reader = MapReader(parser)
    reader.read_list(parser.Delimiter.SQUARE)
    return reader


def print_subscripts(printer: Printer, map: AffineMap, operands: Sequence[SSAValue]) -> None:
    with printer.in_square_brackets():
        print_results(printer, map.results, operands[: map.num_dims], operands[map.num_dims :])


def print_results(
    printer: Printer, results: Sequence[AffineExpr], dims: Sequence[SSAValue], symbols: Sequence[SSAValue]
) -> None:
    def show(expr: AffineExpr, is_factor: bool = False) -> None:
        match expr:
            case AffineDimExpr():
                printer.print_operand(dims[expr.position])
            case AffineSymExpr():
                printer.print_string("symbol")
                printer.print_operands([symbols[expr.position]])
            case AffineBinaryOpExpr() if is_factor:
                with printer.in_parens():
                    show(expr)
            case AffineBinaryOpExpr(kind=AffineBinaryOpKind.Add):
                subtracted = _subtracted(expr.rhs)
                show(expr.lhs)
                printer.print_string(" + " if subtracted is None else " - ")
                show(subtracted or expr.rhs, is_factor=subtracted is not None)
            case AffineBinaryOpExpr():
                show(expr.lhs, is_factor=True)
                printer.print_string(f" {expr.kind.get_token()} ")
                show(expr.rhs, is_factor=True)
            case _:
                printer.print_string(str(expr))

    printer.print_list(results, show)


def _subtracted(term: AffineExpr) -> AffineExpr | None:
    """What stands after the minus sign, if adding this term reads better as a subtraction."""
    match term:
        case AffineConstantExpr() if term.value < 0:
            return AffineConstantExpr(-term.value)
        case AffineBinaryOpExpr(kind=AffineBinaryOpKind.Mul, rhs=AffineConstantExpr(value=-1)):
            return term.lhs
    return None


def parse_arguments(parser: Parser, space: AffineMap | AffineSet) -> list[SSAValue]:
    """`(dimensions)[symbols]`, after a map or a set."""

    def index() -> SSAValue:
        return parser.parse_operand(INDEX)

    dims = parser.parse_comma_separated_list(parser.Delimiter.PAREN, index)
    symbols = parser.parse_optional_comma_separated_list(parser.Delimiter.SQUARE, index) or []
    if (len(dims), len(symbols)) != (space.num_dims, space.num_symbols):
        parser.raise_error(f"expected {space.num_dims} dimensions and {space.num_symbols} symbols")
    return [*dims, *symbols]


def print_arguments(printer: Printer, space: AffineMap | AffineSet, operands: Sequence[SSAValue]) -> None:
    printer.print_operands(operands[: space.num_dims])
    if space.num_symbols:
        with printer.in_square_brackets():
            printer.print_list(operands[space.num_dims :], printer.print_operand)


def input_count(space: AffineMap | AffineSet) -> int:
    return space.num_dims + space.num_symbols
