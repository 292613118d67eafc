"""glow-opt: runs passes on IR or on a model. This file holds the options, and opt_session.py acts on them."""

import argparse
import gc
import math
import re
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from glow.support.files import STANDARD_STREAM
from glow.tools.command import (
    add_plugin_options,
    add_schedules_option,
    add_shape_option,
    comma_separated,
    new_parser,
    option_names,
    run_command,
)

PASS_FLAG = "--pass-flag"
"""The hidden option that `--cse` and the like are rewritten to, since plugins decide which there are."""
_TRUTH = {"true": True, "1": True, "false": False, "0": False}


def main() -> None:
    # Python's collector finds nothing while modules load.
    gc.disable()
    parser = _parser()
    run_command(parser, partial(_run, parser), list(_respelt(sys.argv[1:], parser)))


def _run(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> None:
    from glow.tools.opt_session import Session

    Session(parser, arguments).run()


def _respelt(words: Sequence[str], parser: argparse.ArgumentParser) -> Iterator[str]:
    """Brings LLVM's spellings to argparse's: one dash for two, `=false` on a switch, and a pass as a flag."""
    options, remaining = option_names(parser), iter(words)
    for word in remaining:
        flag, equals, value = word.partition("=")
        name = flag if flag in options else f"--{flag.lstrip('-')}"
        if word == "--":
            yield from (word, *remaining)
        elif not re.match(r"--?[A-Za-z]", word):
            yield word
        elif name not in options:
            yield f"{PASS_FLAG}={word}"
        elif options[name].nargs != 0:
            # An option's value may start with a dash itself.
            given = value if equals else next(remaining, None)
            yield from [name] if given is None else [f"{name}={given}"] if given else [name, ""]
        elif _TRUTH.get(value.lower()) is False:
            yield from [negated] if (negated := f"--no-{name[2:]}") in options else []
        else:
            yield name if value.lower() in _TRUTH else f"{name}{equals}{value}"


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"'{text}' is not a regular expression: {error}") from None


def _seed(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number")
    return int(text)


def _tolerance(text: str) -> float:
    try:
        if 0 <= float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"'{text}' is not a number from 0 up")


def _parser() -> argparse.ArgumentParser:
    parser = new_parser(
        "glow-opt",
        "Runs a pipeline of passes on IR or on an ONNX model, and prints the IR.\n"
        "Each pass is also a flag, as in --cse or --glow-to-llvm='cpu=haswell opt-level=0'.",
        "glow-opt model.onnx --pass-pipeline='builtin.module(glow-to-linalg{cpu=haswell})' -o model.mlir",
    )
    parser.usage = "glow-opt [input] [options] [--PASS ...]"

    def switch(group: argparse._ArgumentGroup, name: str, help: str) -> None:
        group.add_argument(name, action="store_true", help=help)

    group = parser.add_argument_group("input and output")
    group.add_argument("input", nargs="?", default=STANDARD_STREAM, help="IR or a model (default: standard input)")
    group.add_argument("-o", "--output", default=STANDARD_STREAM, help="large weights go to OUTPUT.weights")
    add_shape_option(group)
    group.add_argument("--weights", choices=("file", "inline"), default="file", help="where large weights go")
    switch(group, "--split-input-file", "treat the parts between lines of '// -----' apart")
    switch(group, "--allow-unregistered-dialect", "accept ops of unknown dialects, in the generic form")
    switch(group, "--mlir-print-op-generic", "print ops in the generic form")
    switch(group, "--mlir-print-debuginfo", "print locations")
    switch(group, "--mlir-print-local-scope", "print affine maps where they are used, without aliases")

    group = parser.add_argument_group("the pipeline")
    group.add_argument("-p", "--pass-pipeline", metavar="PIPELINE", help="the passes to run")
    group.add_argument(PASS_FLAG, dest="pass_flags", action="append", default=[], help=argparse.SUPPRESS)
    group.add_argument("--stop-after", metavar="PASS", help="end the pipeline once this pass has run")
    help = "verify the IR after each pass (default: on)"
    group.add_argument("--verify-each", action=argparse.BooleanOptionalAction, default=True, help=help)
    switch(group, "--dump-pass-pipeline", "print the passes that will run")
    switch(group, "--list-passes", "list the passes with their options, and exit")
    switch(group, "--show-dialects", "list the dialects, and exit")
    # Glow runs passes on one thread anyway.
    switch(group, "--mlir-disable-threading", argparse.SUPPRESS)
    add_schedules_option(group)
    help = "write the transform script of each kernel, in the form that --schedules takes"
    group.add_argument("--emit-schedules", metavar="OUT.mlir", help=help)
    add_plugin_options(parser)

    group = parser.add_argument_group("watching passes")
    for side in ("before", "after"):
        name, help = f"--mlir-print-ir-{side}", f"print the IR {side} these passes"
        group.add_argument(name, type=comma_separated, action="extend", default=[], metavar="PASS,...", help=help)
        switch(group, f"{name}-all", f"print the IR {side} every pass")
    switch(group, "--mlir-print-ir-after-change", "print the IR after a pass only if it changed")
    switch(group, "--mlir-print-ir-after-failure", "print the IR after a pass only if it failed")
    switch(group, "--mlir-print-ir-module-scope", "print the whole module around nested passes")
    group.add_argument("--mlir-print-ir-tree-dir", type=Path, metavar="DIR", help="print the IR to files in DIR")
    switch(group, "--mlir-timing", "print each pass's time")
    switch(group, "--mlir-pass-statistics", "print the ops that each pass added and removed")
    switch(group, "--remarks", "say why an op was not fused, vectorised or updated in place")
    group.add_argument("--remarks-filter", type=_pattern, metavar="REGEX", help="show remarks of matching passes")
    group.add_argument("--report", metavar="OUT.html", help="write a page with each pass's IR, diff, ops and time")

    group = parser.add_argument_group("finding faults")
    switch(group, "--verify-diagnostics", "check diagnostics against expected-error comments and the like")
    switch(group, "--check-numerics", "run the module after each pass, and stop at the first that changes the results")
    group.add_argument("--inputs", type=Path, metavar="IN.npz", help="the check's inputs (default: seeded ones)")
    group.add_argument("--seed", type=_seed, help="the seed of the check's inputs (default: 0)")
    group.add_argument("--tolerance", type=_tolerance, help="the relative error that the check allows (default: 1e-4)")
    help = "where the reproducer of a failed pass goes (default: a temporary file, after a crash only)"
    group.add_argument("--mlir-pass-pipeline-crash-reproducer", dest="reproducer", type=Path, metavar="FILE", help=help)
    switch(group, "--mlir-pass-pipeline-local-reproducer", "start the reproducer just before the pass that failed")
    switch(group, "--run-reproducer", "run the pipeline that the input holds")
    return parser
