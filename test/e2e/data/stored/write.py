"""Writes the files of this folder into the current one, with the commands that lie beside the running Python."""

import subprocess
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import onnx
import onnx.parser

import glow
from glow.compiler import compile_bundle
from glow.runtime.storage import save_bundle
from glow.targets.machine import machine_named

CPU = "cpu=x86-64"
NETWORK = """(float[1, 3, 6, 6] x) => (float[1, 5] y) {
    [conv] c = Conv(x, w, b)
    [relu] r = Relu(c)
    [flatten] f = Flatten(r)
    [dense] d = MatMul(f, m)
    [softmax] y = Softmax(d)
}"""
DYNAMIC = """(float[N, 16] x) => (float[N, 5] y, float[5] total) {
    p = MatMul(x, m)
    y = Tanh(p)
    total = ReduceSum<keepdims = 0>(y, axes)
}"""
LOOP = """(float[9] x, int64 count) => (float[9] y, float[T, 9] steps) {
    y, steps = Loop(count, "", x) <body = g (int64 i, bool go, float[9] h) => (bool more, float[9] next, float[9] s) {
        more = Identity(go)
        p = MatMul(h, m)
        next = Tanh(p)
        s = Identity(next)
    }>
}"""
RANDOM = """() => (float[2000] seeded, float[2000] unseeded) {
    seeded = RandomUniform<shape = [2000], low = 2.0, high = 6.0, seed = 7.0>()
    unseeded = RandomNormal<shape = [2000], mean = 1.0, scale = 3.0>()
}"""
COUNTER = """\
memref.global "private" @total : memref<f32> = dense<5.0>
func.func @add(%x: f32) -> f32 {
  %total = memref.get_global @total : memref<f32>
  %old = memref.load %total[] : memref<f32>
  %new = arith.addf %old, %x : f32
  memref.store %new, %total[] : memref<f32>
  return %new : f32
}
"""
generator = np.random.default_rng(0)


def normal(*shape):
    return (0.3 * generator.standard_normal(shape)).astype(np.float32)


def write_model(name, text, **weights):
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 21]> graph {text}')
    model.graph.initializer.extend(onnx.numpy_helper.from_array(array, key) for key, array in weights.items())
    onnx.save(model, f"models/{name}.onnx")


def run(command, *words):
    subprocess.run([Path(sys.executable).with_name(command), *words], check=True)


def write_ir(model, name, pipeline, *options):
    run("glow-opt", f"models/{model}", "-p", pipeline, "-o", f"ir/{name}.mlir", *options)


def write_bundle(model, name, *options):
    words = ["--input", f"models/{model}", "--output", f"bundles/{name}", "--cpu", "x86-64", "--network-name", name]
    run("model-compiler", *words, *options)


for folder in ("models", "ir", "bundles"):
    Path(folder).mkdir()
write_model("network", NETWORK, w=normal(4, 3, 3, 3), b=normal(4), m=normal(64, 5))
write_model("dynamic", DYNAMIC, m=normal(16, 5), axes=np.array([0]))
write_model("loop", LOOP, m=normal(9, 9))
write_model("random", RANDOM)
Path("models/counter.mlir").write_text(COUNTER)
np.savez("models/samples.npz", x=normal(8, 3, 6, 6))

run("model-profiler", "--input", "models/network.onnx", "--dataset", "models/samples.npz", "--output", "profile.yaml")

STAGES = {"onnx": "glow-optimize-onnx"} | {name: f"glow-to-{name}" for name in ("linalg", "memref", "vector", "llvm")}
QUANTIZE = "quantize-static{profile=profile.yaml}"
for stage, pipeline in STAGES.items():
    write_ir("network.onnx", f"network.{stage}", f"{pipeline}{{{CPU}}}")
for stage in ("onnx", "linalg"):
    write_ir("network.onnx", f"quantized.{stage}", f"{QUANTIZE},{STAGES[stage]}{{{CPU}}}")
for stage in ("onnx", "linalg", "memref", "llvm"):
    write_ir("random.onnx", f"random.{stage}", f"{STAGES[stage]}{{{CPU}}}")
    write_ir("loop.onnx", f"loop.{stage}", f"{STAGES[stage]}{{{CPU}}}")
for stage in ("linalg", "llvm"):
    write_ir("dynamic.onnx", f"dynamic.{stage}", f"{STAGES[stage]}{{{CPU}}}")
write_ir("counter.mlir", "counter.llvm", f"glow-to-llvm{{{CPU}}}")
write_ir("network.onnx", "network.inline", f"glow-optimize-onnx{{{CPU}}}", "--weights=inline", "--mlir-print-debuginfo")
write_ir("network.onnx", "network.gpu", "glow-to-gpu{arch=sm_80}")
PARTITION = 'glow-partition{targets=interpreter pins="conv=cpu","softmax=cpu"}'
write_ir("network.onnx", "network.partitioned", f"glow-optimize-onnx{{{CPU}}},{PARTITION}")

for name in ("network", "dynamic", "loop", "random"):
    write_bundle(f"{name}.onnx", f"c_{name}")
    glow.compile(f"models/{name}.onnx", cpu="x86-64", cache=False).save(f"bundles/{name}")
write_bundle("counter.mlir", "c_counter")
glow.compile("models/counter.mlir", cpu="x86-64", cache=False).save("bundles/counter")
write_bundle("network.onnx", "c_quantized", "--load-profile", "profile.yaml")
for name, target, pins in (
    ("partitioned", "interpreter", {"conv": "cpu", "softmax": "cpu"}),
    ("cuda", "cuda", None),
    ("emulator", "cuda-emulator", None),
    ("webgpu", "webgpu{adapter=cpu}", None),
):
    # The emulator's kernels are for the machine that compiles them, whatever `cpu` says.
    with mock.patch("glow.backends.gpu.bundles.machine_named", return_value=machine_named("x86-64")):
        bundle = compile_bundle("models/network.onnx", target=target, pins=pins, cpu="x86-64")
    save_bundle(bundle, Path("bundles", name))
