import os
import sys

import numpy as np
import pytest
from gpu_models import gpu_stage, inputs_for, layer_norm, matmul
from gpus import ADAPTER, CUDA, EMULATOR, TARGETS, WEBGPU, build_for, require_target

import glow
from glow.runtime.gpu.adapters import open_device
from glow.runtime.gpu.cuda import CudaProgram
from glow.runtime.gpu.emulated import EmulatedDriver
from glow.support.errors import GlowWarning
from glow.targets.gpu import gpu_named
from oracle import assert_close, command, model, normal, reference

DOUBLE = model("(float[2, 3] x) => (float[2, 3] y) { y = Add(x, x) }")
X = {"x": normal(2, 3)}


class Foreign:
    """Another library's tensor, on the emulator's device."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def test_inputs_and_outputs_may_be_dlpack_tensors():
    executable = build_for(EMULATOR + "{outputs=device}", DOUBLE)
    (once,) = executable.run({"x": Foreign(X["x"])})
    (twice,) = executable.run({"x": once})
    assert not isinstance(twice, np.ndarray)
    assert_close([np.from_dlpack(once), np.asarray(twice)], [2 * X["x"], 4 * X["x"]])
    for wrong, message in ((normal(3, 2).T, "not contiguous"), (normal(3, 2), "shape"), (np.zeros((2, 3)), "float64")):
        with pytest.raises(glow.GlowError, match=f"input 'x' .*{message}"):
            executable.run({"x": Foreign(wrong)})


@pytest.mark.parametrize("target", TARGETS)
def test_an_index_out_of_range_is_an_error_and_the_next_run_works(target):
    proto = model("(int64[3] i) => (float[] y) { [lookup] y = Gather(table, i) }", table=normal(50, 4))
    executable, good = build_for(target, proto), {"i": np.int64([0, -1, 49])}
    with pytest.raises(glow.GlowError, match="node 'lookup': an index is out of range"):
        executable.run({"i": np.int64([0, 2**32 + 10**9, 1])})
    assert_close(executable.run(good), reference(proto, good))


@pytest.mark.parametrize("opt_level", [0, 2])
def test_a_model_with_a_check_may_return_its_input_a_constant_and_one_value_twice(opt_level):
    text = """(int64[3] i, float[2, 3] x) => (float[] y, float[] again, float[] flat, float[] fixed, float[] z) {
        [lookup] y = Gather(table, i) again = Identity(y) flat = Flatten<axis = 0>(x) fixed = Identity(table)
        z = Gather(other, i)
    }"""
    proto, good = model(text, table=normal(50, 4), other=normal(50, 2)), {"i": np.int64([0, -1, 49]), **X}
    executable = glow.compile(proto, target=CUDA, opt_level=opt_level, fallback=False)
    assert_close(executable.run(good), reference(proto, good))
    with pytest.raises(glow.GlowError, match="node 'lookup': an index is out of range"):
        executable.run({**good, "i": np.int64([0, 50, 1])})


def test_an_op_that_no_kernel_holds_goes_to_the_cpu_and_a_whole_model_warns():
    proto = model("(double[2, 3] x) => (double[] y) { a = Relu(x) b = Exp(a) y = Neg(b) }")
    executable, inputs = glow.compile(proto, target=EMULATOR), {"x": X["x"].astype(np.float64)}
    assert_close(executable.run(inputs), reference(proto, inputs))
    reasons = [node.reason for node in executable.placement.fallen_back]
    assert reasons == ["cuda-emulator: kernels have math.exp only for f32"]
    with pytest.warns(GlowWarning, match="whole model runs on the CPU .*WGSL has no f64"):
        glow.compile(model("(double[2] x) => (double[] y) { y = Neg(x) }"), target="webgpu")


def test_model_compiler_writes_a_bundle_that_loads(tmp_path):
    require_target(WEBGPU)
    proto, bundle = matmul(), tmp_path / "bundle"
    (tmp_path / "model.onnx").write_bytes(proto.SerializeToString())
    assert (
        command("model-compiler", "--input", tmp_path / "model.onnx", "--output", bundle, "--target", WEBGPU).returncode
        == 0
    )
    assert list(bundle.rglob("*.wgsl"))
    assert_close(glow.load(bundle).run(inputs_for(proto)), reference(proto, inputs_for(proto)))
    done = command(
        "model-runner", bundle, env=os.environ | {"VK_ICD_FILENAMES": "none", "__EGL_VENDOR_LIBRARY_FILENAMES": "none"}
    )
    assert done.returncode == 1 and "found no adapter" in done.stderr and "Traceback" not in done.stderr


def test_webgpu_cuts_a_memory_into_buffers_and_refuses_a_tensor_by_name(monkeypatch):
    proto = model("(float[99] x) => (float[] y) { a = Add(x, w) y = Mul(a, v) }", w=normal(99), v=normal(99, seed=1))
    inputs, executable = inputs_for(proto), build_for(WEBGPU, proto)
    limits = open_device(ADAPTER).device.limits
    monkeypatch.setitem(limits, "max-buffer-size", 100)
    with pytest.raises(glow.GlowError, match=r"the constant 'w' does not fit .* 100 bytes"):
        executable.run(inputs)
    monkeypatch.setitem(limits, "max-buffer-size", 512)
    assert_close(executable.run(inputs), reference(proto, inputs))


@pytest.mark.parametrize(("target", "module"), [("cuda", "cuda.bindings"), ("webgpu", "wgpu")])
def test_a_missing_extra_is_named(target, module, monkeypatch):
    executable = glow.compile(DOUBLE, target=target)
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(glow.GlowError, match=rf"pip install 'glow-compiler\[{target}\]'"):
        executable.run(X)


@pytest.mark.skipif(os.path.exists("/proc/driver/nvidia"), reason="this machine has NVIDIA's driver")
def test_without_a_driver_cuda_compiles_and_says_why_it_cannot_run(tmp_path):
    glow.compile(DOUBLE, target="cuda").save(tmp_path / "bundle")
    with pytest.raises(glow.GlowError, match=r"no NVIDIA driver .*cuda-emulator"):
        glow.load(tmp_path / "bundle")


def test_too_old_a_gpu_and_too_little_memory():
    (bundle,) = build_for(EMULATOR, DOUBLE)._bundle.pieces
    with pytest.raises(glow.GlowError, match=r"too old .* 7\.5\. Use target=.cuda\{arch=sm_75\}"):
        CudaProgram(bundle, EmulatedDriver(bundle.machine, gpu_named("sm_75"), 2**20), False)
    with pytest.raises(glow.GlowError, match=r"too little memory .* 512 to work in, and 100 are free.*input 'x'"):
        CudaProgram(bundle, EmulatedDriver(bundle.machine, gpu_named("sm_80"), 100), False)


def test_the_emulator_reports_a_barrier_that_only_some_threads_reach(tmp_path):
    branch = """%t = gpu.thread_id x  %n = arith.constant 40 : index  %some = arith.cmpi slt, %t, %n : index
                scf.if %some { gpu.barrier }"""
    (tmp_path / "edited.mlir").write_text(gpu_stage(layer_norm(), EMULATOR).replace("gpu.barrier", branch, 1))
    with pytest.raises(glow.GlowError, match="only some threads of a block reached a barrier"):
        build_for(EMULATOR, tmp_path / "edited.mlir").run(inputs_for(layer_norm()))
