"""model-quantizer: writes a quantized model as standard ONNX."""

import argparse
from dataclasses import replace
from pathlib import Path

from glow.support.inputs import allow_update
from glow.support.progress import Progress
from glow.tools.command import new_parser, run_command
from glow.tools.data_options import add_preprocessing_options, with_preprocessing
from glow.tools.destinations import check_destinations, format_of
from glow.tools.quantization_options import add_model_options, add_quantization_options, quantized_module


def main() -> None:
    parser = new_parser(
        "model-quantizer",
        "Quantizes a float model, and writes standard ONNX that Glow and other runtimes run.",
        "model-quantizer --input model.onnx --load-profile profile.yaml --output model_int8.onnx",
    )
    add_model_options(parser)
    parser.add_argument("--output", "-o", required=True, type=Path, help="the quantized ONNX model")
    add_quantization_options(parser)
    add_preprocessing_options(parser)
    run_command(parser, _run)


def _run(arguments: argparse.Namespace) -> None:
    from glow.dialects.model_info import read_model_info, write_model_info
    from glow.dialects.module import interface_of
    from glow.frontends.onnx.writing import write_model

    if format_of(Path(arguments.input)) == "onnx":
        allow_update(Path(arguments.input), arguments.output)
    inputs = [arguments.input, arguments.load_profile, arguments.dataset, arguments.validation, *arguments.plugins]
    check_destinations(inputs, [arguments.output])
    with Progress() as progress:
        module = quantized_module(arguments, progress)
    info = read_model_info(module)
    metadata = with_preprocessing(info.metadata, arguments, interface_of(module).inputs)
    write_model_info(module, replace(info, metadata=metadata))
    write_model(module, arguments.output)
