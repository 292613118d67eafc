"""Models that add up many equal terms, with their inputs and the number of terms."""

import numpy as np

from oracle import model

TERM = np.float32(100.1)


def declared(shape, dynamic):
    return f"float[{', '.join(f'n{size}' if dynamic else str(size) for size in shape)}]"


def assert_sums(actual, count, term=TERM):
    assert actual.size
    np.testing.assert_allclose(actual, np.float64(term) * count, rtol=1e-5, atol=0)


def reduction(shape, axes, dynamic=False):
    text = f"({declared(shape, dynamic)} x) => (float[] y) {{ y = ReduceSum(x, axes) }}"
    return model(text, axes=np.int64(axes)), {"x": np.full(shape, TERM)}, np.prod([shape[axis] for axis in axes])


def product(rows, length, columns, dynamic=False):
    a, b = (rows, length), (length, columns)
    text = f"({declared(a, dynamic)} a, {declared(b, dynamic)} b) => (float[] y) {{ y = MatMul(a, b) }}"
    return model(text), {"a": np.ones(a, np.float32), "b": np.full(b, TERM)}, length
