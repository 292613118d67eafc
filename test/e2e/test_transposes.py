import numpy as np
import pytest
from opt_runner import printed

from oracle import check, model, normal

TYPES = {"float": np.float32, "double": np.float64, "float16": np.float16, "int8": np.int8, "bool": np.bool_}


def transpose(type, shape, order):
    return model(f"({type}{list(shape)} x) => ({type}[] y) {{ y = Transpose <perm = {order}> (x) }}")


@pytest.mark.parametrize("type", TYPES)
@pytest.mark.parametrize(
    ("shape", "order"),
    [
        ((45, 24), [1, 0]),
        ((2, 36, 3, 12), [2, 0, 3, 1]),
        ((3, 8), [1, 0]),
        ((2, 21, 85), [0, 2, 1]),
        ((300, 131), [1, 0]),
    ],
)
@pytest.mark.sweep
def test_transpose(type, shape, order):
    check(transpose(type, shape, order), {"x": (3 * normal(*shape)).clip(0).astype(TYPES[type])}, levels=[2])


@pytest.mark.parametrize("rows", [20, 70])
def test_a_transposed_operand_beside_a_plain_one(rows):
    proto = model(f"(float[N, {rows}] x, float[{rows}, N] z) => (float[] y) {{ t = Transpose(x)  y = Sub(t, z) }}")
    check(proto, *({"x": normal(n, rows), "z": normal(rows, n)} for n in (1, 37)), levels=[2])


def test_whole_tiles_need_no_gathers():
    text = printed(transpose("float", (32, 24), [1, 0]), "glow-to-vector")
    assert "vector.shuffle" in text and "vector.gather" not in text
