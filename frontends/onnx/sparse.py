"""Sparse constants, which are made dense."""

import math
from pathlib import Path

import numpy as np

from glow.frontends.onnx.messages import protos
from glow.frontends.onnx.reading import read_tensor
from glow.support.arrays import Array
from glow.support.errors import ModelError, UnsupportedError
from glow.support.limits import MAX_SPARSE_ELEMENTS, check_shape


def read_sparse_tensor(tensor: protos.SparseTensorProto, folder: Path | None) -> Array:
    what, shape = f"sparse tensor '{tensor.values.name}'", tuple(tensor.dims)
    check_shape(shape, what)
    if math.prod(shape) > MAX_SPARSE_ELEMENTS:
        raise UnsupportedError(f"{what} has {math.prod(shape):,} elements; the limit is {MAX_SPARSE_ELEMENTS:,}")
    values = read_tensor(tensor.values, folder)
    indices = read_tensor(tensor.indices, folder) if values.size else np.zeros(0, np.int64)
    try:
        # An index is a position in row-major order, or a row of subscripts.
        positions = np.ravel_multi_index(tuple(indices.T), shape) if indices.ndim == 2 else indices
        if positions.shape != values.shape or (positions < 0).any():
            raise ValueError
        dense = np.zeros(shape, values.dtype)
        dense.reshape(-1)[positions] = values
    except (ValueError, IndexError, TypeError):
        raise ModelError(f"the indices of {what} do not fit its values and its shape {list(shape)}") from None
    return dense
