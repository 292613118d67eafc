"""What a model says about itself survives import, the IR's text, export and a bundle."""

import json

import onnx
import pytest

import glow
from glow.dialects.context import new_context
from glow.dialects.text.printer import to_text
from glow.frontends.onnx.exporter import export_model
from glow.sources import read_source
from oracle import build, model

METADATA = {"labels": 'cat\n"dog"\\ é\0', "": "", "glow.preprocessing": '{"mean": [0.5]}', "author": "x"}


def described():
    proto = model("(float[2] x) => (float[2] y) { y = Relu(x) }")
    proto.MergeFrom(
        onnx.ModelProto(producer_name="pytorch", producer_version="2.13", model_version=-7, doc_string="A rectifier")
    )
    onnx.helper.set_model_props(proto, METADATA)
    return proto


def test_it_is_exported_as_it_was_imported(tmp_path):
    (tmp_path / "m.mlir").write_text(to_text(read_source(new_context(), described())))
    exported = export_model(read_source(new_context(), tmp_path / "m.mlir"))
    for field in ("producer_name", "producer_version", "model_version", "doc_string", "metadata_props"):
        assert getattr(exported, field) == getattr(described(), field)


def test_a_bundle_records_it(tmp_path):
    build(described()).save(tmp_path)
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    assert (manifest["model"]["producer_name"], manifest["model"]["producer_version"]) == ("pytorch", "2.13")
    assert manifest["preprocessing"] == {"mean": [0.5]}
    assert glow.load(tmp_path).metadata == METADATA


@pytest.mark.parametrize("attribute", ["3", "{author = 1}", "{producer_name = 1}", '{metadata = [["a", 1]]}'])
def test_a_malformed_attribute_is_named(tmp_path, attribute):
    function = "func.func @f(%x: f32) -> f32 { return %x : f32 }"
    (tmp_path / "m.mlir").write_text(f"module attributes {{glow.model = {attribute}}} {{ {function} }}")
    with pytest.raises(glow.GlowError, match=r"glow\.model"):
        build(tmp_path / "m.mlir")
