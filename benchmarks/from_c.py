"""Times a bundle in a C program against the same model under `glow.compile`, in alternating rounds.

The ratio is Python's time over C's, so above 1 C is the faster.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from timing import ROUND_SECONDS, median_ratio, time_round, wait_until_idle

import glow
from glow.support.arrays import Array, raw_bytes
from zoo import Model, cpu_name, print_header, print_row

MODELS = ("mlp", "mobilenet_v2", "resnet50", "minilm")
LEAST_RATIO = 0.95
"""Equal, within what a shared machine lets one measure."""
SPIN_SECONDS = 0.01
"""The program's workers are asleep this long after its last call."""


def build_program(model: Model, threads: int, folder: Path) -> None:
    shapes = [f"--shape={name}={'x'.join(map(str, shape))}" for name, shape in model.shapes().items()]
    options = [f"--input={model.path}", "--output=bundle", f"--threads={threads}", "--no-weights-text", *shapes]
    subprocess.run([Path(sys.executable).with_name("model-compiler"), *options], cwd=folder, check=True)
    source = Path(__file__).resolve().with_suffix(".c")
    subprocess.run(["cc", "-O2", "-Ibundle", source, "bundle/model.o", "-lm", "-o", "timer"], cwd=folder, check=True)


def holds(memory: Array, offset: int, array: Array) -> bool:
    return bool(memory[offset : offset + array.nbytes].data == raw_bytes(array))


def measure(model: Model, threads: int, rounds: int, folder: Path) -> float:
    """Prints a row, and gives its ratio. The two must give the same bits."""
    inputs, manifest = model.inputs(), json.loads((folder / "bundle" / "manifest.json").read_text())
    memory = np.zeros(manifest["mutable_bytes"], np.uint8)
    for entry in manifest["inputs"]:
        memory[entry["offset"] :][: inputs[entry["name"]].nbytes] = raw_bytes(inputs[entry["name"]])
    memory.tofile(folder / "mutable.bin")
    run = partial(glow.compile(model.path, model.shapes(), threads=threads).run, inputs)
    outputs, in_python, in_c = run(), [], []
    with subprocess.Popen(["./timer"], cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as timer:
        assert timer.stdin is not None and timer.stdout is not None
        for _ in range(rounds):
            in_python.append(time_round(run))
            wait_until_idle()
            print(ROUND_SECONDS, file=timer.stdin, flush=True)
            in_c.append(float(timer.stdout.readline()))
            time.sleep(SPIN_SECONDS)
    memory = np.fromfile(folder / "mutable.bin", np.uint8)
    if not all(holds(memory, entry["offset"], output) for entry, output in zip(manifest["outputs"], outputs)):
        sys.exit(f"{model.name} gives other results in C")
    ratio = median_ratio(in_python, in_c)
    print_row(model.name, threads, *(f"{1e3 * statistics.median(x):.4g}" for x in (in_python, in_c)), f"{ratio:.2f}")
    return ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=MODELS, help="folders of build/zoo")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--check", action="store_true", help=f"fail if a ratio is below {LEAST_RATIO}")
    arguments = parser.parse_args()
    print(f"{cpu_name()}\n")
    print_header("Model", "Threads", "glow.compile, ms", "C, ms", "Ratio")
    ratios = []
    for model in map(Model, arguments.models):
        for threads in arguments.threads:
            with tempfile.TemporaryDirectory() as folder:
                build_program(model, threads, Path(folder))
                ratios.append(measure(model, threads, arguments.rounds, Path(folder)))
    if arguments.check and min(ratios) < LEAST_RATIO:
        sys.exit(f"a ratio is below {LEAST_RATIO}")


if __name__ == "__main__":
    main()
