"""The part of a job that runs on a Dask worker."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field

from glow.apps.batch.jobs import Outcome, Task, outcome_of
from glow.apps.batch.models import Prepared, Runner
from glow.data.fitting import Content
from glow.targets.machine import Machine, host

KEPT_JOBS = 4
"""A client that is killed cannot remove its job, so the oldest make way."""


@dataclass(frozen=True)
class Missing:
    """A worker's answer to its first samples: it has no models yet, and needs them for this CPU."""

    address: str
    machine: Machine


@dataclass
class _Installed:
    models: Sequence[Prepared]
    task: Task
    threads: int | None
    runners: list[Runner] = field(default_factory=list)
    lock: threading.Lock = field(default_factory=threading.Lock)
    """One run uses all of the worker's threads, and the peers cannot be shared between threads."""


_jobs: dict[str, _Installed] = {}


def install(key: str, models: Sequence[Prepared], task: Task, threads: int | None) -> None:
    _jobs[key] = _Installed(models, task, threads)
    for old in list(_jobs)[:-KEPT_JOBS]:
        uninstall(old)


def uninstall(key: str) -> None:
    _jobs.pop(key, None)


def work(key: str, contents: Sequence[Content]) -> list[Outcome] | Missing:
    from distributed import get_worker

    worker = get_worker()
    if (job := _jobs.get(key)) is None:
        return Missing(worker.address, host())
    with job.lock:
        job.runners = job.runners or [model.start(job.threads or worker.state.nthreads) for model in job.models]
        return [outcome_of(job.task, job.runners, content) for content in contents]
