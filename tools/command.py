"""What the commands share: their options, and how they end."""

import argparse
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path

from glow.support.errors import GlowError
from glow.support.files import replacing
from glow.support.version import VERSION

STANDARD_STREAM = "-"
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


def add_shape_option(parser: argparse.ArgumentParser) -> None:
    help = "fix an input's shape, as in input_ids=1x128; may be repeated"
    parser.add_argument("--shape", type=_shape, action="append", default=[], metavar="NAME=SHAPE", help=help)


def add_compiler_options(parser: argparse.ArgumentParser) -> None:
    add_shape_option(parser)
    parser.add_argument("--target", default="cpu", help="the backend (default: cpu)")
    parser.add_argument("--cpu", help="the CPU to compile for, such as haswell (default: this machine's)")
    parser.add_argument("--opt-level", "-O", type=int, choices=range(4), default=2, help="0 is the plain lowering")


def write_text(text: str, destination: str) -> None:
    if destination == STANDARD_STREAM:
        sys.stdout.write(text)
    else:
        with replacing(Path(destination)) as file:
            file.write(text.encode())


def run_command(parser: argparse.ArgumentParser, body: Callable[[argparse.Namespace], None]) -> None:
    """A user's mistake ends in a message and status 1, and bad usage in status 2."""
    arguments = parser.parse_args()
    try:
        body(arguments)
        sys.stdout.flush()
    except GlowError as error:
        sys.exit(f"{parser.prog}: error: {error}")
    except MemoryError:
        sys.exit(f"{parser.prog}: error: out of memory")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except BrokenPipeError:
        # The reader, such as `head`, has all that it wants. Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
