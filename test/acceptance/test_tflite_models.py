"""The real TFLite models, every operator's small one, and real networks that are exported."""

import numpy as np
import onnx
import pytest
from tflite_cases import CASES
from tflite_mutations import assert_read_or_refused, mutations

import glow
from glow.exporting import export_tflite
from litert import OPTIMIZED, XNNPACK, AsOnnx, LiteRT, distance, operators_of, random_array, run
from oracle import ROOT, SHARED, build, reference, shared

MODELS = sorted(str(path.relative_to(SHARED)) for path in SHARED.glob("tflite/*/*.tflite")) or ["tflite"]
RUNS = 10


@pytest.mark.parametrize("name", MODELS)
def test_a_real_model_agrees_with_the_reference_kernels(name):
    """In Glow, and exported to ONNX in ONNX Runtime. The distances are the greatest over several random inputs."""
    executable, exported = glow.compile(path := shared(name), threads=1), AsOnnx(path)
    # LiteRT refuses the original.
    data = path.with_name(path.name.replace("person_detect.", "person_detect_fixed.")).read_bytes()
    oracle, *peers = LiteRT(data), LiteRT(data, OPTIMIZED), LiteRT(data, XNNPACK)
    engines = [lambda arrays: run(executable, arrays), exported.run, *(peer.run for peer in peers)]
    distances = []
    for seed in range(RUNS):
        arrays = [random_array(info.shape, info.dtype, seed) for info in executable.inputs]
        expected = oracle.run(arrays)
        distances.append([distance(engine(arrays), expected) for engine in engines])
    own, in_onnx_runtime, *optimized = np.max(distances, 0)
    print(name, own, in_onnx_runtime, *optimized)
    is_dynamic_range = any(x and x.type == "INT8" for operator in operators_of(data) for x in operator.inputs)
    bound = max(2, *optimized) if expected[0].dtype.kind == "i" else 0.02 if is_dynamic_range else 1e-4
    assert own <= bound
    assert in_onnx_runtime <= bound


@pytest.mark.parametrize("name", CASES)
def test_an_operator_compiles(name):
    executable = build(CASES[name].model, threads=1)
    CASES[name].check(lambda arrays: run(executable, arrays))


@pytest.mark.parametrize("name", CASES)
def test_mutations_of_an_operator(name):
    for data in mutations(CASES[name].model, 60, seed=1):
        assert_read_or_refused(data)


def zoo(name):
    folder = ROOT / "build" / "zoo" / name
    if not folder.exists():
        pytest.skip(f"{name} is not in build/zoo; `make zoo` exports it")
    return onnx.load(folder / "model.onnx"), dict(np.load(folder / "inputs.npz"))


def exported_error(proto, inputs, data):
    """As a share of the greatest magnitude."""
    expected = reference(proto, inputs)
    actual = LiteRT(data, XNNPACK).run([inputs[value.name] for value in proto.graph.input])
    return distance(actual, expected) / np.abs(expected[0]).max()


def transposes(data):
    return sum(operator.name == "TRANSPOSE" for operator in operators_of(data))


@pytest.mark.parametrize("name", ["resnet50", "mobilenet_v2", "minilm"])
def test_a_network_is_exported(name):
    proto, inputs = zoo(name)
    data = export_tflite(proto)
    print(name, len(data), error := exported_error(proto, inputs, data))
    assert error < 1e-4
    assert name == "minilm" or transposes(data) == 1


def test_int8_resnet_is_a_quarter_of_the_size():
    proto, inputs = zoo("resnet50")
    quantized = glow.quantize(proto, calibration=[inputs])
    data = export_tflite(quantized)
    print(share := len(data) / len(export_tflite(proto)), error := exported_error(quantized, inputs, data))
    assert share < 0.27
    assert error < 0.05
    assert transposes(data) == 1
    assert [x.outputs[0].type for x in operators_of(data) if x.name == "CONV_2D"] == ["INT8"] * 53
