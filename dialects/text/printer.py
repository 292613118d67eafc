"""IR to text. xDSL's printer, with exact constants and the choice of where weights go."""

import io
import mmap
from pathlib import Path
from typing import IO

from xdsl.dialects.builtin import (
    AffineMapAttr,
    DenseIntOrFPElementsAttr,
    DenseResourceAttr,
    IndexType,
    IntegerAttr,
    ModuleOp,
    StringAttr,
    i1,
)
from xdsl.ir import Attribute, Operation, OpResult, SSAValue
from xdsl.printer import Printer

from glow.dialects import weights
from glow.dialects.attributes import to_attribute
from glow.dialects.module import WEIGHTS_ATTRIBUTE
from glow.dialects.text.dense import print_dense
from glow.dialects.text.weights_file import write_weights
from glow.support.arrays import ALIGNMENT, raw_bytes
from glow.support.files import is_device, replacing
from glow.support.sidecars import SidecarFormat

__all__ = ["to_text"]

SNIFFED_BYTES = 1024
"""Nearly every binary file has a zero among its first so many."""


class GlowPrinter(Printer):
    def __init__(self, stream: IO[str], generic: bool = False, locations: bool = False, aliases: bool = False) -> None:
        super().__init__(stream, print_generic_format=generic, print_debuginfo=locations)
        self.resources: dict[str, DenseResourceAttr] = {}
        """What has been printed, by the name that it got."""
        self.maps: dict[Attribute, str] | None = {} if aliases else None
        """The alias of each affine map so far."""
        self._names: dict[str, str] = {}
        self._next_suffix: dict[str, int] = {}

    def print_attribute(self, attribute: Attribute) -> None:
        if isinstance(attribute, DenseIntOrFPElementsAttr | DenseResourceAttr):
            self.print_elements(attribute)
            self.print_string(" : ")
            attribute = attribute.get_type()
        if self.maps is not None and isinstance(attribute, AffineMapAttr):
            self.print_string(self.maps.setdefault(attribute, f"#map{len(self.maps) or ''}"))
        else:
            super().print_attribute(attribute)

    def print_ssa_value(self, value: SSAValue) -> str:
        if value.name_hint is not None or (name := _constant_name(value)) is None:
            return super().print_ssa_value(value)
        value.name_hint = name
        try:
            return super().print_ssa_value(value)
        finally:
            value.name_hint = None

    def print_elements(self, attribute: weights.Elements) -> None:
        """Prints an array without its type."""
        if isinstance(attribute, DenseResourceAttr):
            self.print_string(f"dense_resource<{self._resource_name(attribute)}>")
        else:
            print_dense(self, attribute)

    def print_operation_type(self, op: Operation) -> None:
        """Without the location, which xDSL would print in the middle of an `scf.while`."""
        self.print_function_type(op.operand_types, op.result_types)

    def print_op_with_default_format(self, op: Operation) -> None:
        super().print_op_with_default_format(op)
        if self.print_debuginfo:
            self.print_string(" ")
            self.print_attribute(op.location)

    def _resource_name(self, attribute: DenseResourceAttr) -> str:
        handle = attribute.resource_handle.data
        if handle not in self._names:
            name = stem = weights.handle_name(handle)
            while name in self.resources:
                self._next_suffix[stem] = self._next_suffix.get(stem, 0) + 1
                name = f"{stem}_{self._next_suffix[stem]}"
            self._names[handle], self.resources[name] = name, attribute
        return self._names[handle]


def _constant_name(value: SSAValue) -> str | None:
    """As MLIR names them: `c0`, `c7_i32`, `true` and `cst`."""
    if not isinstance(value, OpResult) or value.op.name != "arith.constant":
        return None
    number = value.op.properties.get("value")
    if not isinstance(number, IntegerAttr):
        return "cst"
    if value.type == i1:
        return "true" if number.value.data else "false"
    return f"c{number.value.data}" if isinstance(value.type, IndexType) else f"c{number.value.data}_{value.type}"


def _print(
    op: Operation, generic: bool = False, locations: bool = False, local_scope: bool = False
) -> tuple[str, dict[str, DenseResourceAttr]]:
    stream = io.StringIO()
    printer = GlowPrinter(stream, generic, locations, aliases=op.parent is None and not local_scope)
    printer.print_op(op)
    aliases = "".join(f"{name} = {attribute}\n" for attribute, name in (printer.maps or {}).items())
    return f"{aliases}{stream.getvalue()}\n", printer.resources


def to_text(op: Operation, *, inline_weights: bool = False, **form: bool) -> str:
    """The text of an op. Large constants are left out, unless they are to go inline as MLIR's `dialect_resources`.

    The `form` may ask for the `generic` syntax, for `locations`, and for a `local_scope`, which has no aliases.

    >>> "linalg.matmul ins(%a, %b" in to_text(module)
    True
    """
    text, resources = _print(op, **form)
    if not inline_weights or not resources:
        return text
    prefix = "0x" + ALIGNMENT.to_bytes(4, "little").hex()
    blobs = ",\n".join(
        f'      {name}: "{prefix}{raw_bytes(weights.array_of(resource)).hex().upper()}"'
        for name, resource in resources.items()
    )
    return f"{text}\n{{-#\n  dialect_resources: {{\n    builtin: {{\n{blobs}\n    }}\n  }}\n#-}}\n"


def _names_weights_file(name: str, contents: mmap.mmap) -> bool:
    is_text = b"\0" not in contents[:SNIFFED_BYTES]
    return is_text and contents.find(f"file = {StringAttr(name)}".encode()) >= 0


_WEIGHTS_FILE = SidecarFormat(".weights", _names_weights_file)


def save_module(module: ModuleOp, path: Path, *, trailer: str = "", **form: bool) -> None:
    """Writes the text and then `trailer` to `path`, and the large constants to a file beside it that the text names."""
    text, resources = _print(module, **form)
    arrays = {name: weights.array_of(resource) for name, resource in resources.items() if weights.has_data(resource)}
    if not arrays or is_device(path):
        with replacing(path) as file:
            file.write((text + trailer).encode())
        return

    def text_naming(weights_file: str, checksum: int) -> bytes:
        module.attributes[WEIGHTS_ATTRIBUTE] = to_attribute({"file": weights_file, "checksum": checksum})
        try:
            return (_print(module, **form)[0] + trailer).encode()
        finally:
            del module.attributes[WEIGHTS_ATTRIBUTE]

    _WEIGHTS_FILE.write(path, lambda file: write_weights(file, arrays), text_naming)
