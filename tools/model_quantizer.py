"""model-quantizer: writes a quantized model as standard ONNX."""

import argparse
from pathlib import Path

from glow.support.progress import Progress
from glow.tools.command import add_shape_option, new_parser, run_command
from glow.tools.data_options import add_preprocessing_options
from glow.tools.quantization_options import add_quantization_options, quantized_module


def main() -> None:
    parser = new_parser(
        "model-quantizer",
        "Quantizes a float model, and writes standard ONNX that Glow and other runtimes run.",
        "model-quantizer --input model.onnx --load-profile profile.yaml --output model_int8.onnx",
    )
    parser.add_argument("--input", required=True, help="an ONNX or TFLite model, or IR of the onnx stage")
    parser.add_argument("--output", "-o", required=True, type=Path, help="the quantized ONNX model")
    add_shape_option(parser)
    add_quantization_options(parser)
    add_preprocessing_options(parser)
    run_command(parser, _run)


def _run(arguments: argparse.Namespace) -> None:
    from glow.frontends.onnx.writing import write_model

    with Progress() as progress:
        write_model(quantized_module(arguments, progress), arguments.output)
