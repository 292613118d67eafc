"""Takes every sample of a dataset through a job, holding only a few at a time."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from glow.apps.batch.jobs import Job, Outcome, Result, outcome_of
from glow.apps.batch.results import ResultFolder
from glow.data.datasets import Dataset, Sample
from glow.data.fitting import Content
from glow.data.images import UnreadableSample
from glow.runtime.executable import thread_count
from glow.support.progress import Progress

BAR_WIDTH = 24
REDRAW_SECONDS = 0.1


@dataclass
class Counts:
    total: int
    computed: int = 0
    skipped: int = 0
    """Done by an earlier run."""
    failed: int = 0

    @property
    def finished(self) -> int:
        return self.computed + self.skipped + self.failed

    def __str__(self) -> str:
        total = f"{self.total} sample{'s' * (self.total != 1)}"
        return f"{total}: {self.computed} run, {self.skipped} already done, {self.failed} unreadable"


def run_dataset(
    job: Job,
    dataset: Dataset,
    take: Callable[[Sample, Result], None],
    *,
    folder: Path | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Counts:
    """Gives `take` each result exactly once, in any order. The samples without one go to `dataset.unreadable`.

    Only this process reads samples and writes results, so a worker that dies cannot leave half of one, or a second.
    """
    results = ResultFolder(folder, job, dataset) if folder else None
    counts, seals = Counts(len(dataset)), dict[Sample, bytes]()
    bar = _Bar(counts, progress or Progress())

    def fail(sample: Sample, reason: str) -> None:
        dataset.unreadable[sample.name] = reason
        counts.failed += 1
        if results:
            results.discard(sample)

    def to_do() -> Iterator[tuple[Sample, Content]]:
        for sample in dataset.samples:
            bar.draw()
            try:
                content = dataset.content(sample)
            except UnreadableSample as error:
                fail(sample, str(error))
                continue
            seal = results.seal(content) if results else b""
            if results and (stored := results.read(sample, seal)) is not None:
                counts.skipped += 1
                take(sample, stored)
            else:
                seals[sample] = seal
                yield sample, content

    with bar.progress:
        for sample, outcome in _outcomes(job, to_do(), scheduler):
            seal = seals.pop(sample)
            if isinstance(outcome, str):
                fail(sample, outcome)
                continue
            if results:
                results.write(sample, seal, outcome)
            counts.computed += 1
            take(sample, outcome)
            bar.draw()
    dataset.require_some()
    return counts


def _outcomes(
    job: Job, samples: Iterable[tuple[Sample, Content]], scheduler: str | None
) -> Iterator[tuple[Sample, Outcome]]:
    if scheduler is not None:
        from glow.apps.batch.cluster import spread

        return spread(job, samples, scheduler)
    runners = [model.prepared.start(thread_count(job.threads)) for model in job.models]
    return ((sample, outcome_of(job.task, runners, content)) for sample, content in samples)


class _Bar:
    def __init__(self, counts: Counts, progress: Progress) -> None:
        self.counts, self.progress = counts, progress
        self._start = self._drawn = time.monotonic()

    def draw(self) -> None:
        counts, now = self.counts, time.monotonic()
        if now - self._drawn >= REDRAW_SECONDS:
            self._drawn, rate = now, counts.computed / (now - self._start)
            filled = "#" * (BAR_WIDTH * counts.finished // counts.total)
            pace = f", {rate:.1f}/s, {(counts.total - counts.finished) / rate:.0f} s left" if rate else ""
            self.progress.show(f"[{filled:<{BAR_WIDTH}}] {counts.finished}/{counts.total}{pace}")
