"""Measures compile time, cached start and peak memory against ONNX Runtime, each in a new process.

A start is the time from after the imports to the first result, less the time of a later run.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from zoo import FLOAT_MODELS, Model, cpu_name, print_header, print_row

ROUNDS = 3
COMPILE_SECONDS, CACHED_FACTOR = 8, 2
COMPILE_WEIGHTS, COMPILE_MEGABYTES = 3, 500


@dataclass(frozen=True)
class Start:
    seconds: float
    megabytes: float


def start(engine: str, model: Model, cache: str) -> Start:
    command = [sys.executable, Path(__file__).with_name("start_once.py"), engine, model.path, model.inputs_path]
    return Start(
        *json.loads(subprocess.check_output(list(map(str, command)), env=os.environ | {"GLOW_CACHE_DIR": cache}))
    )


def measure(model: Model) -> list[Start]:
    """The medians for a cold start, a cached one, and ONNX Runtime's."""
    rounds = []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as cache:
            rounds.append([start(engine, model, cache) for engine in ("glow", "glow", "onnxruntime")])
    return [
        Start(statistics.median(x.seconds for x in column), statistics.median(x.megabytes for x in column))
        for column in zip(*rounds)
    ]


def report(model: Model) -> Iterator[str]:
    """Prints a row, and gives the bars that were missed."""
    cold, cached, peer = starts = measure(model)
    weights = sum(file.stat().st_size for file in model.path.parent.glob(f"{model.path.name}*")) / 1e6
    print_row(
        model.name, *(f"{x.seconds:.3g}" for x in starts), f"{weights:.0f}", *(f"{x.megabytes:.0f}" for x in starts)
    )
    bars = {
        "the compile time": (cold.seconds, COMPILE_SECONDS),
        "the cached start": (cached.seconds, CACHED_FACTOR * peer.seconds),
        "the memory to compile": (cold.megabytes, COMPILE_WEIGHTS * weights + COMPILE_MEGABYTES),
        "the memory to run": (cached.megabytes, peer.megabytes),
    }
    yield from (f"{model.name}: {name} is {x:.3g}, over {bar:.3g}" for name, (x, bar) in bars.items() if x > bar)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=FLOAT_MODELS, help="folders of build/zoo")
    parser.add_argument("--check", action="store_true", help="fail if a figure is over its bar")
    arguments = parser.parse_args()
    print(f"{cpu_name()}\n")
    kinds = ("Cold", "Cached", "ONNX Runtime")
    print_header("Model", *(f"{kind}, s" for kind in kinds), "Weights, MB", *(f"{kind}, MB" for kind in kinds))
    missed = [line for name in arguments.models for line in report(Model(name))]
    if missed and arguments.check:
        sys.exit("\n".join(missed))


if __name__ == "__main__":
    main()
