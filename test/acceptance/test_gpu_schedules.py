"""The GPU schedules on many sizes that no tile divides. The test kit's tensors are too small to reach most of them."""

from functools import partial

import numpy as np
import pytest
from gpu_models import attention, convolutions, errors_without_each_barrier, gpu_stage, inputs_for, layer_norm, matmul
from gpus import CUDA, EMULATOR, HAS_GPU, TARGETS, WEBGPU, build_for, check_on
from random_networks import random_network

from oracle import assert_close, model, normal, reference

long_attention = partial(attention, keys=200)


@pytest.mark.skipif(HAS_GPU, reason="a GPU may win a race")
@pytest.mark.parametrize(
    ("make", "target", "lowered_for"),
    [
        *((make, target, None) for make in (partial(matmul, 37, 200, 45), layer_norm) for target in TARGETS),
        (long_attention, EMULATOR, None),
        # Lavapipe runs the 8 lanes of a row as one vector, which hides some missing barriers. The emulator does not.
        (long_attention, EMULATOR, WEBGPU),
    ],
)
def test_every_barrier_is_needed(make, target, lowered_for, tmp_path):
    whole, *broken = errors_without_each_barrier(make(), target, tmp_path, lowered_for)
    print(broken)
    assert whole < 1e-5 and broken and min(broken) > 1e-4


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("seed", range(12))
def test_random_network(seed, target):
    proto, (inputs, _) = random_network(seed)
    check_on(target, proto, inputs, 1e-4, shapes={"x": inputs["x"].shape}, verify_each=True)


@pytest.mark.parametrize(
    ("target", "type", "tolerance"),
    [
        *((x, "float", 1e-5) for x in TARGETS),
        *((x, "float16", 1e-2) for x in TARGETS),
        (CUDA + "{tf32=true}", "float", 1e-2),
    ],
)
@pytest.mark.parametrize(
    ("make", "sizes"),
    [
        *((matmul, sizes) for sizes in [(1, 999, 77), (8, 1, 8), (3000, 9, 15), (515, 70, 1030), (2050, 33, 2100)]),
        *((attention, sizes) for sizes in [(3, 1, 50, 16), (1, 9, 9, 9), (2, 33, 400, 40), (1, 17, 1500, 64)]),
    ],
)
def test_products(make, sizes, target, type, tolerance):
    proto = make(*sizes, type=type)
    check_on(target, proto, inputs_for(proto), tolerance)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("opt_level", [0, 1, 2])
@pytest.mark.parametrize(("type", "size", "tolerance"), [("float", 62, 1e-5), ("float16", 17, 5e-3)])
def test_convolutions_at_each_level(type, size, tolerance, opt_level, target):
    proto = convolutions(type, size)
    check_on(target, proto, inputs_for(proto), tolerance, opt_level=opt_level)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("shape", [(1, 2), (700, 7), (301, 33), (5, 1024), (2, 9001), (1, 70001)])
def test_rows(shape, target):
    proto = model(f"""(float{list(shape)} x) => (float[] a, float[] b, float[] c, int64[] d) {{
        a = Softmax(x)  b = LogSoftmax(x)  c = ReduceL2(x)  d = ArgMax<axis = 1>(x) }}""")
    check_on(target, proto, inputs_for(proto))


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("rows", [1, 21])
def test_compressed_weights_are_decoded_in_the_kernel(rows, target):
    codes = np.random.default_rng(0).integers(-128, 128, (150, 45), np.int8)
    text = f"(float[{rows}, 150] x) => (float[] y) {{ w = DequantizeLinear<axis = 0>(codes, scales) y = MatMul(x, w) }}"
    proto = model(text, codes=codes, scales=normal(150))
    assert check_on(target, proto, inputs_for(proto)) == 1


@pytest.mark.parametrize("target", TARGETS)
def test_an_infinity_spoils_only_its_own_row_and_the_stage_runs_from_text(target, tmp_path):
    proto, inputs = matmul(), inputs_for(matmul())
    inputs["x"][5, -1] = np.inf
    (tmp_path / "stage.mlir").write_text(gpu_stage(proto, target))
    assert_close(build_for(target, tmp_path / "stage.mlir").run(inputs), reference(proto, inputs))
