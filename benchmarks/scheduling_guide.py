"""Times each step of docs/scheduling-guide.md on one thread, and the default schedule."""

import argparse
import re
import statistics
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from timing import interleaved, median_ratio

import glow

GUIDE = Path(__file__).parent.parent / "docs" / "scheduling-guide.md"
LEAST_RATIO = 0.9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--check", action="store_true", help=f"fail under {LEAST_RATIO} of the default's speed")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, text in re.findall(r"^```mlir\n// (\S+)\n(.*?)^```", GUIDE.read_text(), re.M | re.S):
            (folder / file).write_text(text)
        scripts = sorted(folder.glob("[0-9]-*.mlir"))
        executables = [
            glow.compile(folder / "conv.mlir", schedules=x, threads=1, cache=False) for x in (*scripts, None)
        ]
    random = np.random.default_rng(0)
    inputs = {info.name: random.standard_normal(np.array(info.shape), np.float32) for info in executables[0].inputs}
    *steps, default = interleaved([partial(executable.run, inputs) for executable in executables], arguments.rounds)
    print("| Step | Time, ms | Gain |\n|---|---|---|")
    for script, times, before in zip(scripts, steps, [steps[0], *steps]):
        print(f"| {script.stem} | {statistics.median(times) * 1e3:.2f} | {median_ratio(before, times):.2f} |")
    print(f"| default | {statistics.median(default) * 1e3:.2f} | {median_ratio(steps[-1], default):.2f} |")
    if arguments.check and median_ratio(default, steps[-1]) < LEAST_RATIO:
        sys.exit("the guide's last step is slower than the default schedule")


if __name__ == "__main__":
    main()
