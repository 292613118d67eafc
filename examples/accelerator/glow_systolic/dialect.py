"""The `systolic` dialect: an op on tensors for the chip's rescaling, and an op for each instruction."""

from dataclasses import fields
from typing import ClassVar, Self

from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Dialect, Operation, OpTraits
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, prop_def, result_def, traits_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException

from glow.backend import get, to_attribute
from glow_systolic.isa import INSTRUCTIONS, Instruction

LAYOUT_ATTRIBUTE = "systolic.layout"
"""On a module of instructions: the addresses in DRAM of its `inputs` and `outputs`, and the `bytes` that it uses."""


@irdl_op_definition
class RequantizeOp(IRDLOperation):
    """What the instruction Rescale computes, on a whole tensor. `axis` is that of the channels."""

    name = "systolic.requantize"

    sums = operand_def()
    bias = operand_def()
    multiplier = operand_def()
    codes = result_def()
    axis = prop_def(IntegerAttr)
    zero = prop_def(IntegerAttr)
    signed = prop_def(IntegerAttr)
    traits = traits_def(Pure())


@irdl_op_definition
class DataOp(IRDLOperation):
    """Bytes that the driver puts in DRAM before the first run."""

    name = "systolic.data"

    address = prop_def(IntegerAttr)
    value = prop_def()


class InstructionOp(Operation):
    """Its properties are an instruction's fields, as in `systolic.load target=0 source=64 shape=[8] strides=[1]`."""

    kind: ClassVar[type[Instruction]]
    traits: ClassVar[OpTraits] = traits_def()

    @staticmethod
    def of(instruction: Instruction) -> "InstructionOp":
        properties = {name: to_attribute(value) for name, value in vars(instruction).items()}
        return _OPS[type(instruction)].create(properties=properties)

    @property
    def instruction(self) -> Instruction:
        values = (get(self, field.name) for field in fields(self.kind))
        return self.kind(*(tuple(value) if isinstance(value, list) else value for value in values))

    def verify_(self) -> None:
        for field in fields(self.kind):
            value = get(self, field.name)
            numbers = [value] if field.type is int else value
            if not isinstance(numbers, list) or not all(isinstance(x, int) and -(2**31) <= x < 2**31 for x in numbers):
                raise VerifyException(f"'{field.name}' must be {'an' if field.type is int else 'a list of'} int32")

    def print(self, printer: Printer) -> None:
        printer.print_string("".join(f" {field.name}={get(self, field.name)}" for field in fields(self.kind)))

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        properties = {}
        for field in fields(cls.kind):
            parser.parse_keyword(field.name)
            parser.parse_punctuation("=")
            numbers = parser.parse_optional_comma_separated_list(parser.Delimiter.SQUARE, parser.parse_integer)
            properties[field.name] = to_attribute(parser.parse_integer() if numbers is None else numbers)
        return cls.create(properties=properties)


_OPS: dict[type[Instruction], type[InstructionOp]] = {
    kind: type(f"{kind.__name__}Op", (InstructionOp,), {"name": f"systolic.{kind.__name__.lower()}", "kind": kind})
    for kind in INSTRUCTIONS
}

Systolic = Dialect("systolic", [RequantizeOp, DataOp, *_OPS.values()])
