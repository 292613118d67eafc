"""Stages, split sums and bank conflicts in the emulator. test/acceptance/test_gpu_tiles.py has many more schedules."""

import numpy as np
import pytest
from gpu_models import errors_without_each, gpu_stage, lowered, product_case, scheduled_product, tile
from gpus import CUDA, EMULATOR, build_for

import glow
from glow.backends.gpu.bank_conflicts import RECORD, BankCount, conflicts_in


def test_a_pipeline_is_wrong_without_its_wait_or_a_barrier(tmp_path):
    sizes = 19, 256, 13
    path = scheduled_product(tmp_path, tile(rows=16, depth=16, stages=3, slices=2, splits=2), *sizes)
    whole, *broken = errors_without_each(gpu_stage(path, EMULATOR), *product_case(*sizes), EMULATOR, tmp_path)
    assert whole < 1e-5 and len(broken) == 3 and min(broken) > 1e-2


def test_split_factors_keep_infinities_and_denormals(tmp_path):
    path = scheduled_product(tmp_path, tile(rows=16, depth=8, tensor_cores=True), 16, 8, 16)
    inputs, _ = product_case(16, 8, 16)
    a, b, c = inputs.values()
    a[:], b[:], c[:] = abs(a), abs(b), 0
    executable = build_for(CUDA, path)
    (plain,) = executable.run(inputs)
    a[0, 0], a[1, 1], a[2], a[3], b[0] = np.inf, np.nan, a[2] * 1e30, a[3] * 1e-40, b[0] * 1e6
    a[4, 2] = np.uint32(2**31 - 1).view(np.float32)
    (actual,) = executable.run(inputs)
    np.testing.assert_allclose(actual, a.astype(np.float64) @ b.T, rtol=1e-6, atol=3e-45)
    np.testing.assert_array_equal(actual[5:, 1:], plain[5:, 1:])


@pytest.mark.parametrize(
    ("schedule", "arch", "reason"),
    [
        (tile(depth=256, stages=4), "sm_80", "needs 199,680 bytes of shared memory, and a block of sm_80 has 166,912"),
        (tile(depth=256), "webgpu", "a block of webgpu has 32,768"),
        (tile(stages=2), "sm_75", "asynchronous copies of sm_80 or later, and the target is sm_75"),
        (tile(tensor_cores=True), "sm_75", "tensor cores need sm_80 or later, and the target is sm_75"),
        (tile(stages=9), "sm_80", "8 stages at most"),
        (tile(splits=3), "sm_80", "splits must divide its 1024 terms"),
        (tile(splits=128), "sm_80", "64 splits at most"),
        (tile(slices=3), "sm_80", "slices must divide depth"),
        ({"splits": 2}, "sm_80", "only tiles or rows"),
        ({"kind": "attention"}, "sm_80", "only the first product of a running softmax"),
    ],
)
def test_a_schedule_that_the_target_cannot_run_is_refused(schedule, arch, reason, tmp_path):
    with pytest.raises(glow.GlowError, match=reason):
        lowered(scheduled_product(tmp_path, schedule, 32, 1024, 16), arch)


def test_edited_kernels_are_held_to_the_chip_too(tmp_path):
    stage = gpu_stage(scheduled_product(tmp_path, tile(stages=2), 32, 64, 16), EMULATOR)
    for old, new, reason in (
        ("async_copies = true", "async_copies = false", "device_async_copy.* needs sm_80 or later"),
        ("shared_bytes = 166912", "shared_bytes = 1000", "13,824 bytes of shared memory"),
    ):
        (tmp_path / "edited.mlir").write_text(stage.replace(old, new))
        with pytest.raises(glow.GlowError, match=reason):
            build_for(EMULATOR, tmp_path / "edited.mlir")


@pytest.mark.parametrize(
    ("stride", "size", "expected"),
    [
        (4, 4, (1, 0)),
        (0, 4, (1, 0)),
        (8, 4, (1, 1)),
        (128, 4, (1, 31)),
        (2, 2, (1, 0)),
        (144, 16, (4, 0)),
        (64, 16, (4, 12)),
    ],
)
def test_bank_conflicts_of_one_warp(stride, size, expected):
    log = np.array([(0, thread, thread * stride, size) for thread in range(32)], RECORD)
    assert conflicts_in(log) == BankCount(*expected)
