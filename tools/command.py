"""What the commands share: their options, and how they end."""

import argparse
import atexit
import gc
import itertools
import os
import re
import sys
import warnings
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from glow.support.diagnostics import Diagnostic, diagnostics_of
from glow.support.errors import GlowError, suggestion
from glow.support.files import STANDARD_INPUT, read_text, replacing, standard_input
from glow.support.files import STANDARD_STREAM as STANDARD_STREAM
from glow.support.host.streams import is_closed_pipe, prepare_streams
from glow.support.inputs import protecting_inputs
from glow.support.version import VERSION
from glow.targets.precision import PRECISIONS

if TYPE_CHECKING:
    from glow.passes.manager.editing import PipelineEdits
    from glow.runtime.partition_report import Placement

INTERRUPTED = 130


def new_parser(name: str, description: str, example: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=name,
        description=description,
        epilog=f"example:\n  {example}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"{name} (Glow) {VERSION}")
    return parser


def _shape(text: str) -> tuple[str, tuple[int, ...]]:
    name, _, sizes = text.rpartition("=")
    if not name or not re.fullmatch(r"(\d+([x,]\d+)*)?", sizes):
        raise argparse.ArgumentTypeError(f"'{text}' is not a name and a shape, such as input=1x3x224x224")
    return name, tuple(map(int, re.findall(r"\d+", sizes)))


def add_shape_option(parser: argparse._ActionsContainer) -> None:
    help = "fix an input's shape, as in input_ids=1x128; may be repeated"
    parser.add_argument("--shape", type=_shape, action="append", default=[], metavar="NAME=SHAPE", help=help)
    help = "which signature of a TensorFlow or TFLite model to read (default: serving_default), or function of IR"
    parser.add_argument("--signature", metavar="KEY", help=help)


def add_schedules_option(parser: argparse._ActionsContainer) -> None:
    help = "transform scripts that take the place of some kernels' default schedules"
    parser.add_argument("--schedules", type=Path, metavar="FILE.mlir", help=help)


def add_compiler_options(parser: argparse.ArgumentParser, with_precision: bool = True) -> None:
    add_shape_option(parser)
    help = "a backend, NAME or NAME{OPTION=VALUE}; several, with commas, in order of preference; or a CPU's triple"
    parser.add_argument("--target", default="cpu", help=f"{help} (default: cpu)")
    parser.add_argument("--cpu", help="the CPU to compile for, such as haswell (default: this machine's)")
    parser.add_argument("--opt-level", "-O", type=int, choices=range(4), default=2, help="0 is the plain lowering")
    if with_precision:
        help = "how coarsely products may be computed for the sake of speed (default: f32)"
        parser.add_argument("--precision", choices=PRECISIONS, help=help)
    add_schedules_option(parser)
    group = parser.add_argument_group("sharing a model between backends")
    help = "run a node, whose name may have wildcards, on this backend; may be repeated"
    group.add_argument("--pin", type=_pin, action="append", default=[], metavar="NODE=BACKEND", help=help)
    group.add_argument("--no-fallback", action="store_true", help="fail if a node would be left to the CPU")
    group.add_argument("--show-placement", action="store_true", help="say which backend runs each node, and why")
    add_plugin_options(parser)


def _pin(text: str) -> tuple[str, str]:
    if not (pin := re.fullmatch(r"(.+)=([^={}]+(\{.*\})?)", text)):
        raise argparse.ArgumentTypeError(f"'{text}' is not a node and a backend, such as conv1=cpu")
    return pin[1], pin[2]


def show_placement(arguments: argparse.Namespace, placement: "Placement") -> None:
    if arguments.show_placement:
        print(placement, file=sys.stderr)
    elif placement.fallen_back:
        counts = f"{len(placement.fallen_back)} of {len(placement.nodes)} nodes"
        show(_program(), Diagnostic("remark", f"{counts} fall back to the CPU; --show-placement says why"))


def _program() -> str:
    return Path(sys.argv[0]).name


def _show_warning(message: Warning | str, *_: object) -> None:
    show(_program(), Diagnostic("warning", str(message)))


def compiler_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """The keywords of `compile_bundle`."""
    options = {"target": arguments.target, "cpu": arguments.cpu, "opt_level": arguments.opt_level}
    options |= {"pins": dict(arguments.pin), "fallback": not arguments.no_fallback}
    options |= {"signature": arguments.signature, "on_placement": partial(show_placement, arguments)}
    options |= {"schedules": arguments.schedules}
    if arguments.precision in PRECISIONS:
        options["precision"] = arguments.precision
    return options | {"plugins": arguments.plugins, "edits": pipeline_edits(arguments)}


def _insertion(text: str) -> tuple[str, str]:
    neighbour, _, new = text.partition(":")
    if not neighbour or not new.strip():
        raise argparse.ArgumentTypeError(f"'{text}' is not two passes, such as bufferize:my-pass")
    return neighbour, new


def comma_separated(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def add_plugin_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("your own passes (each may be repeated)")
    group.add_argument(
        "--load-pass-plugin",
        "--load-dialect-plugin",
        dest="plugins",
        action="append",
        default=[],
        metavar="FILE.py",
        help="register the passes, dialects and operators that the file defines",
    )
    for side in ("before", "after"):
        help = f"run NEW, a pass or a pipeline, {side} the pipeline's PASS"
        group.add_argument(
            f"--insert-{side}", type=_insertion, action="append", default=[], metavar="PASS:NEW", help=help
        )
    help = "leave a pass of the pipeline out"
    group.add_argument("--skip-pass", type=comma_separated, action="extend", default=[], metavar="PASS", help=help)


def edits_asked(arguments: argparse.Namespace) -> bool:
    return bool(arguments.insert_before or arguments.insert_after or arguments.skip_pass)


def pipeline_edits(arguments: argparse.Namespace) -> "PipelineEdits":
    # Running a bundle loads no compiler.
    from glow.passes.manager.editing import PipelineEdits

    return PipelineEdits(arguments.insert_before, arguments.insert_after, arguments.skip_pass)


def write_text(text: str, destination: str) -> None:
    if destination == STANDARD_STREAM:
        sys.stdout.write(text)
    else:
        with replacing(Path(destination)) as file:
            file.write(text.encode())


def show(program: str, diagnostic: Diagnostic) -> None:
    print(diagnostic.render(program, _text_of), file=sys.stderr)


@cache
def _text_of(name: str) -> str | None:
    """A location may name anything, and reading a pipe or a terminal could wait for ever."""
    is_read_input = name == STANDARD_INPUT and standard_input.cache_info().currsize > 0
    try:
        return read_text(name) if Path(name).is_file() or is_read_input else None
    except (GlowError, OSError, ValueError):
        return None


def option_names(parser: argparse.ArgumentParser) -> dict[str, argparse.Action]:
    return parser._option_string_actions


def run_command(
    parser: argparse.ArgumentParser, body: Callable[[argparse.Namespace], None], words: Sequence[str] | None = None
) -> None:
    """A user's mistake ends in a message and status 1, and bad usage in status 2."""
    prepare_streams()
    # As the process ends, nobody needs what Python's collector would find.
    atexit.register(gc.freeze)
    words = sys.argv[1:] if words is None else words
    for word in itertools.takewhile(lambda word: word != "--", words):
        # argparse would rather report what is missing because of a misspelling than the misspelling.
        if word.startswith("--") and (name := word.partition("=")[0]) not in option_names(parser):
            parser.error(f"unknown option '{name}'{suggestion(name, option_names(parser))}")
    arguments = parser.parse_args(words)
    try:
        with protecting_inputs(), warnings.catch_warnings():
            warnings.showwarning = _show_warning  # type: ignore[assignment]
            body(arguments)
        sys.stdout.flush()
    except GlowError as error:
        for diagnostic in diagnostics_of(str(error)):
            show(parser.prog, diagnostic)
        sys.exit(1)
    except MemoryError:
        sys.exit(f"{parser.prog}: error: out of memory")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except OSError as error:
        if not is_closed_pipe(error):
            raise
        # The reader, such as `head`, has all that it wants. Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
