"""Upstream's syntax for parallel loops."""

from collections.abc import Sequence
from typing import Self

from xdsl.dialects import scf
from xdsl.dialects.builtin import DenseArrayBase
from xdsl.ir import SSAValue
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer

from glow.dialects.types import I32, INDEX


class ParallelOp(scf.ParallelOp):
    @classmethod
    def parse(cls, parser: Parser) -> Self:
        def names() -> list[UnresolvedOperand]:
            return parser.parse_comma_separated_list(parser.Delimiter.PAREN, parser.parse_unresolved_operand)

        def bounds(word: str) -> Sequence[SSAValue]:
            parser.parse_characters(word)
            return [parser.resolve_operand(name, INDEX) for name in names()]

        counters = [Parser.Argument(name.span, INDEX) for name in names()]
        groups = [bounds("="), bounds("to"), bounds("step")]
        initial = names() if parser.parse_optional_keyword("init") else []
        types = []
        if parser.parse_optional_punctuation("->"):
            types = parser.parse_optional_comma_separated_list(parser.Delimiter.PAREN, parser.parse_type) or [
                parser.parse_type()
            ]
        groups.append(parser.resolve_operands(initial, types, parser.pos))
        body = parser.parse_region(counters)
        if not isinstance(body.block.last_op, scf.ReduceOp):
            body.block.add_op(scf.ReduceOp.create())
        return cls.create(
            operands=[value for group in groups for value in group],
            result_types=types,
            properties={"operandSegmentSizes": DenseArrayBase.from_list(I32, [len(group) for group in groups])},
            attributes=parser.parse_optional_attr_dict(),
            regions=[body],
        )

    def print(self, printer: Printer) -> None:
        groups = {"": self.body.block.args, " =": self.lowerBound, " to": self.upperBound, " step": self.step}
        for word, values in (groups | ({" init": self.initVals} if self.initVals else {})).items():
            printer.print_string(f"{word} ")
            printer.print_operands(values)
        if self.results:
            printer.print_string(" -> ")
            with printer.in_parens():
                printer.print_list(self.result_types, printer.print_attribute)
        printer.print_string(" ")
        printer.print_region(self.body, print_entry_block_args=False)
        printer.print_op_attributes(self.attributes)


OPS = [ParallelOp]
