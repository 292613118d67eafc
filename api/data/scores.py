"""Reads a model's outputs as a classifier's scores, and counts how often they are right."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from glow.data.classes import class_numbers, read_class_names
from glow.data.datasets import Dataset, Sample
from glow.support.arrays import Array
from glow.support.dtypes import kind_of
from glow.support.errors import InputError
from glow.support.interface import format_shape
from glow.support.text import printable

TOP = 5
SUM_SLACK = 0.02
"""Probabilities that were rounded to a narrow type add up to 1 only within this."""

Outputs = Mapping[str, Array]


def _scores_of(output: Array) -> Array | None:
    """One for each class, or None if the output is not that. The copies that fill a fixed batch are left out."""
    if output.ndim == 0 or output.size == 0 or not (kind_of(output.dtype) == "f" or output.dtype.name[-4:] == "int8"):
        return None
    first = output[0] if output.ndim > 1 else output
    return first.reshape(-1).astype(np.float64) if 1 < first.size == max(first.shape) else None


@dataclass(frozen=True)
class Classifier:
    output: str
    """The first that holds scores."""
    count: int
    names: Sequence[str] | None

    @staticmethod
    def of(outputs: Outputs, labels: Path | None) -> Classifier | None:
        """`labels` is a file of class names."""
        for name, output in outputs.items():
            if (scores := _scores_of(output)) is not None:
                return Classifier(name, len(scores), read_class_names(labels, len(scores)) if labels else None)
        if labels:
            shapes = ", ".join(f"'{name}' is {format_shape(output.shape)}" for name, output in outputs.items())
            raise InputError(f"{labels} names classes, but no output holds a score for each class: {shapes}")
        return None

    def name(self, number: int) -> str:
        return printable(self.names[number]) if self.names and number < len(self.names) else str(number)

    def scores(self, outputs: Outputs) -> Array:
        output = outputs[self.output]
        return (output[0] if output.ndim > 1 else output).reshape(-1).astype(np.float64)

    def ranking(self, outputs: Outputs) -> list[int]:
        """The best classes. NaN comes last, and of equal scores the lower class first."""
        return [int(number) for number in np.argsort(-self.scores(outputs), kind="stable")[:TOP]]

    def table(self, outputs: Outputs) -> str:
        """Floats that do not add up to 1 are taken for logits. Integers have no known scale, so they get no share."""
        shares = scores = self.scores(outputs)
        if not (scores.min() >= 0 and abs(scores.sum() - 1) < SUM_SLACK):
            with np.errstate(all="ignore"):
                shares = np.exp(scores - np.logaddexp.reduce(scores))
        is_float = kind_of(outputs[self.output].dtype) == "f"
        lines = [
            f"{place}. {f'{shares[number]:7.2%}  ' if is_float else ''}score {scores[number]:<9.4g} class {number:<4} "
            + (self.name(number) if self.names else "")
            for place, number in enumerate(self.ranking(outputs), 1)
        ]
        return "\n".join(line.rstrip() for line in lines)


class Tally:
    """One model's answers over a dataset."""

    def __init__(self, dataset: Dataset, labels: Path | None) -> None:
        self._dataset, self._labels = dataset, labels
        self.classifier: Classifier | None = None
        self.rankings: dict[Sample, list[int]] = {}
        self.truth: dict[Sample, int] = {}
        self.obstacle = ""
        """Why the dataset's labels cannot be used."""

    def add(self, sample: Sample, outputs: Outputs) -> str | None:
        """Gives the name of the best class, if the model is a classifier."""
        if self.classifier is None:
            self.classifier = Classifier.of(outputs, self._labels)
            if self.classifier is None:
                return None
            self._find_truth(self.classifier)
        self.rankings[sample] = self.classifier.ranking(outputs)
        return self.classifier.name(self.rankings[sample][0])

    def _find_truth(self, classifier: Classifier) -> None:
        labels = {sample: sample.label for sample in self._dataset.samples if sample.label}
        try:
            numbers = class_numbers(labels.values(), classifier.names, classifier.count)
            self.truth = {sample: numbers[label] for sample, label in labels.items()}
        except InputError as error:
            # Sub-folders need not be classes, unless the user has said what the classes are.
            if classifier.names:
                raise
            self.obstacle = f"accuracy is not measured: {error}"

    @property
    def labelled(self) -> list[Sample]:
        return [sample for sample in self.rankings if sample in self.truth]

    def accuracy(self, top: int) -> float:
        return float(np.mean([self.truth[sample] in self.rankings[sample][:top] for sample in self.labelled]))

    def summary(self) -> list[str]:
        if not (count := len(self.labelled)):
            return []
        return [f"accuracy on {count} labelled samples: top-1 {self.accuracy(1):.2%}, top-5 {self.accuracy(TOP):.2%}"]
