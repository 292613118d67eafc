"""Reads and prints a transform op by a short description of its text.

A description is a list of tokens:

    %  %*           one handle, or a list of them
    name:kind       a property, written as `KINDS` says
    [ ... ]         optional; it starts with a keyword or a flag, and holds one property
    attrs           the other properties, as a dictionary
    region
    functional      `: (operand types) -> result types`
    operands        `: operand types`
    either          as `functional`, or as `operands` if the op has no results
    same            `: type`, which is that of the one result too
    arrow           `: operand types -> result types`, where the results are optional
    result          `-> type` or `to type`, after a literal

Any other token stands for itself.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from xdsl.dialects.builtin import FunctionType, StringAttr, SymbolRefAttr, UnitAttr
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from glow.dialects.attributes import from_attribute, int_array, integer, to_attribute
from glow.dialects.context import op_class
from glow.dialects.extensions.common import (
    parse_defined,
    parse_index,
    parse_optional_defined,
    print_indices,
    split_indices,
)
from glow.dialects.types import I32

INTERFACES = ("LinalgOp", "TilingInterface", "LoopLikeInterface")
FAILURE_MODES = ("", "propagate", "suppress")
"""Upstream numbers these from 1."""
DERIVED = ("operandSegmentSizes", "scalable_sizes")
"""Upstream's generic form has these properties, which say nothing that the others do not."""


@dataclass
class Parts:
    """An op as far as it has been read."""

    operands: list[SSAValue] = field(default_factory=list)
    properties: dict[str, Attribute] = field(default_factory=dict)
    regions: list[Region] = field(default_factory=list)
    types: Sequence[Attribute] = ()


@dataclass(frozen=True)
class Kind:
    parse: Callable[[Parser], Attribute]
    text: Callable[[Any], str] = str


def _integers(parser: Parser) -> list[int]:
    return parser.parse_comma_separated_list(parser.Delimiter.SQUARE, parser.parse_integer)


def _between(opening: str, closing: str, inner: Kind) -> Kind:
    def parse(parser: Parser) -> Attribute:
        parser.parse_characters(opening)
        attribute = inner.parse(parser)
        parser.parse_characters(closing)
        return attribute

    return Kind(parse, lambda attribute: f"{opening}{inner.text(attribute)}{closing}")


def _one_of(words: Sequence[str]) -> Kind:
    def parse(parser: Parser) -> Attribute:
        expected = f"expected one of {', '.join(filter(None, words))}"
        return integer(words.index(parser.expect(lambda: parser.parse_optional_keyword_in(words), expected)), I32)

    return Kind(parse, lambda attribute: words[from_attribute(attribute)])


def _plain(attribute: Attribute) -> str:
    return str(from_attribute(attribute))


_ATTRIBUTE = Kind(Parser.parse_attribute)
_INTEGER = Kind(lambda parser: integer(parser.parse_integer()), _plain)
KINDS = {
    "attribute": _ATTRIBUTE,
    "string": Kind(lambda parser: StringAttr(parser.parse_str_literal())),
    "symbol": Kind(lambda parser: SymbolRefAttr(parser.parse_symbol_name())),
    "flag": Kind(lambda parser: UnitAttr(), lambda _: ""),
    "array": Kind(lambda parser: int_array(_integers(parser)), _plain),
    "list": Kind(lambda parser: to_attribute(_integers(parser)), _plain),
    "position": _between("[", "]", _INTEGER),
    "braced": _between("{", "}", _ATTRIBUTE),
    "interface": _between("{", "}", _one_of(INTERFACES)),
    "failures": _between("(", ")", _one_of(FAILURE_MODES)),
}
"""There is also `sizes`, a list of numbers and handles."""
_GLUED = ("position", "braced", "interface", "failures", "flag")
"""No space comes before these."""


def _groups(description: str) -> Iterator[tuple[bool, list[str]]]:
    """Each token or optional group, and whether it is optional."""
    tokens = iter(description.split())
    for token in tokens:
        yield (True, list(iter(tokens.__next__, "]"))) if token == "[" else (False, [token])


def parse_op(description: str, parser: Parser) -> Parts:
    parts = Parts()
    for is_optional, tokens in _groups(description):
        if is_optional and parser.parse_optional_characters(tokens.pop(0)) is None:
            continue
        for token in tokens:
            _parse_token(token, parser, parts)
    return parts


def _parse_token(token: str, parser: Parser, parts: Parts) -> None:
    name, _, kind = token.partition(":")
    if kind == "sizes":
        entries = parser.parse_comma_separated_list(parser.Delimiter.SQUARE, partial(parse_index, parser))
        parts.properties[name], handles = split_indices(entries)
        parts.operands += handles
    elif kind:
        parts.properties[name] = KINDS[kind].parse(parser)
    elif token == "%":
        parts.operands.append(parse_defined(parser))
    elif token == "%*":
        listed = parser.parse_optional_undelimited_comma_separated_list(
            lambda: parse_optional_defined(parser), lambda: parse_defined(parser)
        )
        parts.operands += listed or ()
    elif token == "attrs":
        parts.properties |= parser.parse_optional_attr_dict()
    elif token == "region":
        region = parser.parse_region()
        parts.regions.append(region if region.blocks else Region(Block()))
    elif token in ("functional", "operands", "either", "same", "arrow", "result"):
        parts.types = _parse_types(token, parser, parts)
    else:
        parser.parse_characters(token)


def _parse_types(token: str, parser: Parser, parts: Parts) -> Sequence[Attribute]:
    def listed() -> list[Attribute]:
        return list(parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_type))

    if token == "result":
        return listed()
    if token == "operands" and not parts.operands:
        return ()
    parser.parse_punctuation(":")
    if token == "functional":
        return parser.parse_function_type().outputs.data
    given = listed()
    if token == "either" and isinstance(given[0], FunctionType):
        return given[0].outputs.data
    if token == "arrow" and parser.parse_optional_punctuation("->"):
        return listed()
    return given if token == "same" else ()


def check_parts(description: str, op: Operation) -> None:
    """The generic form can leave out anything."""
    required = [tokens[0] for is_optional, tokens in _groups(description) if not is_optional]
    if len(op.operands) < required.count("%"):
        raise VerifyException(f"expected {required.count('%')} handles as operands")
    if [len(region.blocks) for region in op.regions] != [1] * required.count("region"):
        raise VerifyException(f"expected {required.count('region')} regions of one block")


def end_with_yield(block: Block) -> None:
    """A region may leave out a `transform.yield` that yields nothing."""
    if block.last_op is None or block.last_op.name != "transform.yield":
        block.add_op(op_class("transform.yield").create())


def print_op(description: str, printer: Printer, op: Operation) -> None:
    named = {token.partition(":")[0] for token in description.split() if ":" in token[1:]}
    operands = iter(op.operands)
    for is_optional, tokens in _groups(description):
        if not is_optional or any(_is_set(op, token) for token in tokens):
            for token in tokens:
                if token == "attrs":
                    printer.print_op_attributes(op.properties | op.attributes, reserved_attr_names=(*named, *DERIVED))
                else:
                    _print_token(token, printer, op, operands)


def _is_set(op: Operation, token: str) -> bool:
    attribute = op.properties.get(token.partition(":")[0]) if ":" in token else None
    return attribute is not None and from_attribute(attribute) != []


def _print_token(token: str, printer: Printer, op: Operation, operands: Iterator[SSAValue]) -> None:
    if token == "either":
        token = "functional" if op.results else "operands"
    name, _, kind = token.partition(":")
    results = ", ".join(map(str, op.result_types))
    if kind not in _GLUED and token != "," and not (token in ("%*", "operands") and not op.operands):
        printer.print_string(" ")
    if kind == "sizes":
        with printer.in_square_brackets():
            print_indices(printer, from_attribute(op.properties[name]), operands)
    elif kind:
        printer.print_string(KINDS[kind].text(op.properties[name]))
    elif token in ("%", "%*"):
        printer.print_list([next(operands)] if token == "%" else operands, printer.print_operand)
    elif token == "region":
        printer.print_region(op.regions[0], print_empty_block=False)
    elif token == "functional":
        printer.print_string(": ")
        printer.print_function_type(op.operand_types, op.result_types)
    elif token in ("operands", "arrow", "same") and op.operands:
        printer.print_string(": ")
        printer.print_list(op.operand_types[:1] if token == "same" else op.operand_types, printer.print_attribute)
        printer.print_string(f" -> {results}" if token == "arrow" and results else "")
    elif token == "result":
        printer.print_string(results)
    elif token != "operands":
        printer.print_string(token)
