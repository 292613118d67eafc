"""What the text and the verifiers of all linalg ops have in common."""

from collections.abc import Sequence
from functools import cache

from xdsl.dialects.builtin import AffineMapAttr, ArrayAttr
from xdsl.dialects.linalg.abstract_ops import LinalgStructuredOperation
from xdsl.dialects.linalg.attrs import IteratorTypeAttr
from xdsl.ir import Attribute, SSAValue
from xdsl.ir.affine import AffineDimExpr, AffineExpr
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from glow.dialects.types import Sizes, element_type, is_tensor, sizes


def parse_operands(parser: Parser) -> tuple[Sequence[SSAValue], Sequence[SSAValue]]:
    """`ins(%a : T) outs(%b : U)`"""

    def group(keyword: str) -> Sequence[SSAValue]:
        if not parser.parse_optional_keyword(keyword):
            return ()
        with parser.in_parens():
            if parser._current_token.text == ")":
                return ()
            names = parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_unresolved_operand)
            parser.parse_punctuation(":")
            types = parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_type)
            return parser.resolve_operands(names, types, parser.pos)

    inputs, outputs = group("ins"), group("outs")
    if not outputs:
        parser.raise_error("expected `outs`")
    return inputs, outputs


def print_operands(printer: Printer, op: LinalgStructuredOperation) -> None:
    for keyword, values in (("ins", op.inputs), ("outs", op.operands[len(op.inputs) :])):
        if values:
            printer.print_string(f" {keyword}")
            with printer.in_parens():
                printer.print_list(values, printer.print_operand)
                printer.print_string(" : ")
                printer.print_list((value.type for value in values), printer.print_attribute)


def parse_results(parser: Parser) -> Sequence[Attribute]:
    if not parser.parse_optional_punctuation("->"):
        return ()
    listed = parser.parse_optional_comma_separated_list(parser.Delimiter.PAREN, parser.parse_type)
    return parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_type) if listed is None else listed


@cache
def iterator_types(output_map: AffineMapAttr) -> ArrayAttr[IteratorTypeAttr]:
    """A loop is a reduction unless it moves over the output."""
    moving = output_map.data.used_dims()
    return ArrayAttr(
        IteratorTypeAttr.parallel() if position in moving else IteratorTypeAttr.reduction()
        for position in range(output_map.data.num_dims)
    )


def verify_results(op: LinalgStructuredOperation) -> None:
    outputs, last = op.operand_types[len(op.inputs) :], op.body.block.last_op
    if tuple(op.result_types) != tuple(filter(is_tensor, outputs)):
        raise VerifyException("expected a result of the same type for each output tensor")
    if last is None or last.name != "linalg.yield" or tuple(last.operand_types) != tuple(map(element_type, outputs)):
        raise VerifyException("the body must yield an element of each output")
    shapes = [sizes(type) for type in op.operand_types]
    if any(0 in shape for shape in shapes):
        _verify_empty_axes(op, shapes)


def _verify_empty_axes(op: LinalgStructuredOperation, shapes: Sequence[Sizes]) -> None:
    """xDSL's verifier skips an axis of size 0."""
    extents: dict[AffineExpr, int] = {}
    for map, shape in zip(op.get_indexing_maps(), shapes):
        for subscript, size in zip(map.data.results, shape):
            is_plain = isinstance(subscript, AffineDimExpr)
            if is_plain and size is not None and extents.setdefault(subscript, size) != size:
                raise VerifyException(f"the operands give loop {subscript} the extents {extents[subscript]} and {size}")
