"""Times the code that this tree generates against the code that an earlier commit generates, in alternating rounds.

The ratio is the commit's time over this tree's, so below 1 this tree is slower. Both run in this tree's runtime.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from bench import GROUPS
from timing import interleaved, median_ratio

import glow
from glow.compiler import compile_bundle
from glow.runtime.executable import Executable
from zoo import Model, cpu_name, print_header, print_row, relative_error

ROOT = Path(__file__).parent.parent
RELEASE = "84afceb"
COMPILE = "import ast, sys, glow; glow.compile(sys.argv[1], shapes=ast.literal_eval(sys.argv[2])).save(sys.argv[3])"


def installed(commit: str) -> Path:
    """A folder with that commit's `glow` package in it."""
    name = subprocess.check_output(["git", "rev-parse", "--short", commit], cwd=ROOT, text=True).strip()
    folder = ROOT / "build" / "commits" / name
    if not folder.exists():
        with tempfile.TemporaryDirectory() as source:
            archive = subprocess.check_output(["git", "archive", name], cwd=ROOT)
            subprocess.run(["tar", "--extract"], input=archive, cwd=source, check=True)
            install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", str(folder)]
            subprocess.run([*install, source], check=True)
    return folder


def compile_with(package: Path, model: Model, bundle: Path) -> None:
    environment = os.environ | {"PYTHONPATH": str(package), "GLOW_CACHE_DIR": str(package / "cache")}
    arguments = [str(model.path), repr(model.pinned_shapes()), str(bundle)]
    subprocess.run([sys.executable, "-c", COMPILE, *arguments], env=environment, cwd=package, check=True)


def measure(model: Model, package: Path, thread_counts: list[int], rounds: int) -> list[float]:
    """Prints a row for each number of threads, and gives their ratios."""
    own, ratios = compile_bundle(model.path, model.pinned_shapes()), []
    with tempfile.TemporaryDirectory() as folder:
        old, new = Path(folder) / "old", Path(folder) / "new"
        compile_with(package, model, old)
        # Both are loaded from files, so that their weights lie in the same kind of memory.
        Executable(own, 1).save(new)
        for threads in thread_counts:
            runs = [partial(model.workload(), glow.load(path, threads=threads).run) for path in (old, new)]
            difference = relative_error(runs[1](), runs[0]())
            times = interleaved(runs, rounds)
            ratios.append(median_ratio(*times))
            milliseconds = (f"{1e3 * statistics.median(column):.4g}" for column in times)
            print_row(model.name, threads, *milliseconds, f"{ratios[-1]:.3f}", f"{difference:.0e}")
    return ratios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=["zoo"], help=f"folders of build/zoo, or {list(GROUPS)}")
    parser.add_argument("--commit", default=RELEASE)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--at-least", type=float, default=0, help="fail if a geometric mean is below this")
    arguments = parser.parse_args()
    names = [name for given in arguments.models for name in (GROUPS[given].models if given in GROUPS else [given])]
    package = installed(arguments.commit)
    print(f"{cpu_name()}\n")
    print_header("Model", "Threads", f"{arguments.commit}, ms", "This tree, ms", "Ratio", "Difference")
    rows = [measure(Model(name), package, arguments.threads, arguments.rounds) for name in names]
    means = [statistics.geometric_mean(column) for column in zip(*rows)]
    for threads, mean in zip(arguments.threads, means):
        print_row("**geometric mean**", threads, "", "", f"**{mean:.3f}**", "")
    if min(means) < arguments.at_least:
        sys.exit(f"the geometric mean is {min(means):.3f}, under {arguments.at_least}")


if __name__ == "__main__":
    main()
