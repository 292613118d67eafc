"""Arrays of every layout, and runs that fail."""

import numpy as np
import pytest

from glow import GlowError
from oracle import assert_close, build, model, normal


@pytest.fixture(scope="module")
def doubling():
    return build(model("(float[n,m] x) => (float[n,m] y, float[n,m] x) { y = Add (x, x) }"))


def unaligned(x):
    return np.frombuffer(b"\0" + x.tobytes(), x.dtype, offset=1).reshape(x.shape)


LAYOUTS = {
    "strided": lambda x: x[::2, 1::3],
    "reversed": lambda x: x[::-1],
    "Fortran-ordered": np.asfortranarray,
    "broadcast": lambda x: np.broadcast_to(x[0], x.shape),
    "read-only": lambda x: np.frombuffer(x.tobytes(), x.dtype).reshape(x.shape),
    "unaligned": unaligned,
    "off a cache line": lambda x: x[1:],
    "big-endian": lambda x: x.astype(">f4"),
    "no rows": lambda x: x[:0],
    "no columns": lambda x: x[:, :0],
}


@pytest.mark.parametrize("arrange", LAYOUTS.values(), ids=LAYOUTS)
def test_layouts(doubling, arrange):
    x = arrange(normal(6, 37))
    before = x.astype("float32")
    outputs = doubling.run({"x": x})
    assert_close([*outputs, x.astype("float32")], [2 * before, before, before])
    assert all(output.flags.writeable and not np.shares_memory(output, x) for output in outputs)


@pytest.mark.parametrize("level", [0, 2])
def test_sizes_that_overflow_are_refused_and_the_next_call_works(level):
    proto = model("(float[1] x, int64[3] shape) => (float[?,?,?] y) { [grow] y = Expand (x, shape) }")
    executable = build(proto, opt_level=level)
    for shape in ([2**32, 2**32, 1], [2**62, 1, 1], [2**62 + 1, 4, 1], [2**21, 2**21, 2**22], [2**20, 2**20, 2**15]):
        with pytest.raises(GlowError, match=r"node 'grow': (out of memory|.* too large)"):
            executable.run({"x": normal(1), "shape": shape})
    assert_close(executable.run({"x": normal(1), "shape": [2, 1, 3]}), [np.broadcast_to(normal(1), (2, 1, 3))])


def test_an_allocation_checks_its_own_size(tmp_path):
    (path := tmp_path / "splat.mlir").write_text("""
    func.func @f(%n: index, %m: index, %e: f32) -> tensor<?x?xf32> {
      %t = tensor.splat %e[%n, %m] : tensor<?x?xf32>
      return %t : tensor<?x?xf32>
    }""")
    executable = build(path)
    for n, m in [(2**32, 2**32), (2**62 + 1, 1), (-2, -2)]:
        with pytest.raises(GlowError, match="out of memory"):
            executable.run({"arg0": n, "arg1": m, "arg2": 1})
    assert_close(executable.run({"arg0": 2, "arg1": 3, "arg2": 1}), [np.ones((2, 3), "float32")])


def test_a_run_works_after_failed_ones():
    executable = build(model("(float[n] x, float[m] z) => (float[?] y) { t = Softmax (x)  [sum] y = Add (t, z) }"))
    for _ in range(3):
        with pytest.raises(GlowError, match="node 'sum': cannot broadcast"):
            executable.run({"x": np.zeros(4, "float32"), "z": normal(3)})
    assert_close(executable.run({"x": np.zeros(4, "float32"), "z": normal(4)}), [normal(4) + 0.25])
