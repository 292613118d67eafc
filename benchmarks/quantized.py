"""Times quantized models against the peers on the same file, and against Glow's build of the float model."""

import argparse
import statistics
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from peers import PEERS
from timing import interleaved, median_ratio

from glow.compiler import compile_bundle
from glow.runtime.executable import Executable
from glow.support.arrays import Array
from glow.targets.dot_products import dot_product_of
from glow.targets.machine import machine_named
from zoo import DECODER, Model, cpu_name, print_header, print_row

BAR_WITHOUT_VNNI = 0.75
"""There the peers multiply bytes with an instruction that is faster than an exact one, and saturates."""
ERROR_MARGIN = 1.25
"""Rounding ties make any two engines' int8 results differ, so Glow's need only be about as near the float ones."""


@dataclass(frozen=True)
class Case:
    original: str
    against_peers: float = 0
    against_float: float = 0
    size: float = 1
    needs_vnni: bool = True
    """For the bar against float."""


CASES = {
    "resnet50_int8": Case("resnet50", against_peers=1, against_float=2.5, size=0.27),
    "resnet50_uint8": Case("resnet50", against_peers=1, against_float=2.5, size=0.27),
    "resnet50_qlinear": Case("resnet50", against_peers=1, against_float=2.5, size=0.27),
    "mobilenet_v2_uint8": Case("mobilenet_v2"),
    "minilm_int8": Case("minilm", against_peers=1),
    f"{DECODER}_int8": Case(DECODER, against_float=2, needs_vnni=False),
    f"{DECODER}_int4": Case(DECODER),
}


def distance(actual: Array, expected: Array) -> float:
    return float(np.linalg.norm(actual - expected) / np.linalg.norm(expected))


def measure(name: str, cpu: str | None, thread_counts: list[int], rounds: int) -> Iterator[str]:
    """Prints a row for each number of threads, and gives the bars that were missed."""
    case, model = CASES[name], Model(name)
    own, original = (compile_bundle(x.path, model.pinned_shapes(), cpu=cpu) for x in (model, Model(case.original)))
    dot = dot_product_of(machine_named(cpu))
    has_vnni = dot is not None and dot.bits == 8
    size = own.weights.nbytes / sum(file.stat().st_size for file in Model(case.original).path.parent.glob("model.*"))
    if size > case.size:
        yield f"{name}: the weights take {size:.1%} of the float ones"
    for threads in thread_counts:
        peers = [start(model, threads) for start in PEERS.values()] if case.original != DECODER else []
        engines = [Executable(own, threads).run, Executable(original, threads).run, *filter(None, peers)]
        runs = [partial(model.workload(), engine) for engine in engines]
        # A decoder's later steps follow from the tokens that it chose, so only the first is compared.
        mine, exact, *theirs = (run()[0] for run in runs)
        error = distance(mine, exact)
        expected = theirs[0] if theirs else model.workload()(partial(model.session(threads).run, None))[0]
        if not error <= ERROR_MARGIN * distance(expected, exact):
            yield f"{name}: {error:.3f} from the float result, and ONNX Runtime only {distance(expected, exact):.3f}"
        times, floats, *others = columns = interleaved(runs, rounds)
        speedup, ratio = median_ratio(floats, times), min((median_ratio(x, times) for x in others), default=0)
        medians = [f"{1e3 * statistics.median(column):.4g}" for column in columns]
        medians += [""] * (2 + len(PEERS) - len(medians))
        print_row(
            name, threads, *medians, f"{ratio:.2f}" * bool(others), f"{speedup:.2f}", f"{size:.1%}", f"{error:.3f}"
        )
        if ratio < (bar := case.against_peers * (1 if has_vnni else BAR_WITHOUT_VNNI)):
            yield f"{name}: {ratio:.2f} of the faster peer on {threads} thread(s), under {bar}"
        if speedup < case.against_float and (has_vnni or not case.needs_vnni):
            yield f"{name}: {speedup:.2f} times the float build on {threads} thread(s), under {case.against_float}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=list(CASES), help=f"default: {', '.join(CASES)}")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--rounds", type=int, default=6)
    parser.add_argument("--cpu", help="compile for this CPU; the peers still use all that the machine has")
    parser.add_argument("--check", action="store_true", help="fail if a figure misses its bar")
    arguments = parser.parse_args()
    if missing := [name for name in arguments.models if name not in CASES or not Model(name).inputs_path.exists()]:
        parser.error(f"not among the quantized models in build/zoo: {', '.join(missing)}; `make zoo` makes them")
    print(f"{cpu_name()}\n")
    engines = (f"{name}, ms" for name in ("Glow", "Glow in float", *PEERS))
    print_header("Model", "Threads", *engines, "Ratio", "Over float", "Size", "Error")
    measured = (measure(name, arguments.cpu, arguments.threads, arguments.rounds) for name in arguments.models)
    missed = [message for messages in measured for message in messages]
    if missed and arguments.check:
        sys.exit("\n".join(missed))


if __name__ == "__main__":
    main()
