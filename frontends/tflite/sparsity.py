"""Makes a sparse constant dense."""

import math
from collections.abc import Sequence

import numpy as np

from glow.frontends.tflite.flatbuffer import Table, Variant
from glow.support.arrays import Array
from glow.support.errors import ModelError, UnsupportedError
from glow.support.limits import MAX_SPARSE_ELEMENTS

MAX_EMPTY_ROWS = 2**22
"""Dense levels may have more positions than there are values, where a compressed level below leaves many empty."""


def densified(values: Array, shape: Sequence[int], sparsity: Table, what: str) -> Array:
    """The axes, and those of the blocks that some are cut into, are levels of a tree. Each is dense or compressed."""
    if math.prod(shape) > MAX_SPARSE_ELEMENTS:
        raise UnsupportedError(f"{what} is sparse and has over {MAX_SPARSE_ELEMENTS:,} elements")
    problem = ModelError(f"the sparse indices of {what} do not fit its shape {list(shape)} or its data")
    order, blocked = (_integers(sparsity[key]).tolist() for key in ("traversal_order", "block_map"))
    levels, rank = sparsity["dim_metadata"] or [], len(shape)
    is_ordered = sorted(order) == list(range(rank + len(blocked))) and len(levels) == len(order)
    if not is_ordered or len(set(blocked) & set(range(rank))) != len(blocked):
        raise problem
    # The extent of each axis and block axis, and how far a step along it moves in the dense array.
    extents, strides = list(shape), [math.prod(shape[axis + 1 :]) for axis in range(rank)]
    for number, axis in enumerate(blocked):
        size = levels[order.index(rank + number)]["dense_size"]
        if size < 1 or shape[axis] % size:
            raise problem
        extents.append(size)
        strides.append(strides[axis])
        extents[axis], strides[axis] = shape[axis] // size, strides[axis] * size

    offsets = np.zeros(1, np.int64)
    for axis, level in zip(order, levels):
        if level["format"] == "DENSE":
            if offsets.size * extents[axis] > max(values.size, MAX_EMPTY_ROWS):
                raise problem
            offsets = (offsets[:, None] + np.arange(extents[axis]) * strides[axis]).reshape(-1)
            continue
        segments, indices = _integers(level["array_segments"]), _integers(level["array_indices"])
        counts = np.diff(segments)
        is_inside = ((indices >= 0) & (indices < extents[axis])).all()
        if counts.size != offsets.size or (counts < 0).any() or counts.sum() != indices.size or not is_inside:
            raise problem
        offsets = np.repeat(offsets, counts) + indices * strides[axis]
    if offsets.size != values.size:
        raise problem
    dense = np.zeros(math.prod(shape), values.dtype)
    dense[offsets] = values
    return dense.reshape(shape)


def _integers(vector: Variant | Array | None) -> Array:
    values = vector.fields["values"] if isinstance(vector, Variant) else vector
    return np.array([] if values is None else values, np.int64)
