"""glow-opt: runs passes on IR or on a model."""

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from glow.backends.registry import all_passes
from glow.compiler import ShowProgress
from glow.dialects.context import new_context
from glow.dialects.printer import save_module, to_text
from glow.passes.manager import PassManager, collection_paused
from glow.passes.pipeline_parser import parse_pipeline
from glow.sources import decode_ir, read_ir, read_source
from glow.support.errors import IRError
from glow.support.files import read_bytes
from glow.support.progress import Progress
from glow.tools.command import STANDARD_STREAM, add_shape_option, new_parser, run_command, write_text

MODEL_SUFFIXES = (".onnx", ".onnxtxt", ".tflite")
SPLIT_MARKER = "// -----"


def main() -> None:
    parser = new_parser(
        "glow-opt",
        "Runs a pipeline of passes on IR or on an ONNX model, and prints the IR.",
        "glow-opt model.onnx --pass-pipeline='builtin.module(glow-to-linalg{cpu=haswell})' -o model.mlir",
    )
    parser.add_argument("input", nargs="?", default=STANDARD_STREAM, help="IR or a model (default: standard input)")
    parser.add_argument("-o", "--output", default=STANDARD_STREAM, help="large weights go to OUTPUT.weights")
    parser.add_argument("-p", "--pass-pipeline", default="", metavar="PIPELINE", help="the passes to run")
    add_shape_option(parser)
    parser.add_argument("--weights", choices=("file", "inline"), default="file", help="where large weights go")
    parser.add_argument(
        "--split-input-file", action="store_true", help=f"treat the parts between '{SPLIT_MARKER}' apart"
    )
    parser.add_argument("--mlir-print-op-generic", action="store_true", help="print ops in the generic form")
    parser.add_argument("--mlir-print-debuginfo", action="store_true", help="print locations")
    run_command(parser, _run)


def _run(arguments: argparse.Namespace) -> None:
    context, steps = new_context(), parse_pipeline(arguments.pass_pipeline, all_passes())
    form = {"generic": arguments.mlir_print_op_generic, "locations": arguments.mlir_print_debuginfo}
    with Progress() as progress, collection_paused():
        modules = list(read_modules(context, arguments.input, arguments.split_input_file, dict(arguments.shape)))
        for module in modules:
            PassManager(context, instruments=[ShowProgress(progress)]).run(steps, module)
        if len(modules) == 1 and arguments.output != STANDARD_STREAM and arguments.weights == "file":
            return save_module(modules[0], Path(arguments.output), **form)
        texts = [to_text(module, inline_weights=arguments.weights == "inline", **form) for module in modules]
    write_text(f"\n{SPLIT_MARKER}\n".join(texts), arguments.output)


def read_modules(context: Context, input: str, split: bool, shapes: dict[str, tuple[int, ...]]) -> Iterator[ModuleOp]:
    path = Path(input)
    if path.suffix.lower() in MODEL_SUFFIXES:
        yield read_source(context, path, shapes)
        return
    name = "<stdin>" if input == STANDARD_STREAM else input
    text = decode_ir(sys.stdin.buffer.read() if input == STANDARD_STREAM else read_bytes(path, IRError), name)
    lines_before = 0
    for part in re.split(f"^{SPLIT_MARKER}[ \t]*$", text, flags=re.MULTILINE) if split else [text]:
        # Blank lines in front keep the line numbers those of the whole file.
        yield read_ir(context, "\n" * lines_before + part, name, path.parent, shapes)
        lines_before += part.count("\n")
