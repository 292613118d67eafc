"""How far two results are apart, and how far they may be."""

from __future__ import annotations

import math
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from glow.support.arrays import Array
from glow.support.dtypes import kind_of
from glow.support.interface import format_shape

MASK_MAGNITUDE = 1e9
"""A value this large that both sides share is a mask's. As the scale, it would excuse every other element."""


class Verdict(IntEnum):
    PASS = 0
    WARN = 1
    FAIL = 2

    def __str__(self) -> str:
        return self.name.lower()


@dataclass
class Errors:
    """Between a reference and another result, over all the samples that were added.

    A relative error is an absolute one divided by the scale, which is the reference's largest magnitude.
    """

    elements: int = 0
    unequal: int = 0
    scale: float = 0
    max_absolute: float = 0
    sum_absolute: float = 0
    squared_error: float = 0
    squared_reference: float = 0
    squared_other: float = 0
    product: float = 0
    one_sided: int = 0
    """Elements where only one side is NaN or infinite. They count in none of the sums."""
    shared_nans: int = 0
    is_discrete: bool = False
    """Indices, counts or truth values, which are right or wrong but never close."""
    mismatch: str = ""
    """Why the two cannot be compared element by element."""

    @staticmethod
    def between(reference: Array | None, other: Array | None) -> Errors:
        errors = Errors()
        errors.add(reference, other)
        return errors

    def add(self, reference: Array | None, other: Array | None) -> None:
        if reference is None or other is None:
            self.mismatch = "only one side gives it"
            return
        if reference.shape != other.shape:
            self.mismatch = f"its shape is {format_shape(reference.shape)} against {format_shape(other.shape)}"
            return
        is_float = "f" in (kind_of(reference.dtype), kind_of(other.dtype))
        self.is_discrete = not is_float
        self.elements += reference.size
        with np.errstate(all="ignore"):
            a, b = reference.astype(np.float64).reshape(-1), other.astype(np.float64).reshape(-1)
            both_nan, is_finite = np.isnan(a) & np.isnan(b), np.isfinite(a) & np.isfinite(b)
            is_equal = (a == b) | both_nan if is_float else (reference == other).reshape(-1)
            self.shared_nans += int(np.count_nonzero(both_nan))
            self.unequal += int(np.count_nonzero(~is_equal))
            self.one_sided += int(np.count_nonzero(~is_finite & ~is_equal))
            is_mask = is_equal & (np.abs(a) >= MASK_MAGNITUDE)
            if not (counted := is_finite & ~is_mask).all():
                # Where every value is that large, none is a mask's.
                counted = counted if (np.abs(a[counted]) < MASK_MAGNITUDE).any() else is_finite
                a, b = a[counted], b[counted]
            difference = np.abs(a - b)
            self.scale = max(self.scale, float(np.abs(a).max(initial=0)))
            self.max_absolute = max(self.max_absolute, float(difference.max(initial=0)))
            self.sum_absolute += float(difference.sum())
            self.squared_error += float(difference @ difference)
            self.squared_reference += float(a @ a)
            self.squared_other += float(b @ b)
            self.product += float(a @ b)

    @property
    def mean_absolute(self) -> float:
        return self.sum_absolute / max(self.elements, 1)

    @property
    def max_relative(self) -> float:
        """Zeros have no scale, so against them the error is the absolute one."""
        return self.max_absolute / (self.scale or 1)

    @property
    def mean_relative(self) -> float:
        return self.mean_absolute / (self.scale or 1)

    @property
    def rms_relative(self) -> float:
        """The norm of the difference over the norm of the reference."""
        return math.sqrt(self.squared_error / (self.squared_reference or max(self.elements, 1)))

    @property
    def cosine(self) -> float:
        norms = math.sqrt(self.squared_reference) * math.sqrt(self.squared_other)
        return min(self.product / norms, 1) if norms else float(self.squared_error == 0)


@dataclass(frozen=True)
class Tolerance:
    passes: float
    fails: float
    """An error between the two is a warning."""
    is_quantized: bool = False
    """Rounding noise has outliers, so a quantized model is judged by `rms_relative`, not by `max_relative`."""

    @property
    def measure(self) -> str:
        return "RMS relative error" if self.is_quantized else "largest relative error"

    def error(self, errors: Errors) -> float:
        if errors.mismatch or errors.one_sided:
            return math.inf
        if errors.is_discrete:
            return errors.unequal / max(errors.elements, 1) if self.is_quantized else float(errors.unequal > 0)
        error = errors.rms_relative if self.is_quantized else errors.max_relative
        return math.inf if math.isnan(error) else error

    def verdict(self, errors: Errors) -> Verdict:
        if (error := self.error(errors)) > self.fails:
            return Verdict.FAIL
        return Verdict.WARN if error > self.passes or errors.shared_nans else Verdict.PASS


TOLERANCES = {
    "float32": Tolerance(1e-5, 1e-3),
    "float16": Tolerance(5e-3, 5e-2),
    "bfloat16": Tolerance(4e-2, 2e-1),
    # A signal 20 and 10 dB above its noise.
    "quantized": Tolerance(0.1, 0.3, is_quantized=True),
}
"""By a model's precision, from the finest to the coarsest."""
