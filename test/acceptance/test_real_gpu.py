"""What only an NVIDIA GPU can show: PyTorch's tensors and streams, and the limits of a real device."""

import numpy as np
import pytest
import torch
from decoder_models import TEXT, assert_decodes, expected_logits, language_model
from gpu_models import inputs_for, matmul
from gpus import HAS_GPU, build_for

import glow
import glow.onnxruntime as ort
from oracle import assert_close, model, normal, reference

pytestmark = pytest.mark.skipif(not HAS_GPU, reason="GLOW_TEST_GPU is not set")

DOUBLE = model("(float[N] x) => (float[N] y) { y = Add(x, x) }")
DELAY_CYCLES = 10**8


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_torch_compile_takes_cuda_tensors(dtype):
    layers = torch.nn.Sequential(torch.nn.Linear(64, 128), torch.nn.GELU(), torch.nn.LayerNorm(128))
    layers = layers.eval().to("cuda", dtype)
    torch.compiler.reset()
    compiled = torch.compile(layers, backend="glow", options={"strict": True})
    tolerance = 16 * torch.finfo(dtype).eps
    with torch.no_grad():
        for rows in (40, 40, 7, 300):
            x = torch.randn(rows, 64, device="cuda", dtype=dtype)
            torch.testing.assert_close(compiled(x), layers(x), atol=tolerance, rtol=tolerance)
        layers[0].weight.mul_(2)
        torch.testing.assert_close(compiled(x), layers(x), atol=tolerance, rtol=tolerance)


@pytest.mark.parametrize("make_stream", [torch.cuda.Stream, torch.cuda.default_stream])
def test_a_call_keeps_its_place_in_a_stream_that_is_busy(make_stream):
    """The input is written late and overwritten at once, and each result is dropped before it has been read."""
    compiled = torch.compile(lambda x: x * 2 + 1, backend="glow", options={"strict": True})
    x, totals = torch.zeros(2**20, device="cuda"), []
    compiled(x)
    torch.cuda.synchronize()
    with torch.cuda.stream(make_stream()):
        for step in range(5):
            torch.cuda._sleep(DELAY_CYCLES)
            y = compiled(x.fill_(step))
            x.fill_(-1)
            torch.cuda._sleep(DELAY_CYCLES)
            totals.append(y.mean())
            del y
    torch.cuda.synchronize()
    assert torch.stack(totals).tolist() == [1, 3, 5, 7, 9]


def test_outputs_are_shared_by_dlpack_and_outlive_their_model():
    executable, x = build_for("cuda{outputs=device}", DOUBLE), torch.randn(1000, device="cuda")
    first, second = (torch.from_dlpack(*executable.run({"x": value})) for value in (x, x + 1))
    del executable
    torch.testing.assert_close((first, second), (2 * x, 2 * (x + 1)))


def test_a_shape_that_no_device_holds_names_its_tensor_and_the_next_call_works():
    names = [f"y{number}" for number in range(24)]
    nodes = " ".join(f"[outer{n}] {name} = Mul(a, b{n})" for n, name in enumerate(names))
    factors = ", ".join(f"double[1, M] b{n}" for n in range(len(names)))
    proto = model(f"(double[N, 1] a, {factors}) => ({', '.join(f'double[] {name}' for name in names)}) {{ {nodes} }}")
    executable = build_for("cuda", proto)

    def inputs(size):
        return {"a": np.ones((size, 1)), **{f"b{n}": np.full((1, size), float(n)) for n in range(len(names))}}

    with pytest.raises(glow.GlowError, match=r"too little memory .* node 'outer\d+'"):
        executable.run(inputs(46000))
    assert_close(executable.run(inputs(3)), reference(proto, inputs(3)))


def test_a_decoder_runs():
    decoder = glow.Decoder(language_model("grouped"), chunk_length=16, target="cuda")
    assert_decodes(decoder, expected_logits(TEXT), ends=(1, 2, 70, 71))


def test_a_session_binds_values_on_the_device():
    proto = matmul()
    session, inputs = ort.InferenceSession(proto, providers=["CUDAExecutionProvider"]), inputs_for(proto)
    x, binding = torch.from_numpy(inputs["x"]).cuda(), session.io_binding()
    binding.bind_input("x", "cuda", 0, np.float32, tuple(x.shape), x.data_ptr())
    binding.bind_output("y", "cuda")
    session.run_with_iobinding(binding)
    assert session.get_providers()[0] == "CUDAExecutionProvider" and binding.get_outputs()[0].device_name() == "cuda"
    assert_close(binding.copy_outputs_to_cpu(), reference(proto, inputs))


@pytest.mark.parametrize("arch", ["sm_75", "sm_80", "sm_86", "sm_89", "sm_90"])
def test_code_for_an_older_gpu_gives_the_same_bits_in_each_run(arch):
    if torch.cuda.get_device_capability() < divmod(int(arch[3:]), 10):
        pytest.skip("this GPU is older")
    proto, inputs = matmul(130, 4096, 520), {"x": normal(130, 4096)}
    executable = build_for(f"cuda{{arch={arch}}}", proto)
    first = executable.run(inputs)
    assert_close(first, reference(proto, inputs))
    for _ in range(50):
        assert_close(executable.run(inputs), first, 0)
