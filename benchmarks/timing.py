"""Times several engines against each other on a machine whose speed drifts."""

import statistics
import time
from collections.abc import Callable, Sequence

ROUND_SECONDS = 0.2
LOOK_SECONDS, PATIENCE_SECONDS = 0.01, 2.0


def wait_until_idle() -> None:
    """An engine's threads spin for a while after a run, which would slow whichever engine is timed next."""
    deadline, quiet_looks = time.perf_counter() + PATIENCE_SECONDS, 0
    while quiet_looks < 2 and time.perf_counter() < deadline:
        used = time.process_time()
        time.sleep(LOOK_SECONDS)
        quiet_looks = quiet_looks + 1 if time.process_time() - used < LOOK_SECONDS / 10 else 0


def time_round(run: Callable[[], object]) -> float:
    """The median of a few runs after a warm-up, in seconds. A run that outlasts a round needs no warm-up."""
    wait_until_idle()
    times: list[float] = []
    deadline = time.perf_counter() + ROUND_SECONDS
    while (start := time.perf_counter()) < deadline or (len(times) < 3 and min(times, default=0) < ROUND_SECONDS):
        run()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:] or times)


def interleaved(runs: Sequence[Callable[[], object]], rounds: int) -> list[list[float]]:
    """For each function, its time in each round. They take turns to go first."""
    times: list[list[float]] = [[] for _ in runs]
    for round in range(rounds):
        for turn in range(round, round + len(runs)):
            times[turn % len(runs)].append(time_round(runs[turn % len(runs)]))
    return times


def median_ratio(numerators: Sequence[float], denominators: Sequence[float]) -> float:
    """Round by round, so that drift cancels."""
    return statistics.median(a / b for a, b in zip(numerators, denominators))
