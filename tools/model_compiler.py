"""model-compiler: compiles a model to a bundle."""

import argparse
from pathlib import Path

from glow.runtime.storage import check_destination, save_bundle
from glow.support.progress import Progress
from glow.tools.command import add_compiler_options, compiler_options, new_parser, run_command


def main() -> None:
    parser = new_parser(
        "model-compiler",
        "Compiles a model to a bundle, which model-runner and glow.load run.",
        "model-compiler --input model.onnx --output model_compiled --target CPU",
    )
    parser.add_argument("--input", required=True, help="an ONNX model, or IR of any stage")
    parser.add_argument("--output", "-o", required=True, type=Path, help="the bundle's folder")
    add_compiler_options(parser)
    run_command(parser, _run)


def _run(arguments: argparse.Namespace) -> None:
    from glow.compiler import compile_bundle

    check_destination(arguments.output)
    with Progress() as progress:
        bundle = compile_bundle(
            arguments.input, dict(arguments.shape), **compiler_options(arguments), progress=progress
        )
    save_bundle(bundle, arguments.output)
