"""How much a quantized model has lost against the float one."""

import math
import reprlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from glow.data.classes import class_numbers
from glow.passes.quantization.errors import QuantizationError
from glow.support.arrays import Array
from glow.support.dtypes import kind_of
from glow.support.errors import GlowError

METRICS = ("accuracy", "error")

Outputs = Sequence[Any]
"""Of one run."""


@dataclass(frozen=True)
class Metric:
    expected: Sequence[Outputs]
    classes: Sequence[Array] | None
    """With these, the loss is the fall in top-1 accuracy. Without, it is the relative error."""

    @classmethod
    def chosen(cls, name: str | None, labels: Sequence[Any], expected: Sequence[Outputs]) -> Self:
        """By default it is accuracy if the samples have labels."""
        unlabelled = sum(label is None for label in labels)
        if name == "error" or (name is None and unlabelled == len(labels)):
            return cls(expected, None)
        if unlabelled:
            raise QuantizationError(f"accuracy needs labels, and {unlabelled} of the {len(labels)} samples have none")
        try:
            return cls(expected, _classes(labels, expected))
        except GlowError as error:
            reason = str(error).partition("; give")[0]
            raise QuantizationError(f"{reason}; to do without labels, choose the metric 'error'") from None

    def loss(self, actual: Iterable[Outputs]) -> float:
        if self.classes is None:
            return relative_error(actual, self.expected)
        right, count = self._right(self.expected)
        return (right - self._right(actual)[0]) / count

    def _right(self, runs: Iterable[Outputs]) -> tuple[int, int]:
        hits = np.concatenate([_predictions(outputs) == given for outputs, given in zip(runs, self.classes or ())])
        return int(hits.sum()), max(hits.size, 1)

    def describe(self, loss: float) -> str:
        if self.classes is None:
            return f"a relative error of {loss:.3g}"
        right, count = self._right(self.expected)
        return f"{loss * 100:.2f} points of top-1 accuracy lost from {right / count:.2%}"


def _classes(labels: Sequence[Any], expected: Sequence[Outputs]) -> list[Array]:
    scores = _scores(expected[0])
    count = np.iinfo(np.int32).max if scores is None else scores.shape[-1]
    if count < 2:
        raise QuantizationError("accuracy needs a first output with a score for each of two or more classes")
    numbers = class_numbers([label for label in labels if isinstance(label, str)], None, count)
    classes = [np.ravel(numbers[label] if isinstance(label, str) else label) for label in labels]
    for number, (given, outputs) in enumerate(zip(classes, expected)):
        rows = _predictions(outputs).size
        is_valid = given.dtype.kind in "biuf" and np.array_equal(given, given // 1 % np.int64(count))
        if not is_valid or given.size not in (1, rows):
            wanted = f"{rows} classes from 0 to {count - 1}"
            raise QuantizationError(f"sample {number} needs as labels {wanted}, not {reprlib.repr(given.tolist())}")
    return classes


def _scores(outputs: Outputs) -> Array | None:
    """The first output, with the classes along its last axis. None if it holds the chosen classes instead."""
    scores = np.asarray(outputs[0])
    while scores.ndim > 1 and scores.shape[-1] == 1 and (scores.ndim > 2 or kind_of(scores.dtype) != "f"):
        scores = scores[..., 0]
    return None if kind_of(scores.dtype) != "f" and scores.ndim < 2 else np.atleast_1d(scores)


def _predictions(outputs: Outputs) -> Array:
    scores = _scores(outputs)
    return np.ravel(outputs[0] if scores is None else scores.argmax(-1))


def relative_error(actual: Iterable[Outputs], expected: Iterable[Outputs]) -> float:
    """Of the worst output: the norm of the difference over that of the float result, or the share of wrong integers."""
    sums: dict[int, Array] = defaultdict(lambda: np.zeros(2))
    is_float = {}
    for got, wanted in zip(actual, expected):
        for position, pair in enumerate(zip(got, wanted)):
            a, b = map(_flat, pair)
            is_float[position] = kind_of(b.dtype) == "f"
            sums[position] += (_squares if is_float[position] else _mismatches)(a, b)
    ratios = {position: noise / signal if signal else float(noise > 0) for position, (noise, signal) in sums.items()}
    return max((math.sqrt(ratio) if is_float[position] else ratio for position, ratio in ratios.items()), default=0.0)


def _flat(value: Any) -> Array:
    """A sequence is a list, and an empty optional is None."""
    parts = value if isinstance(value, list) else [] if value is None else [value]
    return np.concatenate([part.ravel() for part in parts]) if parts else np.zeros(0)


def _mismatches(actual: Array, expected: Array) -> tuple[float, float]:
    return float(np.sum(actual != expected) if actual.size == expected.size else expected.size or 1), expected.size


def _squares(actual: Array, expected: Array) -> tuple[float, float]:
    """Of the difference, and of what was expected. An infinity or a NaN must be matched exactly."""
    a, b = actual.astype(np.float64), expected.astype(np.float64)
    is_finite = np.isfinite(b)
    signal = float(np.square(b[is_finite]).sum())
    if a.size != b.size:
        return signal or 1.0, signal
    if not np.isfinite(a[is_finite]).all() or not np.array_equal(a[~is_finite], b[~is_finite], equal_nan=True):
        return math.inf, signal
    return float(np.square(a[is_finite] - b[is_finite]).sum()), signal
