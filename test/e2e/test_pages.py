"""The validator's report and the inspector's graph, in Chromium."""

import numpy as np
import onnx
import pytest
from opt_runner import called
from pages import MARKUP, browser
from validator_models import damaged, residual_network

from glow.tools import model_inspector, model_validator

SHOWN = MARKUP.replace("\x1b", "\\x1b")


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    with browser(tmp_path_factory.mktemp("browser")) as opened:
        yield opened


def saved(model, path):
    """Its second convolution is named in markup, and its first result, which looks like an image, is an output too."""
    model.graph.node[5].name = MARKUP
    model.graph.output.append(onnx.helper.make_tensor_value_info("relu3", onnx.TensorProto.FLOAT, [1, 8, 12, 12]))
    model.doc_string = model.producer_name = MARKUP
    onnx.save(model, path)
    return path


def test_the_report(page, tmp_path):
    a, b = saved(residual_network(), tmp_path / "<b>a.onnx"), saved(residual_network(w2=damaged), tmp_path / "b.onnx")
    engines = ["--engine", "onnxruntime", "--against-engine", "onnxruntime"]
    called(model_validator, a, "--against", b, *engines, "--report", tmp_path / "report.html", status=1)
    page.load(tmp_path / "report.html")
    assert page.text("h1") == "FAIL<b>a.onnx against b.onnx"
    assert f"first diverging node: '{SHOWN}' (Conv)" in page.text(".conclusions")
    heights = page.evaluate("[...document.querySelectorAll('#layers rect')].map((x) => x.getBBox().height)")
    assert len(heights) == 13 and np.argmax(np.array(heights) > 50) == 5
    page.click("#layers a:nth-of-type(6) rect")
    page.wait_for("document.querySelector('tr:target') != null")
    assert SHOWN in page.text("tr:target")
    assert page.evaluate("[...document.images].map((x) => x.naturalWidth)") == [12] * 6
    assert page.count(".histogram svg") == 6
    page.assert_is_sound()


def test_the_graph(page, tmp_path):
    called(model_inspector, saved(residual_network(), tmp_path / "<b>a.onnx"), "--graph", tmp_path / "graph.html")
    page.load(tmp_path / "graph.html")
    assert page.text("h1") == "<b>a.onnx (imported)" and page.count("#nodes > g") == 16 and page.count("#groups > g")
    page.search("batchnorm")
    assert page.text("#count") == "1 of 2" and page.count("#nodes .found") == 2 and page.text("#details p") == "norm1"
    page.search("onerror")
    assert page.text("#details p") == SHOWN and "pads = [1, 1, 1, 1]" in page.text("#details pre")
    page.click("#nodes > g:nth-child(8)")
    page.wait_for("document.querySelector('#details p').textContent == 'relu2'")

    before = page.box("#nodes .selected")
    page.mouse("#nodes .selected", "mouseWheel", deltaX=0, deltaY=-100)
    page.wait_for(f"document.querySelector('#nodes .selected').getBoundingClientRect().width > {before['width'] * 1.3}")
    before = page.box("#nodes .selected")
    page.drag("view", [(20, 300), (20, 250), (20, 200)])
    assert page.box("#nodes .selected")["y"] == pytest.approx(before["y"] - 100, abs=1)
    page.click("#fit")
    assert 0 <= page.box("#world")["top"] < page.box("#world")["bottom"] <= 800
    page.assert_is_sound()
