"""glow-translate: writes IR in another format."""

import argparse
import sys
from contextlib import nullcontext, suppress
from pathlib import Path

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, UnrankedTensorType

from glow.dialects.context import new_context
from glow.dialects.onnx.types import innermost
from glow.passes.manager.runner import PassManager
from glow.sources import read_input
from glow.support.errors import GlowError, UnsupportedError
from glow.support.files import replacing
from glow.support.garbage import collection_paused
from glow.support.inputs import allow_update
from glow.tools.command import STANDARD_STREAM, add_shape_option, new_parser, run_command, write_text
from glow.tools.destinations import check_destinations, format_of, source_file


def main() -> None:
    parser = new_parser(
        "glow-translate", "Writes IR in another format.", "glow-translate --export-onnx model.mlir -o model.onnx"
    )
    parser.add_argument("input", nargs="?", default=STANDARD_STREAM, help="IR or a model (default: standard input)")
    parser.add_argument("-o", "--output", default=STANDARD_STREAM, help="default: standard output")
    formats = parser.add_mutually_exclusive_group(required=True)
    formats.add_argument("--mlir-to-llvmir", action="store_true", help="print the llvm dialect as LLVM IR")
    formats.add_argument(
        "--export-onnx", action="store_true", help="write the onnx stage as an .onnx or .onnxtxt model"
    )
    formats.add_argument("--export-tflite", action="store_true", help="write the onnx stage as a .tflite model")
    help = "put the model's weights in OUTPUT.data, as is always done from 2 GiB on"
    parser.add_argument("--external-data", action="store_true", help=help)
    add_shape_option(parser)
    run_command(parser, _run)


def _run(arguments: argparse.Namespace) -> None:
    if arguments.external_data and not (arguments.export_onnx and arguments.output.lower().endswith(".onnx")):
        raise GlowError("--external-data needs --export-onnx and -o FILE.onnx")
    source = source_file(arguments.input)
    if {"onnx": arguments.export_onnx, "tflite": arguments.export_tflite}.get(format_of(source)):
        allow_update(source, Path(arguments.output))
    check_destinations([source], [arguments.output])
    context = new_context()
    with collection_paused():
        module = read_input(context, arguments.input, dict(arguments.shape), arguments.signature)
        if arguments.export_tflite:
            return _export_tflite(context, module, arguments.output)
        if arguments.export_onnx:
            return _export_onnx(context, module, arguments.output, arguments.external_data)
        from glow.backends.llvm.modules import to_llvm_ir

        write_text(to_llvm_ir(module), arguments.output)


def _export_tflite(context: Context, module: ModuleOp, output: str) -> None:
    from glow.exporting import tflite_bytes

    if output == STANDARD_STREAM and sys.stdout.isatty():
        raise GlowError("a TFLite model is not text; name its file with -o")
    data = tflite_bytes(context, module)
    with nullcontext(sys.stdout.buffer) if output == STANDARD_STREAM else replacing(Path(output)) as file:
        file.write(data)


def _export_onnx(context: Context, module: ModuleOp, output: str, external_data: bool) -> None:
    from glow.frontends.onnx.writing import model_bytes, write_model
    from glow.passes.onnx.infer_shapes import InferShapes

    if any(isinstance(innermost(type), UnrankedTensorType) for op in module.walk() for type in op.result_types):
        # A model must declare the ranks of its outputs, but it need not be one that Glow can compile.
        with suppress(UnsupportedError):
            PassManager(context).run([InferShapes()], module)
    if output == STANDARD_STREAM:
        sys.stdout.buffer.write(model_bytes(module, as_text=sys.stdout.isatty()))
    else:
        write_model(module, Path(output), external_data)
