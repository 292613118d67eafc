"""Writes a module as a model file, with its weights inside or beside it."""

from pathlib import Path

import onnx
import onnx.printer
from xdsl.dialects.builtin import ModuleOp

from glow.dialects.onnx.ops import ConstantOp
from glow.dialects.types import byte_size
from glow.frontends.onnx.exporter import export_model
from glow.frontends.onnx.reading import TEXT_SUFFIX
from glow.support.errors import UnsupportedError
from glow.support.files import replacing

MAX_INTERNAL_BYTES = 2**31 - 2**26
"""Protobuf's limit of 2 GiB, less room for the nodes."""
MIN_EXTERNAL_BYTES = 1024
"""Smaller tensors stay in the model, where shape inference can read them."""
PAGE_BYTES = 4096
"""A runtime can map a tensor that starts at a multiple of this."""


def model_bytes(module: ModuleOp, as_text: bool = False) -> bytes:
    if is_large(module):
        raise UnsupportedError("a model of 2 GiB or more needs external data, so write it to an .onnx file")
    model = export_model(module)
    data: bytes = onnx.printer.to_text(model).encode() if as_text else model.SerializeToString()
    return data


def write_model(module: ModuleOp, path: Path, external_data: bool = False) -> None:
    """With `external_data`, or if they are too large for the model, the weights go to PATH.data."""
    as_text = path.suffix.lower() == TEXT_SUFFIX
    with replacing(path) as file:
        if as_text or not (external_data or is_large(module)):
            file.write(model_bytes(module, as_text))
            return
        data_path = path.with_name(path.name + ".data")
        with replacing(data_path) as data_file:

            def store(tensor: onnx.TensorProto) -> None:
                data = tensor.raw_data
                if len(data) >= MIN_EXTERNAL_BYTES:
                    offset = data_file.seek(-data_file.tell() % PAGE_BYTES, 1)
                    data_file.write(data)
                    onnx.external_data_helper.set_external_data(tensor, data_path.name, offset, len(data))
                    tensor.ClearField("raw_data")

            file.write(export_model(module, store).SerializeToString())


def is_large(module: ModuleOp) -> bool:
    constants = (op.results[0] for op in module.walk() if isinstance(op, ConstantOp))
    return sum(byte_size(value.type) for value in constants) > MAX_INTERNAL_BYTES
