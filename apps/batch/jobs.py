"""What is done to each sample. A task is pickled for a cluster's workers, so it holds plain data only."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from glow.apps.batch.models import Model, Runner
from glow.data.fitting import Content, feed_of
from glow.data.images import UnreadableSample
from glow.data.preprocessing import Preprocessing
from glow.runtime.feeds import named_arrays
from glow.support.arrays import Array
from glow.support.errors import InputError, RunError
from glow.support.interface import Interface

Result = dict[str, Array]
Outcome = Result | str
"""A result, or why there is none."""


class Task(Protocol):
    """Its `repr` says all that its results depend on, apart from the models."""

    def __call__(self, runners: Sequence[Runner], content: Content) -> Result: ...


@dataclass(frozen=True)
class Job:
    models: Sequence[Model]
    task: Task
    """It gets a runner for each of the models."""
    threads: int | None = None


@dataclass(frozen=True)
class RunModel:
    interface: Interface
    preprocessing: Preprocessing

    def __call__(self, runners: Sequence[Runner], content: Content) -> Result:
        feed = feed_of(content, self.interface.inputs, self.preprocessing)
        return named_arrays(self.interface.outputs, runners[0].run(feed))


def outcome_of(task: Task, runners: Sequence[Runner], content: Content) -> Outcome:
    try:
        return task(runners, content)
    except (UnreadableSample, InputError, RunError) as error:
        return str(error)
