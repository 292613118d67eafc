"""Writes a module as a model file, with its weights inside or beside it."""

import mmap
from functools import partial
from pathlib import Path
from typing import BinaryIO

import onnx
import onnx.printer
from xdsl.dialects.builtin import ModuleOp

from glow.dialects.onnx.ops import ConstantOp
from glow.dialects.types import byte_size
from glow.frontends.onnx.exporter import export_model
from glow.frontends.onnx.external_data import external_tensors
from glow.frontends.onnx.reading import TEXT_SUFFIX
from glow.support.errors import UnsupportedError
from glow.support.files import replacing
from glow.support.sidecars import SidecarFormat

MAX_INTERNAL_BYTES = 2**31 - 2**26
"""Protobuf's limit of 2 GiB, less room for the nodes."""
MIN_EXTERNAL_BYTES = 1024
"""Smaller tensors stay in the model, where shape inference can read them."""
PAGE_BYTES = 4096
"""A runtime can map a tensor that starts at a multiple of this."""
BINARY_START, TEXT_START = b"\x08", b"<"
"""How a model starts: with its IR version, in protobuf or in ONNX's text syntax."""


def model_bytes(module: ModuleOp, as_text: bool = False) -> bytes:
    if is_large(module):
        raise UnsupportedError("a model of 2 GiB or more needs external data, so write it to an .onnx file")
    model = export_model(module)
    data: bytes = onnx.printer.to_text(model).encode() if as_text else model.SerializeToString()
    return data


def _names_data_file(name: str, contents: mmap.mmap) -> bool:
    if contents[:1] == BINARY_START:
        return contents.find(onnx.StringStringEntryProto(key="location", value=name).SerializeToString()) >= 0
    return contents[:1] == TEXT_START and contents.find(f'"location": "{name}"'.encode()) >= 0


_DATA_FILE = SidecarFormat(".data", _names_data_file)


def write_model(module: ModuleOp, path: Path, external_data: bool = False) -> None:
    """With `external_data`, or if they are too large for the model, the weights go to a file beside it."""
    as_text = path.suffix.lower() == TEXT_SUFFIX
    if as_text or not (external_data or is_large(module)):
        with replacing(path) as file:
            file.write(model_bytes(module, as_text))
    else:
        _DATA_FILE.write(path, partial(_write_weights, module), _with_location)


def _write_weights(module: ModuleOp, file: BinaryIO) -> onnx.ModelProto:
    """Gives the model without them."""

    def store(tensor: onnx.TensorProto) -> None:
        data = tensor.raw_data
        if len(data) >= MIN_EXTERNAL_BYTES:
            offset = file.seek(-file.tell() % PAGE_BYTES, 1)
            file.write(data)
            onnx.external_data_helper.set_external_data(tensor, "", offset, len(data))
            tensor.ClearField("raw_data")

    return export_model(module, store)


def _with_location(name: str, model: onnx.ModelProto) -> bytes:
    for tensor in external_tensors(model):
        next(entry for entry in tensor.external_data if entry.key == "location").value = name
    return bytes(model.SerializeToString())


def is_large(module: ModuleOp) -> bool:
    constants = (op.results[0] for op in module.walk() if isinstance(op, ConstantOp))
    return sum(byte_size(value.type) for value in constants) > MAX_INTERNAL_BYTES
