"""The validator, the inspector and images, on real models."""

import json
import time
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import pytest
from pages import browser

import oracle
from oracle import command
from zoo import Model

RESNET, MOBILENET = Model("resnet50"), Model("mobilenet_v2")
PHOTOGRAPHS = ("chelsea.png", "coffee.png", "rocket.jpg", "astronaut.png", "camera.png")
"""scikit-image ships them. The last is greyscale."""
RESNET_PREPROCESSING = ("--resize", 256, "--interpolation", "bicubic", "--crop", 224, "--normalize", "imagenet")


def succeed(name, *words, status=0):
    result = command(name, *words)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout


def validate(model, against, *words, status=0):
    words = [model.path, "--against", against, "--inputs", model.inputs_path, *words, "--json"]
    return json.loads(succeed("model-validator", *words, status=status))


def resnet_copy(path, damaged=None):
    """Gives the name of the convolution with that number, one of whose filters then has the wrong sign."""
    model = onnx.load(RESNET.path)
    node = [node for node in model.graph.node if node.op_type == "Conv"][damaged or 0]
    if damaged is not None:
        tensor = next(tensor for tensor in model.graph.initializer if tensor.name == node.input[1])
        weights = onnx.numpy_helper.to_array(tensor).copy()
        weights[np.abs(weights).sum(axis=(1, 2, 3)).argmax()] *= -1
        tensor.raw_data = weights.tobytes()
    onnx.save(model, path)
    return node.name


def test_an_untouched_resnet_passes(tmp_path):
    resnet_copy(tmp_path / "copy.onnx")
    assert validate(RESNET, tmp_path / "copy.onnx")["verdict"] == "pass"


def test_a_damaged_convolution_is_named(tmp_path):
    name = resnet_copy(tmp_path / "damaged.onnx", 27)
    assert validate(RESNET, tmp_path / "damaged.onnx", status=1)["first_divergence"]["node"] == name
    succeed("glow-translate", "--export-tflite", tmp_path / "damaged.onnx", "-o", tmp_path / "damaged.tflite")
    found = validate(RESNET, tmp_path / "damaged.tflite", "--against-engine", "litert", status=1)
    assert found["first_divergence"]["node"] == name
    succeed("glow-opt", tmp_path / "damaged.onnx", "-p", "glow-to-linalg", "-o", tmp_path / "damaged.mlir")
    assert name in validate(RESNET, tmp_path / "damaged.mlir", status=1)["first_divergence"]["group"]


@pytest.mark.parametrize("engine", ["glow", "litert"])
def test_mobilenet_against_its_tflite_export(tmp_path, engine):
    succeed("glow-translate", "--export-tflite", MOBILENET.path, "-o", tmp_path / "model.tflite")
    assert validate(MOBILENET, tmp_path / "model.tflite", "--against-engine", engine)["verdict"] == "pass"


def test_the_report_on_int8_mobilenet_ranks_its_layers(tmp_path):
    import glow

    onnx.save(glow.quantize(MOBILENET.path, calibration=[MOBILENET.inputs()]), tmp_path / "int8.onnx")
    found = validate(MOBILENET, tmp_path / "int8.onnx", "--report", tmp_path / "report.html")
    assert Counter(layer["operator"] for layer in found["layers"])["Conv"] == 52
    with browser(tmp_path) as page:
        page.load(tmp_path / "report.html")
        errors = page.evaluate("[...document.querySelectorAll('tr[id^=layer]')].map((x) => +x.firstChild.textContent)")
        assert len(errors) == len(found["layers"]) and errors == sorted(errors, reverse=True) and errors[-1] > 0
        page.assert_is_sound()


def test_photographs_get_the_top_five_that_pytorch_gives(tmp_path):
    import skimage
    import torch
    import transformers as hf
    from PIL import Image

    module = hf.AutoModelForImageClassification.from_pretrained("microsoft/resnet-50").eval()
    processor = hf.ConvNextImageProcessorPil.from_pretrained("microsoft/resnet-50")
    names = [module.config.id2label[number] for number in range(1000)]
    (tmp_path / "labels.txt").write_text("\n".join(names))
    succeed("model-compiler", "--input", RESNET.path, "--output", tmp_path / "bundle", *RESNET_PREPROCESSING)
    for name in PHOTOGRAPHS:
        path = Path(skimage.__file__).parent / "data" / name
        with torch.no_grad():
            logits = module(**processor(Image.open(path).convert("RGB"), return_tensors="pt")).logits
        words = ["--image", path, "--labels", tmp_path / "labels.txt", "--outputs", tmp_path / "out.npz"]
        lines = succeed("model-runner", tmp_path / "bundle", *words).splitlines()
        assert [line.split(None, 6)[6] for line in lines] == [names[n] for n in logits[0].topk(5).indices]
        oracle.assert_close(list(np.load(tmp_path / "out.npz").values()), [logits.numpy()], 1e-4)


def test_the_costs_of_resnet():
    """Its published figures are 25.6 million parameters, some of which the export folds, and 4.09 GMAC."""
    found = json.loads(succeed("model-inspector", RESNET.path, "--json"))
    assert found["parameters"] == pytest.approx(25.56e6, rel=0.002)
    assert found["multiply_adds"] == pytest.approx(4.09e9, rel=0.002)


def long_model(path, blocks=500, damaged=None):
    """Four nodes to a block, with a shortcut round each, and an input that they all use."""
    body = "".join(
        f"m{i} = MatMul(x{i}, w{i}) a{i} = Add(m{i}, mask) t{i} = Tanh(a{i}) x{i + 1} = Add(t{i}, x{i}) "
        for i in range(blocks)
    )
    weights = {f"w{i}": oracle.normal(16, 16, seed=i) * (0.02 if i == damaged else 0.002) for i in range(blocks)}
    onnx.save(
        oracle.model(f"(float[4,16] x0, float[16] mask) => (float[4,16] x{blocks}) {{ {body} }}", **weights), path
    )
    return path


def test_the_pages_of_two_thousand_nodes(tmp_path):
    model, damaged = long_model(tmp_path / "a.onnx"), long_model(tmp_path / "b.onnx", damaged=321)
    succeed("model-inspector", model, "--graph", tmp_path / "graph.html")
    words = ["--engine", "onnxruntime", "--against-engine", "onnxruntime", "--report", tmp_path / "report.html"]
    assert "first diverging node: 'm321'" in succeed("model-validator", model, "--against", damaged, *words, status=1)
    with browser(tmp_path) as page:
        start = time.monotonic()
        page.load(tmp_path / "graph.html")
        loaded = time.monotonic()
        assert page.count("#nodes > g") == 2003 and page.count("#groups > g") >= 500
        page.click("#fit")
        page.search("t499")
        box = page.box("#nodes .selected")
        assert page.text("#details p") == "t499" and box["height"] > 30 and 0 < box["y"] < 800
        print(f"loading took {loaded - start:.2f} s, and fitting and searching {time.monotonic() - loaded:.2f} s")
        page.assert_is_sound()
        page.load(tmp_path / "report.html")
        assert page.count("#layers rect") == page.count("tr[id^=layer]") == 2000
        page.assert_is_sound()
