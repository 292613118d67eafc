"""The ops with which upstream distributes vectors over the lanes of a warp. Glow reads them, and does not run them."""

from typing import Self

from xdsl.dialects import gpu
from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Block, Region
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import IsTerminator, Pure, RecursiveMemoryEffect

from glow.dialects.attributes import get, integer
from glow.dialects.extensions.common import parse_results, refines, require
from glow.dialects.types import INDEX


@refines(gpu.LaneIdOp)
class LaneIdOp(IRDLOperation):
    name = "gpu.lane_id"

    result = result_def(INDEX)
    upper_bound = opt_prop_def(IntegerAttr.constr(type=INDEX))
    traits = traits_def(Pure())
    assembly_format = "(`upper_bound` $upper_bound^)? attr-dict"


@refines(gpu.YieldOp)
class YieldOp(IRDLOperation):
    name = "gpu.yield"

    values = var_operand_def()
    traits = traits_def(IsTerminator(), Pure())
    assembly_format = "attr-dict ($values^ `:` type($values))?"


@irdl_op_definition
class WarpExecuteOnLane0Op(IRDLOperation):
    name = "gpu.warp_execute_on_lane_0"

    laneid = operand_def(INDEX)
    args = var_operand_def()
    res = var_result_def()
    warp_size = prop_def(IntegerAttr)
    body = region_def("single_block")
    traits = traits_def(RecursiveMemoryEffect())

    def verify_(self) -> None:
        block = self.body.block
        require(len(block.args) == len(self.args), "the body must have an argument for each of the args")
        is_yielded = isinstance(block.last_op, YieldOp) and len(block.last_op.operands) == len(self.results)
        require(is_yielded, "the body must yield a value for each result")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        with parser.in_parens():
            operands = [parser.parse_operand(INDEX)]
        with parser.in_square_brackets():
            size = parser.parse_integer()
        arguments = []
        if parser.parse_optional_keyword("args"):
            with parser.in_parens():
                names = parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_unresolved_operand)
                parser.parse_punctuation(":")
                types = parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_type)
            arguments = list(parser.resolve_operands(names, types, parser.pos))
        results, body = parse_results(parser), parser.parse_region()
        body = body if body.blocks else Region(Block())
        if not isinstance(body.block.last_op, YieldOp):
            body.block.add_op(YieldOp.create())
        return cls.create(
            operands=[*operands, *arguments],
            result_types=results,
            properties={"warp_size": integer(size)},
            attributes=parser.parse_optional_attr_dict(),
            regions=[body],
        )

    def print(self, printer: Printer) -> None:
        printer.print_operands([self.laneid])
        printer.print_string(f"[{get(self, 'warp_size')}] ")
        if self.args:
            printer.print_string("args(")
            printer.print_list(self.args, printer.print_operand)
            printer.print_string(f" : {', '.join(map(str, self.args.types))}) ")
        if self.results:
            printer.print_string(f"-> ({', '.join(map(str, self.result_types))}) ")
        printer.print_region(self.body)
        printer.print_op_attributes(self.attributes)


OPS = [LaneIdOp, WarpExecuteOnLane0Op, YieldOp]
