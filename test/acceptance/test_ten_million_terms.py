"""Sums of 10 million equal terms are within 1e-5, along any axis, on the CPU and on the GPU backends."""

import numpy as np
import pytest
from gpus import TARGETS, build_for
from long_sums import assert_sums, product, reduction

LAYOUTS = {
    "vector": ((10**7,), [0]),
    "columns": ((10**7, 3), [0]),
    "rows": ((3, 10**7), [1]),
    "image": ((2500, 4000, 3), [0, 1]),
    "around_a_kept_axis": ((2500, 2, 4001), [0, 2]),
    "short_axes": ((10,) * 7, list(range(7))),
}


@pytest.mark.parametrize("level", [0, 2])
@pytest.mark.parametrize(("target", "dynamic"), [("cpu", False), ("cpu", True), *((name, False) for name in TARGETS)])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_reduction(layout, target, dynamic, level):
    proto, inputs, count = reduction(*LAYOUTS[layout], dynamic)
    executable = build_for(target, proto, opt_level=level)
    for term in (100.1, 0.1, 0.7, 232.9):
        assert_sums(*executable.run({"x": np.full_like(inputs["x"], term)}), count, np.float32(term))


@pytest.mark.parametrize(("target", "dynamic"), [("cpu", False), ("cpu", True), *((name, False) for name in TARGETS)])
@pytest.mark.parametrize(("rows", "columns"), [(1, 1), (2, 3)])
def test_product(rows, columns, target, dynamic):
    proto, inputs, count = product(rows, 10**7, columns, dynamic)
    assert_sums(*build_for(target, proto).run(inputs), count)
