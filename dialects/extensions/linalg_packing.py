"""`linalg.pack`, which cuts some axes of a tensor into tiles and makes those its last axes, and `linalg.unpack`."""

from functools import partial
from typing import ClassVar, Self

from xdsl.dialects.builtin import DYNAMIC_INDEX, DenseArrayBase, TensorType
from xdsl.ir import Attribute
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException

from glow.dialects.attributes import get, int_array
from glow.dialects.extensions.common import parse_index, print_indices, split_indices
from glow.dialects.types import I32, INDEX, element_type, rank, sizes


class Packing(IRDLOperation):
    PACKED: ClassVar[int] = 0
    """The position of the operand that has the tiles."""

    result = result_def(TensorType)
    outer_dims_perm = opt_prop_def(DenseArrayBase)
    inner_dims_pos = prop_def(DenseArrayBase)
    static_inner_tiles = prop_def(DenseArrayBase)
    traits = traits_def(Pure())

    @property
    def tiled_axes(self) -> list[int]:
        return list(get(self, "inner_dims_pos"))

    @property
    def outer_axes(self) -> list[int]:
        """For each leading axis of the packed tensor, the axis of the plain one that it walks."""
        return get(self, "outer_dims_perm") or list(range(rank(self.operands[1 - self.PACKED].type)))

    def verify_(self) -> None:
        plain, packed = (sizes(self.operands[position].type) for position in (1 - self.PACKED, self.PACKED))
        axes, tiles = self.tiled_axes, get(self, "static_inner_tiles")
        if len(set(axes) & set(range(len(plain)))) != len(axes) or sorted(self.outer_axes) != list(range(len(plain))):
            raise VerifyException("inner_dims_pos must be distinct axes, and outer_dims_perm a permutation")
        if len(tiles) != len(axes) or len(packed) != len(plain) + len(axes) or 0 in tiles:
            raise VerifyException("expected a size that is not 0 for each tiled axis, and an axis for each tile")
        if self.result.type != self.operands[1].type or element_type(self.operands[0].type) != element_type(
            self.operands[1].type
        ):
            raise VerifyException("the source and the result must have the element type of the destination")
        if self.is_padded and self.operands[2].type != element_type(self.result.type):
            raise VerifyException("the padding_value must be an element")
        steps = {axis: None if tile == DYNAMIC_INDEX else tile for axis, tile in zip(axes, tiles)}
        expected: list[int | None] = []
        for axis in self.outer_axes:
            size, step = plain[axis], steps.get(axis, 1)
            expected.append(None if size is None or step is None else -(-size // step))
            if size and step and size % step and self.PACKED and not self.is_padded:
                raise VerifyException(f"a tile of {step} does not divide {size}, and there is no padding_value")
        if any(None not in (a, b) and a != b for a, b in zip([*expected, *steps.values()], packed)):
            raise VerifyException(f"{self.operands[self.PACKED].type} does not hold these tiles")

    @property
    def is_padded(self) -> bool:
        return bool(self.PACKED and get(self, "operandSegmentSizes")[2])

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        def integers() -> Attribute:
            parser.parse_punctuation("=")
            return int_array(parser.parse_comma_separated_list(parser.Delimiter.SQUARE, parser.parse_integer))

        source, padding, properties = parser.parse_unresolved_operand(), [], {}
        if cls.PACKED and parser.parse_optional_keyword("padding_value"):
            with parser.in_parens():
                value = parser.parse_unresolved_operand()
                parser.parse_punctuation(":")
                padding.append(parser.resolve_operand(value, parser.parse_type()))
        if parser.parse_optional_keyword("outer_dims_perm"):
            properties["outer_dims_perm"] = integers()
        parser.parse_keyword("inner_dims_pos")
        properties["inner_dims_pos"] = integers()
        parser.parse_keyword("inner_tiles")
        parser.parse_punctuation("=")
        entries = parser.parse_comma_separated_list(parser.Delimiter.SQUARE, partial(parse_index, parser))
        properties["static_inner_tiles"], tiles = split_indices(entries)
        parser.parse_keyword("into")
        dest, attributes = parser.parse_unresolved_operand(), parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        source_type = parser.parse_type()
        parser.parse_punctuation("->")
        types = [parser.parse_type()]
        if cls.PACKED:
            properties["operandSegmentSizes"] = int_array([1, 1, len(padding), len(tiles)], I32)
        operands = [*parser.resolve_operands([source, dest], [source_type, *types], parser.pos), *padding, *tiles]
        return cls.create(operands=operands, result_types=types, properties=properties, attributes=attributes)

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_operand(self.operands[0])
        if self.is_padded:
            printer.print_string(" padding_value(")
            printer.print_operand(self.operands[2])
            printer.print_string(f" : {self.operands[2].type})")
        if get(self, "outer_dims_perm"):
            printer.print_string(f" outer_dims_perm = {self.outer_axes}")
        printer.print_string(f" inner_dims_pos = {self.tiled_axes} inner_tiles = [")
        print_indices(printer, get(self, "static_inner_tiles"), self.operands[2 + self.is_padded :])
        printer.print_string("] into ")
        printer.print_operand(self.operands[1])
        printer.print_op_attributes(self.attributes)
        printer.print_string(f" : {self.operands[0].type} -> {self.operands[1].type}")


@irdl_op_definition
class PackOp(Packing):
    name = "linalg.pack"

    PACKED: ClassVar = 1
    source = operand_def(TensorType)
    dest = operand_def(TensorType)
    padding_value = opt_operand_def()
    inner_tiles = var_operand_def(INDEX)
    irdl_options = (AttrSizedOperandSegments(as_property=True),)


@irdl_op_definition
class UnpackOp(Packing):
    name = "linalg.unpack"

    source = operand_def(TensorType)
    dest = operand_def(TensorType)
    inner_tiles = var_operand_def(INDEX)


OPS = [PackOp, UnpackOp]
