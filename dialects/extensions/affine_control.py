"""The loops and the branch of the affine dialect."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Self

from xdsl.dialects import affine
from xdsl.dialects.builtin import AffineMapAttr, AffineSetAttr, ArrayAttr, DenseIntOrFPElementsAttr, IntegerAttr
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.ir.affine import AffineMap
from xdsl.irdl import IRDLOperation, prop_def, region_def, traits_def, var_operand_def, var_result_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import RecursivelySpeculatable, RecursiveMemoryEffect

from glow.dialects.attributes import get, to_attribute
from glow.dialects.extensions.affine_syntax import (
    MapReader,
    input_count,
    parse_arguments,
    print_arguments,
    print_results,
)
from glow.dialects.extensions.common import parse_results, refines, require
from glow.dialects.types import I32, INDEX, is_float, tensor_type

REDUCTIONS = (
    *("addf", "addi", "andi", "assign", "maximumf", "maxnumf", "maxs", "maxu"),
    *("minimumf", "minnumf", "mins", "minu", "mulf", "muli", "ori", "xori"),
)
"""The kinds of reduction, in the order of the numbers that stand for them."""


def _parse_body(parser: Parser, arguments: Sequence[Parser.Argument] | None = None) -> Region:
    body = parser.parse_region(arguments)
    body = body if body.blocks else Region(Block())
    if not isinstance(body.block.last_op, affine.YieldOp):
        body.block.add_op(affine.YieldOp.create())
    return body


def _print_body(printer: Printer, op: Operation, body: Region) -> None:
    printer.print_string(" ")
    printer.print_region(body, print_entry_block_args=False, print_block_terminators=bool(op.results))


def _print_result_types(printer: Printer, op: Operation) -> None:
    if op.results:
        printer.print_string(" -> ")
        with printer.in_parens():
            printer.print_list(op.result_types, printer.print_attribute)


def _verify_body(op: Operation, body: Region, argument_types: Sequence[Attribute]) -> None:
    require(len(body.blocks) == 1, "a region must have one block")
    require(body.block.arg_types == tuple(argument_types), "a region has the wrong arguments")
    last = body.block.last_op
    is_yielded = isinstance(last, affine.YieldOp) and last.operand_types == op.result_types
    require(is_yielded, "a region must end in an affine.yield with the types of the results")


class ForOp(affine.ForOp):
    traits = traits_def(RecursiveMemoryEffect())

    def verify_(self) -> None:
        super().verify_()
        require(get(self, "step") > 0, "the step must be positive")
        require(self.lowerBoundMap.data.results and self.upperBoundMap.data.results, "a bound must have a result")
        _verify_body(self, self.body, [INDEX, *self.result_types])

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        op = super().parse(parser)
        # xDSL builds its own class, whichever is asked for.
        op.__class__ = cls
        return op


@refines(affine.IfOp)
class IfOp(IRDLOperation):
    name = "affine.if"

    args = var_operand_def(INDEX)
    res = var_result_def()
    condition = prop_def(AffineSetAttr)
    then_region = region_def("single_block")
    else_region = region_def()
    traits = traits_def(RecursiveMemoryEffect(), RecursivelySpeculatable())

    def verify_(self) -> None:
        is_complete = len(self.args) == input_count(self.condition.data)
        require(is_complete, "expected an operand for each dimension and symbol of the set")
        _verify_body(self, self.then_region, ())
        if self.results or self.else_region.blocks:
            _verify_body(self, self.else_region, ())

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        condition = parser.parse_attribute()
        if not isinstance(condition, AffineSetAttr):
            parser.raise_error("expected an affine set")
        operands, types = parse_arguments(parser, condition.data), parse_results(parser)
        regions = [_parse_body(parser), _parse_body(parser) if parser.parse_optional_keyword("else") else Region()]
        return cls.create(
            operands=operands,
            result_types=types,
            properties={"condition": condition},
            attributes=parser.parse_optional_attr_dict(),
            regions=regions,
        )

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_attribute(self.condition)
        print_arguments(printer, self.condition.data, self.args)
        _print_result_types(printer, self)
        _print_body(printer, self, self.then_region)
        if self.else_region.blocks:
            printer.print_string(" else")
            _print_body(printer, self, self.else_region)
        printer.print_op_attributes(self.attributes)


Bound = tuple[AffineMap, Sequence[SSAValue]]
"""A map and its operands. A loop starts at the greatest result of one, and stops at the least of another."""


@refines(affine.ParallelOp)
class ParallelOp(IRDLOperation):
    """The results of each of its two maps fall into groups, one for each counter."""

    name = "affine.parallel"

    map_operands = var_operand_def(INDEX)
    res = var_result_def()
    reductions = prop_def(ArrayAttr[IntegerAttr])
    lowerBoundsMap = prop_def(AffineMapAttr)
    lowerBoundsGroups = prop_def(DenseIntOrFPElementsAttr)
    upperBoundsMap = prop_def(AffineMapAttr)
    upperBoundsGroups = prop_def(DenseIntOrFPElementsAttr)
    steps = prop_def(ArrayAttr[IntegerAttr])
    body = region_def("single_block")
    traits = traits_def(RecursiveMemoryEffect())

    def bounds(self, side: str) -> list[Bound]:
        """The `lower` or the `upper` one of each counter."""
        map, split = get(self, f"{side}BoundsMap").data, input_count(self.lowerBoundsMap.data)
        operands = self.operands[:split] if side == "lower" else self.operands[split:]
        spans = pairwise(accumulate(get(self, f"{side}BoundsGroups").get_values(), initial=0))
        return [(AffineMap(map.num_dims, map.num_symbols, map.results[start:stop]), operands) for start, stop in spans]

    @property
    def kinds(self) -> list[str]:
        return [REDUCTIONS[number] for number in get(self, "reductions")]

    def verify_(self) -> None:
        count = len(self.steps)
        for side in ("lower", "upper"):
            groups, map = get(self, f"{side}BoundsGroups").get_values(), get(self, f"{side}BoundsMap").data
            are_grouped = len(groups) == count and sum(groups) == len(map.results) and min(groups, default=1) > 0
            require(are_grouped, f"expected a step and a group of {side} bounds for each counter")
        is_complete = len(self.operands) == input_count(self.lowerBoundsMap.data) + input_count(map)
        require(is_complete, "expected an operand for each dimension and symbol of the maps")
        require(min(get(self, "steps"), default=1) > 0, "a step must be positive")
        require(len(self.reductions) == len(self.results), "expected a reduction for each result")
        for kind, type in zip(self.kinds, self.result_types):
            require(kind == "assign" or kind.endswith("f") == is_float(type), f"cannot reduce {type} by {kind}")
        _verify_body(self, self.body, [INDEX] * count)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        def kind() -> int:
            if (name := parser.parse_str_literal()) not in REDUCTIONS:
                parser.raise_error(f"unknown reduction '{name}'")
            return REDUCTIONS.index(name)

        names = parser.parse_comma_separated_list(
            parser.Delimiter.PAREN, lambda: parser.parse_argument(expect_type=False)
        )
        properties: dict[str, Attribute] = {}
        operands: list[SSAValue] = []
        for word, side, extreme in (("=", "lower", "max"), ("to", "upper", "min")):
            parser.parse_characters(word)
            reader = MapReader(parser)
            properties[f"{side}BoundsGroups"] = _parse_groups(reader, extreme)
            properties[f"{side}BoundsMap"] = reader.map
            operands += reader.operands
        steps, kinds = [1] * len(names), []
        if parser.parse_optional_keyword("step"):
            steps = parser.parse_comma_separated_list(parser.Delimiter.PAREN, parser.parse_integer)
        if parser.parse_optional_keyword("reduce"):
            kinds = parser.parse_comma_separated_list(parser.Delimiter.PAREN, kind)
        return cls.create(
            operands=operands,
            result_types=parse_results(parser),
            properties=properties | {"steps": to_attribute(steps), "reductions": to_attribute(kinds)},
            regions=[_parse_body(parser, [name.resolve(INDEX) for name in names])],
            attributes=parser.parse_optional_attr_dict(),
        )

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_operands(self.body.block.args)
        for word, side, extreme in (("=", "lower", "max"), ("to", "upper", "min")):
            printer.print_string(f" {word} ")
            _print_groups(printer, self.bounds(side), extreme)
        if set(steps := get(self, "steps")) - {1}:
            printer.print_string(f" step ({', '.join(map(str, steps))})")
        if self.results:
            kinds = ", ".join(f'"{kind}"' for kind in self.kinds)
            printer.print_string(f" reduce ({kinds})")
        _print_result_types(printer, self)
        _print_body(printer, self, self.body)
        printer.print_op_attributes(self.attributes)


def _parse_groups(reader: MapReader, extreme: str) -> Attribute:
    def group() -> int:
        if reader.parser.parse_optional_keyword(extreme):
            return reader.read_list(Parser.Delimiter.PAREN)
        reader.read_result()
        return 1

    lengths = reader.parser.parse_comma_separated_list(Parser.Delimiter.PAREN, group)
    return DenseIntOrFPElementsAttr.from_list(tensor_type([len(lengths)], I32), lengths)  # type: ignore[type-var]


def _print_groups(printer: Printer, bounds: Sequence[Bound], extreme: str) -> None:
    def group(bound: Bound) -> None:
        map, operands = bound
        is_single = len(map.results) == 1
        printer.print_string("" if is_single else f"{extreme}(")
        print_results(printer, map.results, operands[: map.num_dims], operands[map.num_dims :])
        printer.print_string("" if is_single else ")")

    with printer.in_parens():
        printer.print_list(bounds, group)


OPS = [ForOp, IfOp, ParallelOp]
