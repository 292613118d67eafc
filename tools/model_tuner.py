"""model-tuner: searches for faster schedules of a model's kernels, and writes them as transform scripts."""

from __future__ import annotations

import argparse
import sys
import time
import warnings
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from glow.runtime.executable import thread_count
from glow.support.errors import GlowWarning, PipelineError
from glow.support.files import STANDARD_STREAM, is_device
from glow.support.progress import Progress
from glow.support.text import printable
from glow.tools.command import add_compiler_options, new_parser, run_command, write_text
from glow.tools.destinations import check_destinations
from glow.tools.timing_options import (
    add_tolerance_option,
    build_options,
    positive_number,
    read_feeds,
    require_uncompiled,
)

if TYPE_CHECKING:
    from glow.apps.tuning.labs import Lab
    from glow.apps.tuning.tuner import Candidates, Result, Tuner

BAR_WIDTH = 20
UNCHECKED = "the best so far, not yet checked together"


def main() -> None:
    parser = new_parser(
        "model-tuner",
        "Searches for faster schedules of a model's kernels, and writes them for --schedules. Run it again to go on.",
        "model-tuner model.onnx --seconds 300 --output tuned.mlir\n"
        "  model-runner model.onnx --schedules tuned.mlir --against-default",
    )
    parser.add_argument("model", type=Path, help="an ONNX or TFLite model, or IR of the onnx stage")
    help = "the transform scripts; the search's history is kept beside them"
    parser.add_argument("--output", "-o", required=True, type=Path, metavar="OUT.mlir", help=help)
    parser.add_argument("--seconds", type=positive_number, default=300, help="about how long to take (default: 300)")
    help = "arrays by input name (default: seeded random ones); if repeated, a run takes them all in turn"
    parser.add_argument("--inputs", type=Path, action="append", default=[], metavar="IN.npz", help=help)
    parser.add_argument("--threads", type=int, help="default: the cores that this process may use")
    add_tolerance_option(parser)
    parser.add_argument("--scheduler", metavar="ADDRESS", help="measure on the workers of this Dask cluster")
    add_compiler_options(parser)
    run_command(parser, _run)


def _run(arguments: argparse.Namespace) -> None:
    from glow.apps.tuning.history import digest_of, history_beside, read_history, write_history
    from glow.apps.tuning.tuner import Tuner
    from glow.passes.manager.plugins import load_plugins

    start, threads, output = time.monotonic(), thread_count(arguments.threads), arguments.output
    _check(arguments)
    history = history_beside(output)
    check_destinations([arguments.model, *arguments.inputs, *arguments.plugins], [output, history])
    with closing(_lab(arguments, threads)) as lab, Progress() as progress:

        def report(message: str) -> None:
            progress.clear()
            warnings.warn(message, GlowWarning, stacklevel=1)

        progress.show("timing the default schedules")
        survey = lab.survey()
        tuner = Tuner(lab, survey, load_plugins(arguments.plugins).new_context(), report)
        if not tuner.searches:
            raise PipelineError(f"{arguments.model} has no kernels with schedules to tune")
        digest, searches = digest_of(survey, threads), list(tuner.searches.values())
        if history.exists() and not read_history(history, digest, searches):
            report(f"{history} is of another model, machine or setting, so the search starts afresh")

        def save(candidates: Candidates, note: str) -> None:
            write_history(history, digest, searches)
            header = f"// From model-tuner, for {threads} thread{'s' if threads > 1 else ''}: {note}.\n"
            write_text(header + tuner.scripts(candidates, survey.processor), str(output))

        save(tuner.best, UNCHECKED)
        try:
            _search(tuner, start, arguments.seconds, progress, lambda: save(tuner.best, UNCHECKED))
            progress.show("checking the best schedules against the default")
            result = tuner.finish()
        except KeyboardInterrupt:
            progress.clear()
            print(f"{output} has {UNCHECKED}; run the same command to go on", file=sys.stderr)
            raise
        save(result.kept, _verdict(result))
    _print_summary(tuner, result)


def _check(arguments: argparse.Namespace) -> None:
    require_uncompiled(arguments.model)
    if arguments.schedules:
        raise PipelineError(
            "the tuner starts from the default schedules or its own history, so it takes no --schedules"
        )
    if str(arguments.output) == STANDARD_STREAM or is_device(arguments.output) or arguments.output.is_dir():
        raise PipelineError("--output must be a file, since it is rewritten as the search goes on")


def _lab(arguments: argparse.Namespace, threads: int) -> Lab:
    from glow.apps.tuning.bench import Bench
    from glow.apps.tuning.labs import LocalLab

    bench = Bench(arguments.model, build_options(arguments), read_feeds(arguments.inputs), threads, arguments.tolerance)
    if arguments.scheduler is None:
        return LocalLab(bench)
    from glow.apps.tuning.cluster import ClusterLab

    return ClusterLab(bench, arguments.scheduler)


def _search(tuner: Tuner, start: float, seconds: float, progress: Progress, save: Callable[[], None]) -> None:
    """It leaves time for one more step and for the last checks."""
    began, steps, step_seconds = time.monotonic(), 0, 0.0
    while (spent := time.monotonic() - start) + step_seconds + tuner.seconds_to_finish(step_seconds) < seconds:
        bar = ("#" * round(BAR_WIDTH * spent / seconds)).ljust(BAR_WIDTH, ".")
        progress.show(f"[{bar}] {_tried(tuner)} candidates, speed-up about {tuner.expected_gain:.2f}")
        if not tuner.step():
            return
        save()
        steps += 1
        step_seconds = (time.monotonic() - began) / steps
    if not steps:
        warnings.warn(f"--seconds {seconds:g} leaves no time to search", GlowWarning, stacklevel=1)


def _tried(tuner: Tuner) -> int:
    return sum(len(search.ratios) + len(search.failures) for search in tuner.searches.values())


def _verdict(result: Result) -> str:
    if result.kept:
        return f"a speed-up of {result.gain} over the default's {1e3 * result.default_seconds:.4g} ms"
    return "no gain outlasted the noise, so the default schedules stay"


def _print_summary(tuner: Tuner, result: Result) -> None:
    if result.kept:
        print(f"{'share':>6} {'speed-up':>9}  kernel")
    for name, choice in result.kept.items():
        search = tuner.searches[name]
        changes = search.kernel.describe(choice)
        print(f"{search.share:6.1%} {search.gain_of(choice).value:9.2f}  {printable(name)}: {changes}")
    dropped = sum(len(search.failures) for search in tuner.searches.values())
    print(f"Tried {_tried(tuner)} candidates on {len(tuner.searches)} kernels, and dropped {dropped} that failed.")
    print(f"Result: {_verdict(result)}.")
