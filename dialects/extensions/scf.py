"""Upstream's syntax for parallel loops."""

from collections.abc import Sequence
from functools import partial
from typing import Self

from xdsl.dialects import scf
from xdsl.dialects.builtin import DYNAMIC_INDEX, ArrayAttr, DenseArrayBase, TensorType
from xdsl.ir import Block, Region, SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    irdl_op_definition,
    opt_prop_def,
    prop_def,
    region_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.traits import IsTerminator, NoTerminator, RecursiveMemoryEffect
from xdsl.utils.exceptions import VerifyException

from glow.dialects.attributes import get, int_array
from glow.dialects.extensions import scf_syntax
from glow.dialects.extensions.common import parse_defined, parse_index, parse_results, print_indices, split_indices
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
        types = parse_results(parser)
        groups.append(parser.resolve_operands(initial, types, parser.pos))
        body = scf_syntax.terminated(parser.parse_region(counters), scf.ReduceOp)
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


@irdl_op_definition
class InParallelOp(IRDLOperation):
    name = "scf.forall.in_parallel"

    body = region_def("single_block")
    traits = traits_def(IsTerminator(), NoTerminator())

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        body = parser.parse_region()
        return cls.create(
            regions=[body if body.blocks else Region(Block())], attributes=parser.parse_optional_attr_dict()
        )

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_region(self.body, print_empty_block=False)
        printer.print_op_attributes(self.attributes)


_RANGE = ("staticLowerBound", "staticUpperBound", "staticStep")


@irdl_op_definition
class ForallOp(IRDLOperation):
    """Its iterations are independent. Each inserts its part of the results into the shared tensors."""

    name = "scf.forall"

    lower = var_operand_def(INDEX)
    upper = var_operand_def(INDEX)
    step = var_operand_def(INDEX)
    outputs = var_operand_def(TensorType)
    res = var_result_def(TensorType)
    staticLowerBound = prop_def(DenseArrayBase)
    staticUpperBound = prop_def(DenseArrayBase)
    staticStep = prop_def(DenseArrayBase)
    mapping = opt_prop_def(ArrayAttr)
    body = region_def("single_block")
    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    traits = traits_def(RecursiveMemoryEffect())

    def verify_(self) -> None:
        block, count = self.body.block, len(self.staticStep)
        for name, dynamic in zip(_RANGE, (self.lower, self.upper, self.step)):
            if len(get(self, name)) != count or get(self, name).count(DYNAMIC_INDEX) != len(dynamic):
                raise VerifyException("expected a start, a stop and a step for each counter")
        if any(step <= 0 and step != DYNAMIC_INDEX for step in get(self, "staticStep")):
            raise VerifyException("a step must be positive")
        if block.arg_types != (*[INDEX] * count, *self.result_types) or self.outputs.types != self.result_types:
            raise VerifyException(
                "the body must take the counters and the shared tensors, which have the results' types"
            )
        if not isinstance(block.last_op, InParallelOp):
            raise VerifyException("the body must end in scf.forall.in_parallel")
        for op in block.last_op.body.ops:
            if op.name != "tensor.parallel_insert_slice" or op.operands[1] not in block.args[count:]:
                raise VerifyException("scf.forall.in_parallel may only insert slices into the shared tensors")
        if self.mapping is not None and len(self.mapping) not in (0, count):
            raise VerifyException("the mapping needs an entry for each counter")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        def bounds(word: str) -> list[int | SSAValue]:
            if word:
                parser.parse_characters(word)
            return parser.parse_comma_separated_list(parser.Delimiter.PAREN, partial(parse_index, parser))

        def shared() -> tuple[UnresolvedOperand, SSAValue]:
            name = parser.parse_unresolved_operand()
            parser.parse_punctuation("=")
            return name, parse_defined(parser)

        counters = parser.parse_comma_separated_list(parser.Delimiter.PAREN, parser.parse_unresolved_operand)
        ranges: list[Sequence[int | SSAValue]]
        if parser.parse_optional_keyword("in"):
            ranges = [[0] * len(counters), bounds(""), [1] * len(counters)]
        else:
            ranges = [bounds("="), bounds("to"), bounds("step")]
        outputs = []
        if parser.parse_optional_keyword("shared_outs"):
            outputs = parser.parse_comma_separated_list(parser.Delimiter.PAREN, shared)
        types = parse_results(parser)
        arguments = [Parser.Argument(name.span, INDEX) for name in counters]
        body = parser.parse_region([*arguments, *(Parser.Argument(name.span, x.type) for name, x in outputs)])
        if not isinstance(body.block.last_op, InParallelOp):
            body.block.add_op(InParallelOp.create(regions=[Region(Block())]))
        static, dynamic = zip(*map(split_indices, ranges))
        groups = [*dynamic, [value for _, value in outputs]]
        attributes = parser.parse_optional_attr_dict()
        properties = dict(zip(_RANGE, static), operandSegmentSizes=int_array(map(len, groups), I32))
        if "mapping" in attributes:
            properties["mapping"] = attributes.pop("mapping")
        operands = [value for group in groups for value in group]
        return cls.create(
            operands=operands, result_types=types, properties=properties, attributes=attributes, regions=[body]
        )

    def print(self, printer: Printer) -> None:
        block, count = self.body.block, len(self.staticStep)
        lower, upper, step = (get(self, name) for name in _RANGE)
        printer.print_string(" ")
        printer.print_operands(block.args[:count])
        is_normal = set(lower) <= {0} and set(step) <= {1}
        parts = [("=", lower, self.lower), ("to", upper, self.upper), ("step", step, self.step)]
        for word, static, dynamic in [("in", upper, self.upper)] if is_normal else parts:
            printer.print_string(f" {word} ")
            with printer.in_parens():
                print_indices(printer, static, dynamic)
        if self.outputs:
            printer.print_string(" shared_outs")
            with printer.in_parens():
                printer.print_list(zip(block.args[count:], self.outputs), lambda pair: _print_binding(printer, *pair))
            printer.print_string(" -> ")
            with printer.in_parens():
                printer.print_list(self.result_types, printer.print_attribute)
        printer.print_string(" ")
        printer.print_region(self.body, print_entry_block_args=False, print_block_terminators=bool(self.outputs))
        printer.print_op_attributes(self.attributes | ({} if self.mapping is None else {"mapping": self.mapping}))


def _print_binding(printer: Printer, argument: SSAValue, value: SSAValue) -> None:
    printer.print_operand(argument)
    printer.print_string(" = ")
    printer.print_operand(value)


OPS = [ForallOp, InParallelOp, ParallelOp, *scf_syntax.OPS]
