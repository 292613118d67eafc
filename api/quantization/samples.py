"""The samples that calibrate or judge a model. A bad one is refused: skipping it would change the ranges unseen."""

import copy
import itertools
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from glow.data.datasets import Dataset, open_dataset
from glow.data.preprocessing import Preprocessing
from glow.runtime.arguments import input_arrays
from glow.support.dtypes import kind_of
from glow.support.errors import InputError
from glow.support.files import PathLike
from glow.support.interface import Interface

Data = PathLike | Iterable[Any]
"""A dataset's path, or feeds as `Executable.run` takes them, each alone or paired with its labels.

For a model with one input, an array serves as a feed, and an array of stacked rows as a dataset.
"""


@dataclass(frozen=True)
class Sample:
    name: str
    """What messages call it."""
    feed: Mapping[str, Any]
    label: Any = None
    """The text that a dataset gives, or the class of each row of the batch."""


@dataclass(frozen=True)
class Samples:
    """It can be read as often as its source can."""

    source: Iterable[Any]
    interface: Interface

    def __iter__(self) -> Iterator[Sample]:
        is_empty = True
        for sample in _from_dataset(self.source) if isinstance(self.source, Dataset) else self._from_feeds():
            self._check(sample)
            is_empty = False
            yield sample
        if is_empty:
            raise InputError("the dataset is empty: it needs at least one sample")

    def _from_feeds(self) -> Iterator[Sample]:
        inputs = self.interface.inputs
        for number, item in enumerate(self.source):
            feed, label = item if _is_pair(item) else (item, None)
            is_bare = not isinstance(feed, Mapping) and len(inputs) == 1
            yield Sample(f"sample {number}", {inputs[0].name: feed} if is_bare else feed, label)

    def _check(self, sample: Sample) -> None:
        try:
            arrays = input_arrays(self.interface, sample.feed)
        except InputError as error:
            raise InputError(f"{sample.name}: {error}") from None
        for info, array in zip(self.interface.flattened.inputs, arrays):
            if kind_of(array.dtype) == "f" and np.isnan(array).any():
                raise InputError(f"{sample.name}: input '{info.name}' holds NaN")


def samples_of(data: Data, interface: Interface, metadata: Mapping[str, str], is_reread: bool = False) -> Samples:
    """`metadata` is the model's, which may say how an image becomes an input."""
    if isinstance(data, str | os.PathLike):
        return Samples(open_dataset(data, interface.inputs, Preprocessing.from_metadata(metadata)), interface)
    if isinstance(data, Mapping):
        return Samples([data], interface)
    if not isinstance(data, Iterable) and not hasattr(data, "__getitem__"):
        raise InputError(f"the data must be a path or an iterable of feeds, not a {type(data).__name__}")
    if isinstance(data, np.ndarray) and len(interface.inputs) == 1 and data.ndim == len(interface.inputs[0].shape) > 0:
        return Samples(data[:, np.newaxis], interface)
    is_stable = isinstance(data, Dataset | Sequence | np.ndarray)
    return Samples(_kept(data) if is_reread and not is_stable else data, interface)


def _is_pair(item: Any) -> bool:
    """PyTorch's loaders give a list, which cannot be the rows of one input if its two parts differ in rank."""
    if isinstance(item, list) and len(item) == 2:
        return isinstance(item[0], Mapping) or getattr(item[0], "ndim", 0) > getattr(item[1], "ndim", 0)
    return isinstance(item, tuple) and len(item) == 2


def _kept(items: Iterable[Any]) -> list[Any]:
    """A loader may shuffle each time that it is read, or fill the same arrays anew for each sample."""
    return [copy.deepcopy(item) for item in items]


def _from_dataset(dataset: Dataset) -> Iterator[Sample]:
    def name(sample: str) -> str:
        return str(dataset.path / sample) if dataset.stacks is None else f"{dataset.path}, row {sample}"

    feeds = dataset.feeds()
    for sample, feed in itertools.takewhile(lambda _: not dataset.unreadable, feeds):
        yield Sample(name(sample.name), feed, sample.label)
    for unreadable, reason in dataset.unreadable.items():
        raise InputError(f"{name(unreadable)}: {reason}")
