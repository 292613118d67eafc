"""Runs both sides on one sample."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from glow.apps.batch.jobs import Result
from glow.apps.batch.models import Runner
from glow.apps.validation.pairing import SIDES, Link
from glow.data.fitting import Content, Feed, feed_of
from glow.data.preprocessing import Preprocessing
from glow.support.arrays import Array
from glow.support.interface import Interface, TensorInfo

Outputs = dict[str, Array]


@dataclass(frozen=True)
class RunBoth:
    interfaces: tuple[Interface, Interface]
    inputs: tuple[Link, ...]
    outputs: tuple[Link, ...]
    lead: int = 0
    """The side that a sample is made to fit. The other gets the same values, converted."""
    preprocessing: Preprocessing = Preprocessing()  # noqa: RUF009
    other_preprocessing: Preprocessing | None = None
    """Where each side says in its own metadata how to prepare an image."""

    def __call__(self, runners: Sequence[Runner], content: Content) -> Result:
        return self.run(runners, self.feeds_of(content))

    def taken_by(self, side: int) -> list[TensorInfo]:
        return [link.narrowed(side) for link in self.inputs]

    def feeds_of(self, content: Content) -> list[Feed]:
        feeds = self.feeds(feed_of(content, self.taken_by(self.lead), self.preprocessing))
        if isinstance(content, bytes) and self.other_preprocessing is not None:
            feeds[1 - self.lead] = feed_of(content, self.taken_by(1 - self.lead), self.other_preprocessing)
        return feeds

    def feeds(self, leading: Feed) -> list[Feed]:
        """For A and for B."""
        side = 1 - self.lead
        values = ((link, leading.get(link.ends[self.lead].info.name)) for link in self.inputs)
        other = {link.ends[side].info.name: link.converted(value, side) for link, value in values}
        return [leading, other] if side else [other, leading]

    def run(self, runners: Sequence[Runner], feeds: Sequence[Feed]) -> Result:
        sides = (self.run_side(side, runners[side], feeds[side]) for side in range(2))
        return {f"{letter}:{name}": x for letter, outputs in zip(SIDES, sides) for name, x in outputs.items()}

    def run_side(self, side: int, runner: Runner, feed: Feed) -> Outputs:
        """By A's names and in A's layout. The items of a sequence are NAME.0, NAME.1 and so on."""
        values = dict(zip((info.name for info in self.interfaces[side].outputs), runner.run(feed)))
        outputs: Outputs = {}
        for link in self.outputs:
            name, value = link.ends[0].info.name, values[link.ends[side].info.name]
            if isinstance(value, list):
                outputs |= {f"{name}.{position}": item for position, item in enumerate(value)}
            elif value is not None:
                array = link.real(np.asarray(value), side)
                outputs[name] = link.laid_out(array, 0) if side else array
        return outputs


def split(result: Result) -> list[Outputs]:
    """A's outputs and B's."""
    return [{name[2:]: array for name, array in result.items() if name[0] == letter} for letter in SIDES]
