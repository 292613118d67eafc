"""The text of `dense<...>` attributes, exact to the bit.

xDSL passes each element through a Python number, which loses infinities, the payload of a NaN and the sign of zero.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from xdsl.dialects.builtin import AnyFloat, BytesAttr, DenseIntOrFPElementsAttr, IntegerAttr, IntegerType
from xdsl.parser import AttrParser
from xdsl.printer import Printer

from glow.dialects.types import I1

LISTED_ELEMENTS = 100
"""More than this are printed as one hexadecimal string, as upstream does."""


def parse_dense(parser: AttrParser, type: Any | None) -> DenseIntOrFPElementsAttr:
    """Parses what follows `dense`. The type comes last, unless it is given."""
    start = parser.pos
    literals: list[AttrParser._TensorLiteralElement] = []
    shape: list[int] | None = None
    with parser.in_angle_brackets():
        digits = parser.parse_optional_str_literal()
        if digits is None and parser._current_token.text != ">":
            literals, shape = parser._parse_tensor_literal()
    if type is None:
        parser.parse_punctuation(":", " in dense attribute")
        type = parser._parse_dense_literal_type()
    element, count = type.element_type, math.prod(type.get_shape())
    if shape and shape != list(type.get_shape()) and (literals or count):
        parser.raise_error(f"the elements have the shape {shape}, which does not fit {type}", start)
    if digits is None:
        data = b"".join(_packed(parser, literal, element) for literal in literals)
    else:
        data = bytes.fromhex(digits.removeprefix("0x"))
        if element == I1 and (len(data) == -(-count // 8) or data in (b"\x00", b"\xff")):
            bits = np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little")
            data = (np.resize(bits, count) * 0xFF).tobytes()
    if len(data) == element.compile_time_size:
        data *= count
    if len(data) != count * element.compile_time_size:
        parser.raise_error(f"{len(data) // element.compile_time_size} elements do not fit {type}", start)
    return DenseIntOrFPElementsAttr(type, BytesAttr(data))


def parse_sparse(parser: AttrParser) -> DenseIntOrFPElementsAttr:
    """Parses what follows `sparse`: coordinates, the elements there, and the type. Every other element is zero."""
    coordinates: list[AttrParser._TensorLiteralElement] = []
    literals: list[AttrParser._TensorLiteralElement] = []
    with parser.in_angle_brackets():
        if parser._current_token.text != ">":
            coordinates = parser._parse_tensor_literal()[0]
            parser.parse_punctuation(",")
            literals = parser._parse_tensor_literal()[0]
    parser.parse_punctuation(":", " in sparse attribute")
    type: Any = parser._parse_dense_literal_type()
    element, shape = type.element_type, type.get_shape()
    array = np.zeros(shape, f"V{element.compile_time_size}")
    if literals:
        numbers = [x.value for x in coordinates] * (len(shape) if len(coordinates) == 1 else 1)
        points = np.array(numbers, int).reshape(-1, len(shape))
        if (points < 0).any() or (points >= shape).any() or len(literals) not in (1, len(points)):
            parser.raise_error(f"expected coordinates within {type}, and an element for each")
        array[tuple(points.T)] = np.frombuffer(b"".join(_packed(parser, x, element) for x in literals), array.dtype)
    return DenseIntOrFPElementsAttr(type, BytesAttr(array.tobytes()))


def _packed(parser: AttrParser, literal: AttrParser._TensorLiteralElement, element: Any) -> bytes:
    if isinstance(element, AnyFloat) and isinstance(literal.value, int) and literal.span.text[:2].lower() == "0x":
        if literal.value.bit_length() > element.bitwidth:
            parser.raise_error(f"the bits do not fit {element}", literal.span)
        return literal.value.to_bytes(element.compile_time_size, "little")
    value: Any = literal.to_type(parser, element)
    if isinstance(element, IntegerType):
        value = IntegerAttr(value, element).value.data
    return bytes(element.pack((value,)))


def print_dense(printer: Printer, attribute: DenseIntOrFPElementsAttr) -> None:
    """Prints the attribute without its type."""
    element, data = attribute.get_element_type(), attribute.data.data
    size = element.compile_time_size

    def print_element(position: int) -> None:
        bits = data[position * size : (position + 1) * size]
        (value,) = element.unpack(bits, 1)
        if isinstance(value, float) and not math.isfinite(value):
            printer.print_string(f"0x{bits[::-1].hex().upper()}")
        else:
            attribute._print_one_elem(value, printer)

    def print_nested(first: int, shape: Sequence[int]) -> None:
        if not shape:
            return print_element(first)
        step = math.prod(shape[1:])
        with printer.in_square_brackets():
            printer.print_list(range(shape[0]), lambda row: print_nested(first + row * step, shape[1:]))

    printer.print_string("dense")
    with printer.in_angle_brackets():
        if not data:
            return
        if data == data[:size] * len(attribute):
            print_element(0)
        elif len(attribute) <= LISTED_ELEMENTS:
            print_nested(0, attribute.get_shape())
        else:
            # Upstream packs booleans eight to a byte.
            stored = np.packbits(np.frombuffer(data, np.uint8), bitorder="little").tobytes() if element == I1 else data
            printer.print_string(f'"0x{stored.hex().upper()}"')
