"""Upstream's syntax for sequential loops and branches, of which xDSL reads only a part."""

from typing import Self

from xdsl.dialects import scf
from xdsl.dialects.builtin import UnitAttr
from xdsl.dialects.utils import parse_assignment, print_assignment
from xdsl.ir import Block, Operation, Region
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.traits import IsTerminator

from glow.dialects.extensions.common import parse_results
from glow.dialects.types import I1, INDEX

UNSIGNED = "unsignedCmp"
"""On an `scf.for` that compares its counter with its bounds as unsigned numbers."""


def terminated(region: Region, terminator: type[Operation] = scf.YieldOp) -> Region:
    """The text may leave out a terminator that has no operands."""
    if not region.blocks:
        region.add_block(Block())
    last = region.blocks[-1].last_op
    if last is None or not last.has_trait(IsTerminator, value_if_unregistered=False):
        region.blocks[-1].add_op(terminator.create())
    return region


def _parse_assignments(parser: Parser) -> list[tuple[Parser.UnresolvedArgument, UnresolvedOperand]]:
    return parser.parse_optional_comma_separated_list(parser.Delimiter.PAREN, lambda: parse_assignment(parser)) or []


def _print_results(printer: Printer, op: Operation) -> None:
    if op.results:
        printer.print_string(" -> ")
        with printer.in_parens():
            printer.print_list(op.result_types, printer.print_attribute)


class ForOp(scf.ForOp):
    @classmethod
    def parse(cls, parser: Parser) -> Self:
        flags = {UNSIGNED: UnitAttr()} if parser.parse_optional_keyword("unsigned") else {}
        counter, bounds = parser.parse_argument(expect_type=False), []
        for word in ("=", "to", "step"):
            parser.parse_characters(word)
            bounds.append(parser.parse_unresolved_operand())
        carried = _parse_assignments(parser) if parser.parse_optional_keyword("iter_args") else []
        types = parse_results(parser)
        index = parser.parse_type() if parser.parse_optional_punctuation(":") else INDEX
        operands = parser.resolve_operands([*bounds, *(x for _, x in carried)], [*[index] * 3, *types], parser.pos)
        arguments = [counter.resolve(index), *(name.resolve(type) for (name, _), type in zip(carried, types))]
        body = terminated(parser.parse_region(arguments))
        attributes = parser.parse_optional_attr_dict() | flags
        return cls.create(operands=operands, result_types=types, regions=[body], attributes=attributes)

    def print(self, printer: Printer) -> None:
        counter, *carried = self.body.block.args
        first = " unsigned " if UNSIGNED in self.attributes else " "
        for word, value in zip((first, " = ", " to ", " step "), (counter, *self.operands)):
            printer.print_string(word)
            printer.print_ssa_value(value)
        if carried:
            printer.print_string(" iter_args")
            with printer.in_parens():
                printer.print_list(zip(carried, self.iter_args), lambda pair: print_assignment(printer, *pair))
        _print_results(printer, self)
        printer.print_string(" " if counter.type == INDEX else f" : {counter.type} ")
        printer.print_region(self.body, False, False, print_block_terminators=bool(carried))
        printer.print_op_attributes(self.attributes, reserved_attr_names=[UNSIGNED])


class IfOp(scf.IfOp):
    @classmethod
    def parse(cls, parser: Parser) -> Self:
        condition, types = parser.parse_operand(I1), parse_results(parser)
        then = terminated(parser.parse_region())
        otherwise = terminated(parser.parse_region()) if parser.parse_optional_keyword("else") else Region()
        return cls(condition, types, then, otherwise, parser.parse_optional_attr_dict())


class WhileOp(scf.WhileOp):
    @classmethod
    def parse(cls, parser: Parser) -> Self:
        carried = _parse_assignments(parser)
        parser.parse_punctuation(":")
        type = parser.parse_function_type()
        operands = parser.resolve_operands([value for _, value in carried], type.inputs.data, parser.pos)
        before = parser.parse_region([name.resolve(x) for (name, _), x in zip(carried, type.inputs)] or None)
        parser.parse_keyword("do")
        op = cls(operands, type.outputs.data, before, parser.parse_region())
        if attributes := parser.parse_optional_attr_dict_with_keyword():
            op.attributes |= attributes.data
        return op


class ExecuteRegionOp(scf.ExecuteRegionOp):
    @classmethod
    def parse(cls, parser: Parser) -> Self:
        types = parse_results(parser)
        flags = {"no_inline": UnitAttr()} if parser.parse_optional_keyword("no_inline") else {}
        body = parser.parse_region()
        return cls.create(result_types=types, regions=[body], attributes=parser.parse_optional_attr_dict() | flags)

    def print(self, printer: Printer) -> None:
        _print_results(printer, self)
        printer.print_string(" no_inline " if "no_inline" in self.attributes else " ")
        printer.print_region(self.region)
        printer.print_op_attributes(self.attributes, reserved_attr_names=["no_inline"])


class IndexSwitchOp(scf.IndexSwitchOp):
    @classmethod
    def parse(cls, parser: Parser) -> Self:
        op = super().parse(parser)
        for region in op.regions:
            terminated(region)
        return op


OPS = [ExecuteRegionOp, ForOp, IfOp, IndexSwitchOp, WhileOp]
