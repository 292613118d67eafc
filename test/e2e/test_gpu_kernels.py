import subprocess

import numpy as np
import pytest
from gpu_models import attention, convolutions, gpu_stage, inputs_for, layer_norm, matmul
from gpus import CUDA, TARGETS, WEBGPU, build_for, check_on
from upstream import GENERIC, mlir_opt, parsed

from glow.compiler import compile_bundle
from oracle import assert_close, model, normal, optional_tool, reference


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(("make", "launches"), [(convolutions, 6), (attention, 1), (layer_norm, 1)])
@pytest.mark.sweep
def test_each_schedule_on_sizes_that_no_tile_divides(make, launches, target):
    proto = make()
    assert check_on(target, proto, inputs_for(proto)) <= launches


@pytest.mark.parametrize(("type", "options", "tolerance"), [("float16", "", 2e-3), ("float", "{tf32=true}", 1e-3)])
@pytest.mark.sweep
def test_tensor_cores(type, options, tolerance, tmp_path):
    proto = matmul(type=type)
    check_on(CUDA + options, proto, inputs_for(proto), tolerance)
    (tmp_path / "kernels.ptx").write_bytes(ptx := compile_bundle(proto, target="cuda" + options).pieces[0].objects[1])
    assert b"mma.sync.aligned" in ptx
    subprocess.run([optional_tool("ptxas"), "--gpu-name=sm_80", "kernels.ptx"], cwd=tmp_path, check=True)


def test_upstream_reads_the_stage_and_glow_reads_what_it_prints():
    text = gpu_stage(attention(width=16, type="float16"), CUDA)
    assert "nvgpu.mma.sync" in text and "gpu.shuffle" in text
    parsed(mlir_opt(GENERIC, text=text))


@pytest.mark.parametrize(("type", "dtype", "tolerance"), [("float", "f4", 1e-5), ("float16", "f2", 5e-3)])
def test_attention_as_pytorch_exports_it_is_two_launches(type, dtype, tolerance):
    """The projections merge and take the scales, and the test for NaN stays inside the running softmax."""
    projections = " ".join(
        f"{x}0 = MatMul(x, w{x})  {x}1 = Reshape({x}0, heads)  {x} = Transpose<perm = {order}>({x}1)"
        for x, order in (("q", [0, 2, 1, 3]), ("k", [0, 2, 3, 1]), ("v", [0, 2, 1, 3]))
    )
    text = f"""({type}[2, 19, 32] x) => ({type}[] y) {{ {projections}
        a = Mul(q, half)  b = Mul(k, quarter)  s = MatMul(a, b)  p = Softmax(s)
        bad = IsNaN(p)  kept = Where(bad, zero, p)  y = MatMul(kept, v) }}"""
    arrays = {f"w{x}": normal(32, 32, seed=seed) / 6 for seed, x in enumerate("qkv")}
    arrays |= {"half": 0.5, "quarter": 0.25, "zero": 0}
    proto = model(text, heads=np.int64([2, 19, 2, 16]), **{name: np.asarray(x, dtype) for name, x in arrays.items()})
    assert check_on(CUDA, proto, inputs_for(proto), tolerance) == 2


def test_wgsl_hides_infinities_from_its_compiler():
    """Mesa makes infinity of -|-inf - x| if it knows the constant."""
    proto = model(
        "(float[3] x) => (float[3] y) { d = Sub(lowest, x)  a = Abs(d)  y = Neg(a) }", lowest=np.float32(-np.inf)
    )
    assert_close(build_for(WEBGPU, proto).run({"x": normal(3)}), [np.full(3, -np.inf, np.float32)])


def test_wgsl_has_all_64_bits():
    text = """(int64[64] a, int64[64] b) => (int64[] s, int64[] p, int64[] q, int64[] r, bool[] less, float[] f) {
        s = Sub(a, b)  p = Mul(a, b)  q = Div(a, b)  r = Mod(a, b)  less = Less(a, b)  f = Cast<to = 1>(a) }"""
    generator = np.random.default_rng(0)
    a, b = generator.integers(-(2**63), 2**63, (2, 64)) >> generator.integers(0, 60, (2, 64))
    check_on(WEBGPU, model(text), {"a": a, "b": b | 1}, tolerance=0)


def test_an_index_that_holds_data_keeps_its_64_bits():
    proto = model("(float[4, 5] x, int64 k) => (float[] y) { y = Trilu(x, k) }")
    executable = build_for(WEBGPU, proto)
    for inputs in ({"x": normal(4, 5), "k": np.array(k)} for k in (-1, 2**32 + 1, -(2**40))):
        assert_close(executable.run(inputs), reference(proto, inputs))


def test_wgsl_rounds_to_f16_as_numpy_does():
    edges = [65504, 65519.9, 65520, 1e10, 2**-24, 2**-25, 1.5 * 2**-24, 2**-14, 1 + 2**-11, 1 + 3 * 2**-11, np.nan]
    x = np.float32([*edges, *(-edge for edge in edges), *normal(41)])
    (actual,) = build_for(WEBGPU, model("(float[63] x) => (float16[] y) { y = Cast<to = 10>(x) }")).run({"x": x})
    with np.errstate(over="ignore"):
        np.testing.assert_array_equal(actual, x.astype(np.float16))


def test_more_inputs_than_webgpu_has_bindings():
    names = [f"x{number}" for number in range(11)]
    proto = model(f"({', '.join(f'float[70] {x}' for x in names)}) => (float[] y) {{ y = Sum({', '.join(names)}) }}")
    check_on(WEBGPU, proto, inputs_for(proto))


def test_a_smaller_gpu_gets_split_tensors_and_a_grid_of_two_axes(tmp_path):
    limits = 'arch = "webgpu", shared_bytes = 32768, max_threads = 256, busy_blocks = 1, max_bindings = 8'
    (tmp_path / "small.mlir").write_text(f"""
    module attributes {{glow.gpu = {{{limits}, max_blocks = 3, binding_bytes = 1024}}}} {{
      func.func @main_graph(%x: tensor<23x29xf32>) -> tensor<29x23xf32> {{
        %0 = "onnx.Transpose"(%x) : (tensor<23x29xf32>) -> tensor<29x23xf32>
        func.return %0 : tensor<29x23xf32>
      }}
    }}""")
    (tmp_path / "small.gpu.mlir").write_text(text := gpu_stage(tmp_path / "small.mlir", WEBGPU))
    assert "gpu.block_id y" in text and "offset: 512" in text
    assert_close(build_for(WEBGPU, tmp_path / "small.gpu.mlir").run({"arg0": normal(23, 29)}), [normal(23, 29).T])


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.sweep
def test_nan_and_infinities_propagate(target):
    proto = model("(float[4, 40] x) => (float[] r, float[] s) { r = Relu(x) s = Softmax(x) }")
    x = normal(4, 40)
    x[0, 3], x[1, :30], x[2, :] = np.nan, -np.inf, -np.inf
    relu, softmax = build_for(target, proto).run({"x": x})
    assert_close([relu, softmax[1::2]], [np.maximum(x, 0), reference(proto, {"x": x})[1][1::2]])
    assert np.isnan(softmax[::2]).all()
