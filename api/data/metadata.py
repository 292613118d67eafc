"""Writes a copy of a model with other metadata, and with all else as it was."""

from collections.abc import Mapping
from pathlib import Path

import onnx

from glow.frontends.onnx.external_data import data_folder, external_tensors
from glow.frontends.onnx.reading import TEXT_SUFFIX, read_model
from glow.support.errors import UnsupportedError
from glow.support.files import replacing
from glow.support.inputs import is_same_file


def write_metadata(source: Path, metadata: Mapping[str, str], destination: Path) -> None:
    """The destination may be the source."""
    if {source.suffix.lower(), destination.suffix.lower()} - {".onnx", TEXT_SUFFIX}:
        raise UnsupportedError("only an ONNX model can be given new metadata; for others, model-compiler keeps it")
    model = read_model(source)
    folder = data_folder(model, source)
    if external_tensors(model) and not is_same_file(folder, destination.parent):
        raise UnsupportedError(f"{source} has its weights beside it, so its copy must be in the same folder")
    onnx.helper.set_model_props(model, dict(metadata))
    as_text = destination.suffix.lower() == TEXT_SUFFIX
    with replacing(destination) as file:
        file.write(onnx.printer.to_text(model).encode() if as_text else model.SerializeToString())
