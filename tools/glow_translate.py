"""glow-translate: writes IR in another format."""

import argparse

from glow.backends.cpu.llvm_ir import to_llvm_ir
from glow.dialects.context import new_context
from glow.tools.command import STANDARD_STREAM, new_parser, run_command, write_text
from glow.tools.glow_opt import read_modules


def main() -> None:
    parser = new_parser(
        "glow-translate", "Writes IR in another format.", "glow-translate --mlir-to-llvmir lowered.mlir"
    )
    parser.add_argument("input", nargs="?", default=STANDARD_STREAM, help="IR (default: standard input)")
    parser.add_argument("-o", "--output", default=STANDARD_STREAM, help="default: standard output")
    formats = parser.add_mutually_exclusive_group(required=True)
    formats.add_argument("--mlir-to-llvmir", action="store_true", help="print the llvm dialect as LLVM IR")
    run_command(parser, _run)


def _run(arguments: argparse.Namespace) -> None:
    (module,) = read_modules(new_context(), arguments.input, False, {})
    write_text(to_llvm_ir(module), arguments.output)
