"""`vector.mask`, which applies a mask to another op."""

from typing import Self

from xdsl.dialects.builtin import VectorType
from xdsl.ir import Attribute, Block, Operation, Region
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_operand_def,
    region_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import IsTerminator, Pure, RecursiveMemoryEffect
from xdsl.utils.exceptions import VerifyException

from glow.dialects.attributes import get
from glow.dialects.extensions.common import parse_results, require
from glow.dialects.extensions.vector_memory import transfer_mask_type
from glow.dialects.extensions.vector_shapes import axes_of, require_type, vector_with
from glow.dialects.types import I1, like


@irdl_op_definition
class YieldOp(IRDLOperation):
    name = "vector.yield"

    values = var_operand_def()
    traits = traits_def(IsTerminator(), Pure())
    assembly_format = "attr-dict ($values^ `:` type($values))?"


@irdl_op_definition
class MaskOp(IRDLOperation):
    """Its op, if it has one, leaves out the elements for which the mask is false."""

    name = "vector.mask"

    mask = operand_def(VectorType.constr(I1))
    passthru = opt_operand_def()
    res = var_result_def()
    body = region_def("single_block")
    traits = traits_def(RecursiveMemoryEffect())

    def verify_(self) -> None:
        *ops, terminator = self.body.block.ops
        require(len(ops) <= 1 and isinstance(terminator, YieldOp), "expected at most one op, and then a vector.yield")
        require(terminator.operand_types == self.result_types, "the results must have the types that are yielded")
        for op in ops:
            require(tuple(terminator.operands) == tuple(op.results), "the results of the op must be yielded")
            require_type(self.mask.type, _mask_type_for(op))
        if self.passthru is not None:
            require((self.passthru.type,) == self.result_types, "the pass-through value must have the result's type")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        names = parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_unresolved_operand)
        body = parser.parse_region()
        body = body if body.blocks else Region(Block())
        last = body.block.last_op
        if not isinstance(last, YieldOp):
            body.block.add_op(YieldOp.create(operands=last.results if last else ()))
        attributes = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        mask, types = parser.parse_type(), parse_results(parser)
        operands = parser.resolve_operands(names, [mask, *types][: len(names)], parser.pos)
        return cls.create(operands=operands, result_types=types, attributes=attributes, regions=[body])

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_list(self.operands, printer.print_operand)
        printer.print_string(" ")
        printer.print_region(self.body)
        printer.print_op_attributes(self.attributes)
        printer.print_string(f" : {self.mask.type}")
        if self.results:
            printer.print_string(f" -> {', '.join(map(str, self.result_types))}")


def _mask_type_for(op: Operation) -> Attribute:
    """A mask has an element for each step of the op's work."""
    match op.name:
        case "vector.transfer_read" | "vector.transfer_write":
            require(not get(op, "operandSegmentSizes")[-1], "the transfer has a mask of its own")
            moved = op.results[0] if op.name == "vector.transfer_read" else op.operands[0]
            return transfer_mask_type(moved.type, get(op, "permutation_map").data)
        case "vector.reduction" | "vector.multi_reduction":
            return like(op.operands[0].type, I1)
        case "vector.outerproduct" | "vector.gather":
            return like(op.results[0].type, I1)
        case "vector.contract":
            pairs = zip(op.operands, get(op, "indexing_maps"))
            walked = [pair for value, map in pairs for pair in zip(map.data.results, axes_of(value.type))]
            axes = {loop.position: axis for loop, axis in reversed(walked)}
            return vector_with([axes[loop] for loop in sorted(axes)], I1)
    raise VerifyException(f"'{op.name}' cannot be masked")


OPS = [MaskOp, YieldOp]
