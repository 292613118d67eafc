"""The arithmetic of quantization: scales and zero points for ranges, and integer codes for weights."""

from dataclasses import dataclass

import numpy as np

from glow.support.arrays import Array, DType
from glow.support.dtypes import dtype_named

SMALLEST_SCALE = 2.0**-60
"""The product of two scales, which is a bias's scale, must still be a normal f32."""
LARGEST_INT8 = 127
"""-128 is left out, so that the codes of weights are symmetric."""
REDUCED_INT8 = 63
"""With such weights, two products fit in 16 bits. Other runtimes need that on x86 CPUs without VNNI."""
INT4_RANGE = (-8, 7)
INT4_CLIPPINGS = (1.0, 0.95, 0.9, 0.85, 0.8)
"""With so few codes, it often pays to clip a block's largest weight. These shares of its range are tried."""
ELEMENTS_AT_ONCE = 2**16
"""So that the temporaries of that search stay in the cache."""


@dataclass(frozen=True)
class Encoding:
    """Of an activation: a code q stands for (q - zero_point) * scale."""

    scale: float
    zero_point: int
    dtype: DType

    @classmethod
    def covering(cls, low: float, high: float, dtype: DType) -> "Encoding":
        """The range is widened to hold 0, which padding and Relu need to be exact."""
        low, high, codes = min(low, 0.0), max(high, 0.0), np.iinfo(dtype)
        scale = float(np.float32(max((high - low) / (codes.max - codes.min), SMALLEST_SCALE) if high > low else 1))
        return cls(scale, min(codes.min + round(-low / scale), codes.max), dtype)


@dataclass(frozen=True)
class Codes:
    """Quantized weights, as DequantizeLinear takes them. Their zero point is 0."""

    values: Array
    scales: Array
    axis: int | None = None
    block_size: int = 0


def int8_codes(weights: Array, axis: int | None, reduce_range: bool = False, least_scale: Array | float = 0) -> Codes:
    """With a scale for each index along `axis`, or one for all."""
    largest = REDUCED_INT8 if reduce_range else LARGEST_INT8
    others = tuple(other for other in range(weights.ndim) if other != axis)
    peaks = np.maximum(weights.max(others), -weights.min(others))
    floor = np.max(least_scale) if axis is None else least_scale
    scales = _usable(np.maximum(peaks / largest, floor))
    steps = weights / np.expand_dims(scales, others)
    return Codes(np.rint(steps, out=steps).clip(-largest, largest, out=steps).astype(np.int8), scales, axis)


def blocked_codes(matrix: Array, axis: int, block_size: int, bits: int) -> Codes:
    """With a scale for each run of `block_size` weights along `axis`. The last run may be shorter."""
    rows = np.moveaxis(matrix, axis, 1)
    count, depth = rows.shape
    padded = np.zeros((count, depth + -depth % block_size), np.float32)
    padded[:, :depth] = rows
    blocks = padded.reshape(-1, block_size)
    values, scales = np.empty(blocks.shape, np.int8), np.empty(len(blocks), np.float32)
    (low, high), clippings = (INT4_RANGE, INT4_CLIPPINGS) if bits == 4 else ((-LARGEST_INT8, LARGEST_INT8), (1.0,))
    for start in range(0, len(blocks), step := max(ELEMENTS_AT_ONCE // block_size, 1)):
        part = slice(start, start + step)
        scales[part] = _best_scales(blocks[part], low, high, clippings)
        values[part] = np.rint(blocks[part] / scales[part, None]).clip(low, high)
    codes = np.moveaxis(values.reshape(count, -1)[:, :depth], 1, axis).astype(dtype_named(f"int{bits}"), order="C")
    return Codes(codes, np.ascontiguousarray(np.moveaxis(scales.reshape(count, -1), 1, axis)), axis, block_size)


def _best_scales(blocks: Array, low: int, high: int, clippings: tuple[float, ...]) -> Array:
    """Those with the least squared error."""
    columns = np.ascontiguousarray(blocks.T)
    whole = np.maximum(columns.max(0) / high, columns.min(0) / low)
    tried = np.stack([_usable(whole * share) for share in clippings])
    errors = []
    for share, scales in zip(clippings, tried):
        steps = columns / scales
        errors.append(np.square(steps - np.rint(steps).clip(low, high)).sum(0) * share**2)
    best: Array = tried[np.argmin(errors, 0), np.arange(len(blocks))]
    return best


def _usable(scales: Array) -> Array:
    """Any scale serves weights that are all zero."""
    return np.where(scales > 0, np.maximum(scales, SMALLEST_SCALE), 1).astype(np.float32)
