"""The ops that have a body in their text: generic, map and reduce, with transpose and broadcast."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

from xdsl.dialects.builtin import I64, AffineMapAttr, ArrayAttr, DenseArrayBase, IntegerAttr, ShapedType, StringAttr
from xdsl.dialects.linalg import ops
from xdsl.dialects.linalg.abstract_ops import LinalgStructuredOperation
from xdsl.dialects.linalg.attrs import IteratorType, IteratorTypeAttr
from xdsl.ir import Attribute, Block, Region, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    SameVariadicOperandSize,
    irdl_op_definition,
    operand_def,
    prop_def,
    result_def,
    var_operand_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from glow.dialects.affine import identity, to_map
from glow.dialects.attributes import get, int_array
from glow.dialects.emitter import segment_sizes
from glow.dialects.extensions import linalg_named, linalg_packing
from glow.dialects.extensions.common import refines, require
from glow.dialects.extensions.linalg_syntax import (
    iterator_types,
    parse_operands,
    parse_results,
    print_operands,
    verify_results,
)
from glow.dialects.index import Shape, loop
from glow.dialects.types import INDEX, element_type, is_tensor, rank


class GenericOp(ops.GenericOp):
    """Unlike xDSL's, it reads several results, and checks what its body yields."""

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        properties: Any = dict(parser.parse_attribute().data)  # type: ignore[attr-defined]
        if not {"indexing_maps", "iterator_types"} <= properties.keys():
            parser.raise_error("expected indexing_maps and iterator_types")
        properties["iterator_types"] = ArrayAttr(
            IteratorTypeAttr(IteratorType(kind.data)) if isinstance(kind, StringAttr) else kind
            for kind in properties["iterator_types"]
        )
        attributes = {name: properties.pop(name) for name in list(properties) if name not in _GENERIC_PROPERTIES}
        inputs, outputs = parse_operands(parser)
        if parser.parse_optional_keyword("attrs"):
            parser.parse_punctuation("=")
            attributes |= parser.parse_optional_attr_dict()
        return cls.create(
            operands=[*inputs, *outputs],
            properties=properties | {"operandSegmentSizes": segment_sizes(len(inputs), len(outputs))},
            attributes=attributes,
            regions=[parser.parse_region()],
            result_types=parse_results(parser),
        )

    def verify_(self) -> None:
        super().verify_()
        verify_results(self)


_GENERIC_PROPERTIES = ("indexing_maps", "iterator_types", "doc", "library_call")


@refines(ops.IndexOp)
class IndexOp(IRDLOperation):
    name = "linalg.index"

    dim = prop_def(IntegerAttr[I64])
    result = result_def(INDEX)
    assembly_format = "$dim attr-dict `:` type($result)"

    def verify_(self) -> None:
        parent = self.parent_op()
        if not isinstance(parent, LinalgStructuredOperation):
            raise VerifyException("expected it directly in the body of a linalg op")
        if not 0 <= self.dim.value.data < len(parent.get_iterator_types()):
            raise VerifyException(f"there is no loop {self.dim.value.data}")


class AxesOp(LinalgStructuredOperation):
    """Written `ins(...) outs(...) AXES = [...]`, with results of its outputs' types."""

    AXES: ClassVar[str] = ""
    """The name of the property that lists axes, if there is one."""
    HAS_WRITTEN_BODY: ClassVar[bool] = False

    @property
    def axes(self) -> list[int]:
        return list(get(self, self.AXES) or [])

    @property
    def loop_count(self) -> int:
        return max(rank(operand.type) for operand in self.operands)

    @property
    def other_loops(self) -> Shape:
        return tuple(loop(axis) for axis in range(self.loop_count) if axis not in self.axes)

    def subscripts(self) -> tuple[Shape, Shape]:
        """Those of each input, and those of each output."""
        return identity(self.loop_count), identity(self.loop_count)

    def get_indexing_maps(self) -> ArrayAttr[AffineMapAttr]:
        source, target = (to_map(self.loop_count, subscripts) for subscripts in self.subscripts())
        return ArrayAttr([source] * len(self.inputs) + [target] * (len(self.operands) - len(self.inputs)))

    def get_iterator_types(self) -> ArrayAttr[IteratorTypeAttr]:
        return iterator_types(self.get_indexing_maps().data[-1])

    def verify_(self) -> None:
        if len(set(self.axes) & set(range(self.loop_count))) != len(self.axes):
            raise VerifyException(f"the {self.AXES} must be distinct axes below {self.loop_count}")
        LinalgStructuredOperation.verify_(self)
        verify_results(self)

    @classmethod
    def payload_operands(cls, inputs: Sequence[SSAValue], outputs: Sequence[SSAValue]) -> list[SSAValue]:
        return list(inputs)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        payload, flags = None, {}
        if cls.HAS_WRITTEN_BODY and parser.parse_optional_punctuation("{"):
            payload, flags = parser._get_op_by_name(parser.parse_identifier()), parser.parse_optional_attr_dict()
            parser.parse_punctuation("}")
        attributes = parser.parse_optional_attr_dict()
        inputs, outputs = parse_operands(parser)
        properties: dict[str, Attribute] = {}
        if cls.AXES:
            parser.parse_keyword(cls.AXES)
            parser.parse_punctuation("=")
            properties[cls.AXES] = int_array(
                parser.parse_comma_separated_list(parser.Delimiter.SQUARE, parser.parse_integer)
            )
        attributes |= parser.parse_optional_attr_dict()
        if cls.HAS_WRITTEN_BODY and payload is None:
            body = parser.parse_region(_parse_arguments(parser))
        else:
            body = Region(block := Block(arg_types=[element_type(value.type) for value in (*inputs, *outputs)]))
            values = cls.payload_operands(block.args[: len(inputs)], block.args[len(inputs) :])
            if payload is not None:
                block.add_op(op := payload.create(operands=values, result_types=block.arg_types[-1:], properties=flags))
                values = list(op.results)
            block.add_op(ops.YieldOp(*values))
        return cls.create(
            operands=[*inputs, *outputs],
            result_types=[output.type for output in outputs if is_tensor(output.type)],
            properties=properties,
            attributes=attributes,
            regions=[body],
        )

    def print(self, printer: Printer) -> None:
        print_operands(printer, self)
        if self.AXES:
            printer.print_string(f" {self.AXES} = {self.axes}")
        printer.print_op_attributes(self.attributes)
        if self.HAS_WRITTEN_BODY:
            printer.print_string(" ")
            with printer.in_parens():
                printer.print_list(self.body.block.args, printer.print_block_argument)
            printer.print_string(" ")
            printer.print_region(self.body, print_entry_block_args=False)


def _parse_arguments(parser: Parser) -> list[Parser.Argument]:
    def parse() -> Parser.Argument:
        return replace(parser.parse_argument(), location=parser.parse_optional_location())

    return parser.parse_comma_separated_list(parser.Delimiter.PAREN, parse)


@irdl_op_definition
class MapOp(AxesOp):
    """Upstream gives it no `operandSegmentSizes`, so only the inputs can be variadic."""

    name = "linalg.map"

    HAS_WRITTEN_BODY: ClassVar = True
    inputs = var_operand_def(ShapedType)
    outputs = operand_def(ShapedType)  # type: ignore[assignment]


class PairedOp(AxesOp):
    """It has as many inputs as outputs."""

    irdl_options = (SameVariadicOperandSize(),)


@refines(ops.TransposeOp)
class TransposeOp(PairedOp):
    name = "linalg.transpose"

    AXES: ClassVar = "permutation"
    permutation = prop_def(DenseArrayBase)

    def subscripts(self) -> tuple[Shape, Shape]:
        require(len(self.axes) == self.loop_count, "the permutation must name every axis")
        return tuple(loop(self.axes.index(axis)) for axis in range(self.loop_count)), identity(self.loop_count)


@refines(ops.BroadcastOp)
class BroadcastOp(PairedOp):
    name = "linalg.broadcast"

    AXES: ClassVar = "dimensions"
    dimensions = prop_def(DenseArrayBase)

    def subscripts(self) -> tuple[Shape, Shape]:
        return self.other_loops, identity(self.loop_count)


@refines(ops.ReduceOp)
class ReduceOp(PairedOp):
    name = "linalg.reduce"

    AXES: ClassVar = "dimensions"
    HAS_WRITTEN_BODY: ClassVar = True
    dimensions = prop_def(DenseArrayBase)

    def subscripts(self) -> tuple[Shape, Shape]:
        return identity(self.loop_count), self.other_loops

    @classmethod
    def payload_operands(cls, inputs: Sequence[SSAValue], outputs: Sequence[SSAValue]) -> list[SSAValue]:
        return [*outputs, *inputs]


OPS = [BroadcastOp, GenericOp, IndexOp, MapOp, ReduceOp, TransposeOp, *linalg_named.OPS, *linalg_packing.OPS]
ATTRIBUTES = [linalg_named.ElementwiseKindAttr, linalg_named.TypeFunctionAttr]
