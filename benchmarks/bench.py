"""Times Glow, ONNX Runtime and OpenVINO in alternating rounds, after checking that they agree.

The ratio is the faster peer's time over Glow's, so above 1 Glow is the fastest.
"""

import argparse
import statistics
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from peers import PEERS
from plot import ratio_plot
from timing import interleaved, median_ratio

from glow.compiler import compile_bundle
from glow.runtime.executable import Executable
from glow.targets.backend import Bundle
from zoo import (
    ARCHITECTURES,
    FLOAT_MODELS,
    SERVING,
    TOLERANCE,
    Model,
    cpu_name,
    print_header,
    print_row,
    relative_error,
)


@dataclass(frozen=True)
class Group:
    models: Sequence[str]
    each: float
    """The least ratio that each model must reach."""
    mean: float = 0
    """Likewise for the geometric mean."""


GROUPS = {
    "tiny": Group(FLOAT_MODELS[:1], each=1.0),
    "zoo": Group(FLOAT_MODELS[1:], each=1.05, mean=1.2),
    "serving": Group(SERVING, each=1.0),
    "others": Group(ARCHITECTURES[:7], each=0.7, mean=1.0),
    "more": Group(ARCHITECTURES[7:], each=0.7, mean=1.0),
}
DEFAULT_GROUPS = ("tiny", "zoo", "serving", "others")
Ratios = dict[str, dict[int, float]]
"""By model and then by number of threads."""


def measure(model: Model, bundle: Bundle, threads: int, rounds: int) -> float:
    """Prints a row, and gives its ratio."""
    engines = [Executable(bundle, threads).run, *(start(model, threads) for start in PEERS.values())]
    runs = [partial(model.workload(), engine) for engine in engines if engine is not None]
    error = relative_error(runs[0](), runs[1]())
    if error > TOLERANCE:
        print(f"{model.name} disagrees with ONNX Runtime: the error is {error:.1e}", file=sys.stderr)
        return 0
    runs[-1]()
    own, *peers = times = interleaved(runs, rounds)
    ratio = min(median_ratio(peer, own) for peer in peers)
    medians = (f"{1e3 * statistics.median(column):.4g}" for column in times)
    milliseconds = ["refuses it" if engine is None else next(medians) for engine in engines]
    print_row(model.name, threads, *milliseconds, f"{ratio:.2f}", f"{error:.0e}")
    return ratio


def summarize(ratios: Ratios, thread_counts: Sequence[int]) -> Iterator[str]:
    """Prints the mean of each group that was measured whole, and gives the bars that were missed."""
    for title, group in GROUPS.items():
        for threads in thread_counts:
            found = {name: ratios[name][threads] for name in group.models if name in ratios}
            where = f"on {threads} thread(s)"
            yield from (f"{name}: {x:.2f} {where}, under {group.each}" for name, x in found.items() if x < group.each)
            if group.mean and len(found) == len(group.models) and all(found.values()):
                mean = statistics.geometric_mean(found.values())
                print_row(f"**{title}, geometric mean**", threads, *[""] * (1 + len(PEERS)), f"**{mean:.2f}**", "")
                if mean < group.mean:
                    yield f"the mean of {title}: {mean:.2f} {where}, under {group.mean}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=DEFAULT_GROUPS, help=f"folders of build/zoo, or {list(GROUPS)}")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--rounds", type=int, default=6)
    parser.add_argument("--cpu", help="compile for this CPU; the peers still use all that the machine has")
    parser.add_argument("--plot", type=Path, metavar="FILE.svg", help="also draw the ratios")
    parser.add_argument("--check", action="store_true", help="fail if a ratio is below its bar")
    arguments = parser.parse_args()
    models = [
        Model(name) for given in arguments.models for name in (GROUPS[given].models if given in GROUPS else [given])
    ]
    if missing := [model.name for model in models if not model.inputs_path.exists()]:
        parser.error(f"not in build/zoo: {', '.join(missing)}; `make zoo` exports the models")
    print(f"{cpu_name()}\n")
    print_header("Model", "Threads", *(f"{name}, ms" for name in ("Glow", *PEERS)), "Ratio", "Error")
    ratios: Ratios = {}
    for model in models:
        bundle = compile_bundle(model.path, model.pinned_shapes(), cpu=arguments.cpu)
        ratios[model.name] = {n: measure(model, bundle, n, arguments.rounds) for n in arguments.threads}
    missed = list(summarize(ratios, arguments.threads))
    if arguments.plot:
        arguments.plot.write_text(ratio_plot(ratios, f"The faster peer's time over Glow's, on {cpu_name()}"))
    if not all(ratio for row in ratios.values() for ratio in row.values()):
        sys.exit("some results were wrong")
    if missed and arguments.check:
        sys.exit("\n".join(missed))


if __name__ == "__main__":
    main()
