"""Says whether outputs are still those of the first run."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from glow.support.arrays import Array
from glow.support.dtypes import is_narrow_float, kind_of, limits
from glow.support.interface import format_shape

TOLERANCE = 1e-4
"""The error allowed, as a share of the output's largest magnitude."""
ROUNDING_STEPS = 4
"""A narrow float may be off by this many of its own steps, even where that is more."""
OUTLIER_RATIO = 100
"""One huge element, such as a mask's, must not excuse all others. So the magnitude that an element is measured against
is at most this many times the sum of its own and the median."""


@dataclass
class Reference:
    expected: dict[str, Array]
    tolerance: float
    largest_error: float = 0

    def difference(self, outputs: Sequence[Array]) -> str:
        """Nothing if there is none that matters."""
        if len(outputs) != len(self.expected):
            return f"there are {len(outputs)} outputs, and there were {len(self.expected)}"
        for actual, (name, expected) in zip(outputs, self.expected.items()):
            if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
                now, then = (f"{array.dtype} {format_shape(array.shape)}" for array in (actual, expected))
                return f"output '{name}' is {now}, and it was {then}"
            is_float = kind_of(expected.dtype) == "f"
            errors = relative_errors(actual, expected) if is_float else np.asarray(actual != expected, float)
            allowed = max(self.tolerance, ROUNDING_STEPS * _step(expected)) if is_float else 0
            if wrong := np.count_nonzero(errors > allowed):
                at = np.unravel_index(np.argmax(errors), errors.shape)
                size = f"a relative error of {errors[at]:.3g}, where {allowed:.3g} is allowed" if is_float else "errors"
                return (
                    f"output '{name}' has {size}\n{wrong:,} of {errors.size:,} elements differ; "
                    f"at {format_shape(at)} it is {actual[at]!s}, and it was {expected[at]!s}"
                )
            self.largest_error = max(self.largest_error, float(errors.max(initial=0)))
        return ""


def _step(array: Array) -> float:
    """The distance from 1 to the next float of a type narrower than float32. Wider ones go by the tolerance alone."""
    return float(limits(array.dtype).eps) if is_narrow_float(array.dtype) else 0


def relative_errors(actual: Array, expected: Array) -> Array:
    """The relative error of each element. It is infinite where a NaN or an infinity came or went."""
    with np.errstate(all="ignore"):
        actual, expected = actual.astype(np.float64), expected.astype(np.float64)
        magnitudes = np.abs(expected[np.isfinite(expected) & (expected != 0)])
        scale: Array = np.ones(())
        if magnitudes.size:
            scale = np.minimum(magnitudes.max(), OUTLIER_RATIO * (np.abs(expected) + np.median(magnitudes)))
        errors = np.nan_to_num(np.abs(actual - expected) / scale, nan=np.inf, posinf=np.inf)
    return np.where((actual == expected) | (np.isnan(actual) & np.isnan(expected)), 0, errors)
