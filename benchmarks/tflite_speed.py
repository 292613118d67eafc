"""Times Glow against LiteRT with XNNPACK, in alternating rounds, on the TFLite models of ../shared/tflite.

The ratio is LiteRT's time over Glow's. Each is called from Python, with arrays in and new arrays out.
"""

import argparse
import statistics
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from timing import interleaved, median_ratio

import glow
from glow.support.arrays import Array
from glow.targets.machine import machine_named
from zoo import cpu_name, print_header, print_row

MODELS = Path(__file__).parent.parent.parent / "shared" / "tflite"
REFUSED = ("person_detect",)
"""By LiteRT."""
BARS, BARS_WITHOUT_VNNI = (1.2, 0.9), (0.9, 0.7)
"""The least geometric mean, and the least ratio of any one model."""
MAX_ERROR = {"float": 0.05, "int8": 128}
"""These only show that the same model is being timed. test/acceptance holds the results to the reference kernels."""


def litert(path: Path, threads: int) -> Callable[[Sequence[Array]], list[Array]]:
    interpreter = Interpreter(str(path), num_threads=threads)
    interpreter.allocate_tensors()
    inputs = [detail["index"] for detail in interpreter.get_input_details()]
    outputs = [detail["index"] for detail in interpreter.get_output_details()]

    def run(arrays: Sequence[Array]) -> list[Array]:
        for index, array in zip(inputs, arrays):
            interpreter.set_tensor(index, array)
        interpreter.invoke()
        return [interpreter.get_tensor(index) for index in outputs]

    return run


def random_inputs(path: Path) -> dict[str, Array]:
    rng, details = np.random.default_rng(0), Interpreter(str(path)).get_input_details()
    draw = {"f": rng.standard_normal, "i": partial(rng.integers, -128, 128)}
    return {x["name"]: draw[np.dtype(x["dtype"]).kind](x["shape"]).astype(x["dtype"]) for x in details}  # type: ignore[operator]


def measure(path: Path, threads: int, arguments: argparse.Namespace) -> tuple[str, float]:
    """Prints a row, and gives the model's kind and its ratio."""
    given = random_inputs(path)
    shapes = {name: array.shape for name, array in given.items()} if arguments.pin else None
    executable, arrays = glow.compile(path, shapes, threads=threads, cpu=arguments.cpu), list(given.values())
    feed = {info.name: array for info, array in zip(executable.inputs, arrays)}
    runs = partial(executable.run, feed), partial(litert(path, threads), arrays)
    kind = "float" if arrays[0].dtype.kind == "f" else "int8"
    error = max(np.abs(a.astype(float) - b).max() for a, b in zip(*(run() for run in runs)))
    if not error <= MAX_ERROR[kind]:
        sys.exit(f"{path.stem} disagrees with LiteRT by {error}")
    own, peer = interleaved(runs, arguments.rounds)
    ratio = median_ratio(peer, own)
    print_row(path.stem, kind, threads, *(f"{1e6 * statistics.median(x):.1f}" for x in (own, peer)), f"{ratio:.2f}")
    return kind, ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", help="parts of the models' names (default: all)")
    parser.add_argument("--threads", type=int, nargs="+", default=[1])
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--pin", action="store_true", help="fix the batch size, which is otherwise left symbolic")
    parser.add_argument("--cpu", help="compile for this CPU; LiteRT still uses all that the machine has")
    parser.add_argument("--check", action="store_true", help="fail if a ratio is below its bar")
    arguments = parser.parse_args()
    paths = [path for path in sorted(MODELS.glob("*/*.tflite")) if path.stem not in REFUSED]
    paths = [path for path in paths if any(part in path.name for part in arguments.models or [""])]
    if not paths:
        parser.error(f"no such model is in {MODELS}")
    has_vnni = any("vnni" in x and not x.startswith("-") for x in machine_named(arguments.cpu or "").features)
    print(f"{cpu_name()}\n")
    print_header("Model", "Kind", "Threads", "Glow, µs", "LiteRT, µs", "Ratio")
    missed = []
    for threads in arguments.threads:
        results = {path.stem: measure(path, threads, arguments) for path in paths}
        for kind in sorted({kind for kind, _ in results.values()}):
            ratios = {name: ratio for name, (own, ratio) in results.items() if own == kind}
            mean, where = statistics.geometric_mean(ratios.values()), f"on {threads} thread(s)"
            least_mean, least = BARS if kind == "float" or has_vnni else BARS_WITHOUT_VNNI
            print_row("**geometric mean**", kind, threads, "", "", f"**{mean:.2f}**")
            missed += [f"{name}: {ratio:.2f} {where}, under {least}" for name, ratio in ratios.items() if ratio < least]
            missed += [f"the mean of {kind}: {mean:.2f} {where}, under {least_mean}"] * (mean < least_mean)
    if missed and arguments.check:
        sys.exit("\n".join(missed))


if __name__ == "__main__":
    main()
