"""Runs model-tuner on each model, and then times its schedules against the default ones, apart from the search.

The speed-up is the default's time over the tuned time.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

from bench import DEFAULT_GROUPS, GROUPS

from glow.apps.timing.builds import Build
from glow.apps.timing.ratios import Ratio
from glow.apps.timing.rounds import time_in_rounds
from glow.compiler import compile_bundle
from glow.runtime.executable import Executable
from glow.runtime.feeds import write_arrays
from glow.support.arrays import Array
from zoo import TOLERANCE, Model, cpu_name, print_header, print_row, relative_error

GAIN, GAINING_MODELS = 1.1, 3
LEAST_RATIO = 0.99
"""Among many models that did not change, one may well show a smaller loss by chance."""


def feeds_of(model: Model, executable: Executable) -> list[Mapping[str, Array]]:
    """Those of the work that the model is timed on. A decoder has one for each token."""
    feeds = []

    def run(inputs: Mapping[str, Array]) -> list[Array]:
        feeds.append(inputs)
        return executable.run(inputs)

    model.workload()(run)
    return feeds


def tune_and_time(model: Model, arguments: argparse.Namespace, folder: Path) -> Ratio:
    threads, scripts = arguments.threads, folder / f"{model.name}.mlir"
    default = compile_bundle(model.path, model.pinned_shapes())
    feeds = feeds_of(model, Executable(default, threads))
    options = [*model.shape_options(), f"--threads={threads}", f"--seconds={arguments.seconds}", f"--output={scripts}"]
    for number, feed in enumerate(feeds):
        write_arrays(path := folder / f"{model.name}.{number}.npz", feed)
        options.append(f"--inputs={path}")
    start = time.monotonic()
    with (folder / f"{model.name}.log").open("w") as log:
        subprocess.run(["model-tuner", str(model.path), *options], stdout=log, check=True)
    seconds = time.monotonic() - start
    tuned = compile_bundle(model.path, model.pinned_shapes(), schedules=scripts)
    if (error := relative_error(*(model.workload()(Executable(x, threads).run) for x in (tuned, default)))) > TOLERANCE:
        sys.exit(f"{model.name}: the tuned schedules give an error of {error:.1e}")
    before, after = time_in_rounds([Build(default), Build(tuned)], feeds, threads, arguments.rounds)
    ratio = Ratio.of(before.whole / after.whole)
    print_row(model.name, f"{seconds:.0f}", scripts.read_text().count("transform.named_sequence @"), ratio)
    return ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    every = [name for group in DEFAULT_GROUPS for name in GROUPS[group].models]
    parser.add_argument("models", nargs="*", default=every, help="folders of build/zoo")
    parser.add_argument("--seconds", type=float, default=300, help="for each model")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=24)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the scripts and the logs; a rerun resumes")
    parser.add_argument("--check", action="store_true", help="fail if a model is slower, or too few gain enough")
    arguments = parser.parse_args()
    print(f"{cpu_name()}, {arguments.threads} thread(s)\n")
    print_header("Model", "Seconds", "Tuned kernels", "Speed-up")
    with tempfile.TemporaryDirectory() as temporary:
        folder = arguments.keep or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        ratios = {name: tune_and_time(Model(name), arguments, folder) for name in arguments.models}
    missed = [f"{name} is slower" for name, ratio in ratios.items() if ratio.high < 1 and ratio.value < LEAST_RATIO]
    if (gaining := sum(ratio.value >= GAIN for ratio in ratios.values())) < GAINING_MODELS:
        missed.append(f"{gaining} models have a speed-up of {GAIN}, and {GAINING_MODELS} should")
    if missed and arguments.check:
        sys.exit("\n".join(missed))


if __name__ == "__main__":
    main()
