"""IR to text. xDSL's printer, with exact constants and the choice of where weights go."""

import io
import mmap
from pathlib import Path
from typing import IO

from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, DenseResourceAttr, ModuleOp, StringAttr
from xdsl.ir import Attribute, Operation
from xdsl.printer import Printer

from glow.dialects import weights
from glow.dialects.attributes import to_attribute
from glow.dialects.module import WEIGHTS_ATTRIBUTE
from glow.dialects.text.dense import print_dense
from glow.dialects.text.weights_file import write_weights
from glow.support.arrays import ALIGNMENT, raw_bytes
from glow.support.files import is_device, replacing
from glow.support.sidecars import SidecarFormat

SNIFFED_BYTES = 1024
"""Nearly every binary file has a zero among its first so many."""


class GlowPrinter(Printer):
    def __init__(self, stream: IO[str], generic: bool = False, locations: bool = False) -> None:
        super().__init__(stream, print_generic_format=generic, print_debuginfo=locations)
        self.resources: dict[str, DenseResourceAttr] = {}
        """What has been printed, by the name that it got."""
        self._names: dict[str, str] = {}
        self._next_suffix: dict[str, int] = {}

    def print_attribute(self, attribute: Attribute) -> None:
        if isinstance(attribute, DenseIntOrFPElementsAttr | DenseResourceAttr):
            self.print_elements(attribute)
            self.print_string(" : ")
            attribute = attribute.get_type()
        super().print_attribute(attribute)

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


def _print(op: Operation, generic: bool, locations: bool) -> tuple[str, dict[str, DenseResourceAttr]]:
    stream = io.StringIO()
    printer = GlowPrinter(stream, generic, locations)
    printer.print_op(op)
    return stream.getvalue() + "\n", printer.resources


def to_text(op: Operation, *, inline_weights: bool = False, generic: bool = False, locations: bool = False) -> str:
    """The text of an op. Large constants are left out, unless they are to go inline as MLIR's `dialect_resources`."""
    text, resources = _print(op, generic, locations)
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


def save_module(
    module: ModuleOp, path: Path, *, generic: bool = False, locations: bool = False, trailer: str = ""
) -> None:
    """Writes the text and then `trailer` to `path`, and the large constants to a file beside it that the text names."""
    text, resources = _print(module, generic, locations)
    arrays = {name: weights.array_of(resource) for name, resource in resources.items() if weights.has_data(resource)}
    if not arrays or is_device(path):
        with replacing(path) as file:
            file.write((text + trailer).encode())
        return

    def text_naming(weights_file: str, checksum: int) -> bytes:
        module.attributes[WEIGHTS_ATTRIBUTE] = to_attribute({"file": weights_file, "checksum": checksum})
        try:
            return (_print(module, generic, locations)[0] + trailer).encode()
        finally:
            del module.attributes[WEIGHTS_ATTRIBUTE]

    _WEIGHTS_FILE.write(path, lambda file: write_weights(file, arrays), text_naming)
