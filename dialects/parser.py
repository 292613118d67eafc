"""Text to IR. xDSL's parser, with locations, exact float constants and Glow's store of weights."""

import bisect
import re
from pathlib import Path
from typing import Any

import numpy as np
from xdsl.context import Context
from xdsl.dialects.builtin import (
    AnyFloat,
    DenseResourceAttr,
    FileLineColLoc,
    IntAttr,
    ModuleOp,
    ShapedType,
    StringAttr,
    UnknownLoc,
)
from xdsl.ir import Attribute, Operation
from xdsl.parser import AttrParser, Parser
from xdsl.utils.exceptions import ParseError
from xdsl.utils.lexer import Span

from glow.dialects import weights
from glow.dialects.attributes import get
from glow.dialects.module import FORMAT_VERSION, VERSION_ATTRIBUTE, WEIGHTS_ATTRIBUTE
from glow.dialects.types import is_static
from glow.dialects.weights_file import read_weights
from glow.support.errors import GlowError, IRError

SHOWN_COLUMNS = 100
"""How much of a long line an error shows on each side of the fault."""


class _Element(AttrParser._TensorLiteralElement):
    def to_type(self, parser: AttrParser, type: Any) -> Any:
        """Reads a hexadecimal literal of a float type as its bits, which is how infinities and NaN are written."""
        if isinstance(type, AnyFloat) and isinstance(self.value, int) and self.span.text.lower().startswith("0x"):
            return type.unpack(self.value.to_bytes(type.compile_time_size, "little"), 1)[0]
        return super().to_type(parser, type)


class GlowParser(Parser):
    def __init__(self, context: Context, text: str, name: str) -> None:
        super().__init__(context, text, name)
        self.handles: dict[str, StringAttr] = {}
        self._file = StringAttr(name)
        self._line_starts = [0, *(newline.end() for newline in re.finditer("\n", text))]

    def parse_operation(self) -> Operation:
        start = self.pos
        op = super().parse_operation()
        if isinstance(op.location, UnknownLoc):
            line = bisect.bisect_right(self._line_starts, start)
            op.location = FileLineColLoc(self._file, IntAttr(line), IntAttr(start - self._line_starts[line - 1] + 1))
        return op

    def parse_elements(self, type: Any) -> Attribute:
        """A `dense` or `dense_resource` attribute whose type is not written."""
        if self.parse_optional_keyword("dense_resource"):
            return DenseResourceAttr(self._parse_handle(), type)
        self.parse_keyword("dense")
        return self.parse_dense_int_or_fp_elements_attr(type)

    def handle(self, name: str) -> StringAttr:
        if name not in self.handles:
            self.handles[name] = weights.new_handle(name)
        return self.handles[name]

    def _parse_handle(self) -> StringAttr:
        with self.in_angle_brackets():
            return self.handle(self.parse_identifier(context_msg=" for a resource handle"))

    def _parse_builtin_dense_resource_attr(self) -> DenseResourceAttr:
        handle = self._parse_handle()
        self.parse_punctuation(":")
        type = self.parse_type()
        if not isinstance(type, ShapedType) or not is_static(type):
            self.raise_error("a dense resource needs a type with a static shape")
        return DenseResourceAttr(handle, type)

    def _parse_resource(self, dialect_name: str, interface: object) -> None:
        handle = self.handle(self.parse_identifier(context_msg=" for a resource handle"))
        self.parse_punctuation(":")
        # The blob starts with "0x" and four bytes that give its alignment.
        weights.bind(handle, np.frombuffer(bytes.fromhex(self.parse_str_literal()[10:]), np.uint8))

    def _parse_tensor_literal_element(self) -> AttrParser._TensorLiteralElement:
        element = super()._parse_tensor_literal_element()
        return _Element(element.is_negative, element.value, element.span)


def parse_module(context: Context, text: str, name: str = "<string>", folder: Path = Path()) -> ModuleOp:
    """Parses without verifying. A weights file that the module names is looked for in `folder`."""
    parser = None
    try:
        parser = GlowParser(context, text, name)
        module = parser.parse_module()
    except ParseError as error:
        raise IRError(_with_source(error.span, error.msg)) from None
    except RecursionError:
        raise IRError(f"{name}: the IR is nested too deeply") from None
    except Exception as error:
        # xDSL builds ops and attributes as it parses them, and they refuse bad values in every way there is.
        if parser is None or isinstance(error, MemoryError):
            raise
        reason = str(error).partition("\n")[0] or "malformed op or attribute"
        kind = type(error) if isinstance(error, GlowError) else IRError
        raise kind(_with_source(parser._current_token.span, reason)) from None
    version = get(module, VERSION_ATTRIBUTE)
    if version is not None and not (isinstance(version, int) and version <= FORMAT_VERSION):
        raise IRError(f"{name} has format version {version}, and this Glow reads up to {FORMAT_VERSION}")
    _bind_weights_file(module, parser, name, folder)
    return module


def _bind_weights_file(module: ModuleOp, parser: GlowParser, name: str, folder: Path) -> None:
    match get(module, WEIGHTS_ATTRIBUTE):
        case None:
            return
        case {"file": str(file), "checksum": int(checksum)}:
            stored = read_weights(folder / file, checksum)
        case _:
            raise IRError(f"{name}: {WEIGHTS_ATTRIBUTE} must give a file and a checksum")
    del module.attributes[WEIGHTS_ATTRIBUTE]
    for resource, handle in parser.handles.items():
        if resource in stored:
            weights.bind(handle, stored[resource])


def _with_source(span: Span[Any], message: str) -> str:
    """`file:line:column: message`, then the line and a caret."""
    text: str = span.input.content
    position = min(span.start, len(text))
    start = text.rfind("\n", 0, position) + 1
    line, column = text[start:].partition("\n")[0], position - start
    skipped = max(0, column - SHOWN_COLUMNS)
    shown = line[skipped : column + SHOWN_COLUMNS].rstrip()
    where = f"{span.input.name}:{text.count(chr(10), 0, start) + 1}:{column + 1}"
    return f"{where}: {message}\n{shown}\n{' ' * (column - skipped)}^"
