"""Compiles each model as it is and with its own emitted schedules, and compares the results and the speed.

The ratio is the default's time over that with the schedules.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

from timing import interleaved, median_ratio

import glow
from zoo import FLOAT_MODELS, Model, cpu_name, print_header, print_row

LEAST_RATIO = 0.95


@cache
def emitted_schedules(model: Model) -> str:
    options = ["--glow-to-linalg", "--verify-each=false", "--emit-schedules=-", "-o", os.devnull]
    return subprocess.check_output(["glow-opt", str(model.path), *model.shape_options(), *options], text=True)


def holds(model: Model, rounds: int) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "schedules.mlir"
        path.write_text(emitted_schedules(model))
        build = partial(glow.compile, model.path, model.pinned_shapes(), threads=1, cache=False)
        runs = [partial(model.workload(), executable.run) for executable in (build(), build(schedules=path))]
    default, scripted = ([array.tobytes() for array in run()] for run in runs)
    ratio = median_ratio(*interleaved(runs, rounds))
    print_row(model.name, "identical" if default == scripted else "different", f"{ratio:.3f}")
    return default == scripted and ratio >= LEAST_RATIO


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=FLOAT_MODELS, help="folders of build/zoo")
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--check", action="store_true", help="fail if results differ, or the schedules are slower")
    arguments = parser.parse_args()
    print(f"{cpu_name()}\n")
    print_header("Model", "Results", "Ratio")
    missed = [name for name in arguments.models if not holds(Model(name), arguments.rounds)]
    if missed and arguments.check:
        sys.exit(f"the emitted schedules are not the default ones for {', '.join(missed)}")


if __name__ == "__main__":
    main()
