"""What the tests of the GPU backends share. They run without a GPU, unless GLOW_TEST_GPU is set."""

import os
from functools import cache

import pytest

from glow.compiler import compile_bundle
from glow.runtime.executable import Executable
from oracle import assert_close, reference

HAS_GPU = bool(os.environ.get("GLOW_TEST_GPU"))
EMULATOR = "cuda-emulator"
CUDA, ADAPTER = ("cuda", "nvidia") if HAS_GPU else (EMULATOR, "cpu")
WEBGPU = f"webgpu{{adapter={ADAPTER}}}"
TARGETS = (CUDA, WEBGPU)


@cache
def _has_lavapipe():
    import wgpu

    return any(adapter.info["adapter_type"] == "CPU" for adapter in wgpu.gpu.enumerate_adapters_sync())


def require_target(target):
    """Without lavapipe, a test of WebGPU skips, or in CI fails."""
    if target.startswith("webgpu") and not HAS_GPU and not _has_lavapipe():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("VK_ICD_FILENAMES does not name lavapipe")


def build_for(target, source, **options):
    """With nothing on the CPU."""
    require_target(target)
    return Executable(compile_bundle(source, target=target, fallback=False, **options))


def check_on(target, proto, inputs, tolerance=1e-5, **options):
    """Compares with ONNX Runtime, and gives the number of launches."""
    executable = build_for(target, proto, **options)
    assert_close(executable.run(inputs), reference(proto, inputs), tolerance)
    return executable.statistics[target.partition("{")[0]]["launches"]
