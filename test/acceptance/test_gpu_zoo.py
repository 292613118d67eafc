"""The zoo on the GPU backends: results on the emulator and on lavapipe, and PTX that NVIDIA's assembler accepts."""

import re
import subprocess

import numpy as np
import pytest
from gpus import TARGETS, build_for, require_target

import glow
from glow.compiler import compile_bundle
from oracle import optional_tool
from zoo import FLOAT_MODELS, FOLDER, TOLERANCE, Model, relative_error


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", ["mobilenet_v2", "resnet50", "minilm", "distilgpt2"])
def test_agrees_with_onnx_runtime_with_nothing_on_the_cpu(name, target):
    """The embeddings of DistilGPT-2 are larger than a WebGPU binding."""
    model = Model(name)
    outputs = build_for(target, model.path, shapes=model.shapes()).run(model.inputs())
    error = relative_error(outputs, model.session().run(None, model.inputs()))
    print(f"error: {error:.1e}")
    assert error < TOLERANCE


@pytest.mark.parametrize("target", TARGETS)
def test_minilm_is_compiled_once_for_all_lengths(target, tmp_path):
    """A loaded bundle cannot compile."""
    model = Model("minilm")
    build_for(target, model.path).save(tmp_path / "bundle")
    executable, session = glow.load(tmp_path / "bundle"), model.session()
    for batch, length in ((1, 1), (1, 7), (3, 5), (1, 70)):
        inputs = {name: np.repeat(x[:, :length], batch, axis=0) for name, x in model.inputs().items()}
        assert relative_error(executable.run(inputs), session.run(None, inputs)) < TOLERANCE
    with pytest.raises(glow.GlowError, match="node '/embeddings/"):
        executable.run({name: np.zeros((1, 513), np.int64) for name in inputs})


@pytest.mark.parametrize("target", TARGETS)
def test_smollm2_generates_the_tokens_of_the_cpu(target):
    """A decoder is never partitioned, so no node is on the CPU. The prompt takes two chunks."""
    require_target(target)
    prompt, folder = [504, 3575, 282, 4649, 314, 260, 2240, 282, 7042, 30], FOLDER / "smollm2_3_layers"
    gpu, cpu = (glow.Decoder(folder, 64, chunk_length=8, target=each) for each in (target, "cpu"))
    assert list(gpu.generate(prompt, 8)) == list(cpu.generate(prompt, 8))
    assert relative_error([gpu.feed([30])], [cpu.feed([30])]) < TOLERANCE


@pytest.mark.parametrize("options", ["arch=sm_80", "arch=sm_90", "arch=sm_80 tf32=true"])
@pytest.mark.parametrize("name", [*FLOAT_MODELS, "resnet50_batch8", "minilm_batch8"])
def test_ptxas_accepts_every_kernel_without_spills(name, options, tmp_path):
    model = Model(name)
    check_with_ptxas(model.path, model.shapes(), options, tmp_path)


@pytest.mark.parametrize("options", ["arch=sm_80", "arch=sm_90"])
@pytest.mark.parametrize("name", ["minilm", "distilgpt2_cache"])
def test_ptxas_accepts_symbolic_shapes_without_spills(name, options, tmp_path):
    check_with_ptxas(Model(name).path, None, options, tmp_path)


def check_with_ptxas(path, shapes, options, tmp_path):
    (piece,) = compile_bundle(path, shapes, target=f"cuda{{{options}}}", fallback=False).pieces
    (tmp_path / "kernels.ptx").write_bytes(ptx := piece.files["kernels.ptx"])
    command = [
        optional_tool("ptxas"),
        "--verbose",
        f"--{options.split()[0].replace('arch', 'gpu-name')}",
        "kernels.ptx",
    ]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    spills = re.findall(r"properties for (\w+)\s+(\d+) bytes stack frame, (\d+) bytes spill stores", report)
    print(len(spills), "kernels; most registers:", max(map(int, re.findall(r"Used (\d+) registers", report))))
    assert len(spills) == ptx.count(b".entry")
    assert [kernel for kernel, *sizes in spills if sizes != ["0", "0"]] == []
