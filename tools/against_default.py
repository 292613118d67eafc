"""model-runner --against-default: measures what the user's edits to the compiler do to the speed of some models."""

import argparse
from pathlib import Path

from glow.runtime.executable import thread_count
from glow.support.errors import GlowError, PipelineError
from glow.tools.command import edits_asked, write_text
from glow.tools.destinations import check_destinations
from glow.tools.timing_options import add_tolerance_option, build_options, read_feeds, require_uncompiled

ROUNDS = 32
MIN_ROUNDS, MAX_ROUNDS = 8, 1000
"""With fewer, no interval reaches the confidence."""
OTHER_MODES = ("image", "dataset", "outputs", "benchmark", "profile", "trace", "save_preprocessing", "sanitize")


def add_comparison_options(parser: argparse.ArgumentParser) -> None:
    help = "with --against-default, more models"
    parser.add_argument("more_models", nargs="*", type=Path, metavar="model", help=help)
    group = parser.add_argument_group("measuring your own passes and schedules")
    help = "compile with and without the plugins, the edits of the pipeline and --schedules, and compare the speed"
    group.add_argument("--against-default", action="store_true", help=help)
    group.add_argument("--rounds", type=int, default=ROUNDS, help=f"more give narrower intervals (default: {ROUNDS})")
    add_tolerance_option(group)
    group.add_argument("--json", metavar="OUT.json", help="also write the comparison as JSON")
    group.add_argument("--plot", metavar="OUT.svg", help="also draw the comparison")


def refuse_comparison_options(arguments: argparse.Namespace) -> None:
    if arguments.more_models or arguments.json or arguments.plot:
        raise PipelineError("several models, --json and --plot need --against-default")


def run_comparison(arguments: argparse.Namespace) -> None:
    """A model that fails does not keep the others from being measured."""
    from glow.apps.comparison import report
    from glow.apps.comparison.measurement import Comparison, Experiment, compare

    models = [arguments.model, *arguments.more_models]
    _check(arguments, models)
    options, feeds, threads = build_options(arguments), read_feeds([arguments.inputs]), thread_count(arguments.threads)
    comparisons: list[Comparison] = []
    failures = []
    for model in models:
        try:
            comparisons.append(
                compare(Experiment(model, options, feeds, threads, arguments.rounds, arguments.tolerance))
            )
        except GlowError as error:
            failures.append(f"{error}\nso {model} was not timed")
        else:
            print(report.table(comparisons[-1]), flush=True)
    for destination, write in ((arguments.json, report.as_json), (arguments.plot, report.plot)):
        if destination and comparisons:
            write_text(write(comparisons), destination)
    if failures:
        raise GlowError("\n".join(failures))


def _check(arguments: argparse.Namespace, models: list[Path]) -> None:
    for mode in OTHER_MODES:
        if getattr(arguments, mode, None):
            raise PipelineError(f"--against-default cannot be combined with --{mode.replace('_', '-')}")
    if not (edits_asked(arguments) or arguments.plugins or arguments.schedules):
        edits = "--insert-before, --insert-after, --skip-pass, --schedules or a plugin"
        raise PipelineError(f"there is nothing to compare with the default; give {edits}")
    if not MIN_ROUNDS <= arguments.rounds <= MAX_ROUNDS:
        raise PipelineError(f"--rounds must be from {MIN_ROUNDS} to {MAX_ROUNDS}, not {arguments.rounds}")
    for model in models:
        require_uncompiled(model)
    inputs = [*models, arguments.inputs, arguments.schedules, *arguments.plugins]
    check_destinations(inputs, [arguments.json, arguments.plot])
