"""Times a dense layer that a transform script schedules, against the same layer under Glow's default schedule.

The script runs in Glow's interpreter and in upstream's, which needs mlir-opt 22.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from string import Template

import numpy as np
from timing import interleaved, median_ratio

import glow
from glow.support.arrays import Array

LEAST_RATIO = 0.8
TEMPLATE = Path(__file__).with_suffix(".mlir")


@dataclass(frozen=True)
class Layer:
    m: int
    n: int
    k: int
    rows: int
    columns: int

    def text(self) -> str:
        """Where the tiles do not divide the result, they are masked, which takes sizes for the vectors."""
        is_even = self.m % self.rows == self.n % self.columns == 0
        return Template(TEMPLATE.read_text()).substitute(vars(self), vectorize="even" if is_even else "masked")

    def inputs(self) -> list[Array]:
        shapes = ((self.m, self.k), (self.k, self.n), (self.n,))
        return [np.random.default_rng(0).standard_normal(shape, np.float32) for shape in shapes]


LAYERS = (
    Layer(384, 256, 256, 6, 32),
    Layer(384, 256, 256, 4, 64),
    Layer(96, 512, 128, 6, 64),
    Layer(512, 128, 384, 8, 32),
    Layer(200, 256, 250, 6, 32),
    Layer(197, 250, 300, 6, 64),
)


def scheduled_by(program: str, layer: Layer, folder: Path) -> Path:
    source, output = folder / "layer.mlir", folder / f"{Path(program).name}.mlir"
    source.write_text(layer.text())
    subprocess.run([program, source, "--transform-interpreter", "-o", output], check=True)
    return output


def speeds(layer: Layer, programs: list[str], folder: Path, rounds: int) -> list[float]:
    """For each program, as a share of the default schedule's. The compiler passes over a script that has not run."""
    paths = [folder / "layer.mlir", *(scheduled_by(program, layer, folder) for program in programs)]
    a, b, bias = inputs = layer.inputs()
    runs = []
    for path in paths:
        executable = glow.compile(path, threads=1, cache=False)
        runs.append(partial(executable.run, {info.name: x for info, x in zip(executable.inputs, inputs)}))
        np.testing.assert_allclose(runs[-1]()[0], np.maximum(a @ b + bias, 0), atol=1e-3)
    default, *scripted = interleaved(runs, rounds)
    return [median_ratio(default, times) for times in scripted]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--check", action="store_true", help=f"fail under {LEAST_RATIO} of the default's speed")
    arguments, ratios = parser.parse_args(), list[float]()
    upstream = shutil.which("mlir-opt-22") or shutil.which("mlir-opt")
    if upstream is None:
        sys.exit("error: mlir-opt is not installed")
    programs = [str(Path(sys.executable).with_name("glow-opt")), upstream]
    print("| M, N, K | Tile | Glow's interpreter | Upstream's |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for layer in LAYERS:
            own, other = speeds(layer, programs, Path(folder), arguments.rounds)
            print(f"| {layer.m}, {layer.n}, {layer.k} | {layer.rows} by {layer.columns} | {own:.2f} | {other:.2f} |")
            ratios += own, other
    if arguments.check and min(ratios) < LEAST_RATIO:
        sys.exit(f"a script's kernel has only {min(ratios):.2f} of the default's speed")


if __name__ == "__main__":
    main()
