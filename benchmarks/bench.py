"""Times Glow and ONNX Runtime on the zoo, in alternating rounds, after checking that they agree."""

import argparse
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial

from glow.compiler import compile_bundle
from glow.runtime.executable import Executable
from zoo import FLOAT_MODELS, TOLERANCE, Model, relative_error

ROUND_SECONDS = 0.25
SETTLE_SECONDS = 0.1
"""Both engines' threads spin for a while after a run. This lets one's go to sleep before the other is timed."""
SPEED_BARS = {"resnet50": 0.7, "minilm": 0.7, "mobilenet_v2": 0.5}
COMPILE_SECONDS_BAR = 20


def time_round(run: Callable[[], object]) -> float:
    """The median of a few runs after a warm-up, in seconds."""
    time.sleep(SETTLE_SECONDS)
    run()
    times: list[float] = []
    while len(times) < 3 or sum(times) < ROUND_SECONDS:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def measure(model: Model, thread_counts: Sequence[int], rounds: int, cpu: str | None) -> list[str]:
    """Prints a row for each thread count, and gives the bars that were missed."""
    inputs, start = model.inputs(), time.perf_counter()
    bundle = compile_bundle(model.path, model.shapes(), cpu=cpu)
    compile_seconds, missed = time.perf_counter() - start, []
    if model.name in SPEED_BARS and compile_seconds >= COMPILE_SECONDS_BAR:
        missed.append(f"{model.name} took {compile_seconds:.1f} s to compile")
    for threads in thread_counts:
        ours, theirs = (
            partial(Executable(bundle, threads).run, inputs),
            partial(model.session(threads).run, None, inputs),
        )
        error = relative_error(ours(), theirs())
        if error > TOLERANCE:
            sys.exit(f"{model.name} disagrees with ONNX Runtime: the error is {error:.1e}")
        pairs = [(time_round(ours), time_round(theirs)) for _ in range(rounds)]
        glow_ms, peer_ms = (1e3 * statistics.median(times) for times in zip(*pairs))
        ratio = statistics.median(peer / own for own, peer in pairs)
        cells = (
            model.name,
            threads,
            f"{glow_ms:.3g}",
            f"{peer_ms:.3g}",
            f"{ratio:.2f}",
            f"{error:.0e}",
            f"{compile_seconds:.1f}",
        )
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)
        if ratio < SPEED_BARS.get(model.name, 0):
            missed.append(f"{model.name} ran at {ratio:.2f} of ONNX Runtime's speed on {threads} thread(s)")
    return missed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=FLOAT_MODELS)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--cpu", help="compile for this CPU; ONNX Runtime still uses all that the machine has")
    parser.add_argument("--check", action="store_true", help="fail if a speed or compile time bar is missed")
    arguments = parser.parse_args()
    print("| Model | Threads | Glow, ms | ONNX Runtime, ms | Speed ratio | Error | Compile, s |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    missed = [
        bar
        for name in arguments.models
        for bar in measure(Model(name), arguments.threads, arguments.rounds, arguments.cpu)
    ]
    if missed and arguments.check:
        sys.exit("\n".join(missed))


if __name__ == "__main__":
    main()
