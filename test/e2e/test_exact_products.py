"""ONNX Runtime as an oracle for 8-bit products, at the values where it saturates on x86 without VNNI."""

import numpy as np
import onnx
import pytest
from opt_runner import called

from glow.frontends.onnx.exact_products import with_exact_products
from glow.tools import model_validator
from oracle import model, reference

SUM = 64 * 255 * 127
BRANCH = "b () => (int32[] p) { p = MatMulInteger(x, w) }"
PRODUCTS = {
    "MatMulInteger(x, w)": ("int32", SUM),
    "MatMulInteger(x, w, zx, low)": ("int32", 64 * 255 * 255),
    "ConvInteger(w, x)": ("int32", SUM),
    "QLinearMatMul(x, one, zx, w, one, zw, step, zx)": ("uint8", 100),
    "QLinearConv(x, one, zx, w, one, zw, step, zx)": ("uint8", 100),
    "com.microsoft.QGemm(x, one, zx, w, one, zw)": ("float", SUM),
    "com.microsoft.MatMulIntegerToFloat(x, w, one, one)": ("float", SUM),
    "com.microsoft.DynamicQuantizeMatMul(x, w, one)": ("float", SUM),
    f"If <then_branch = {BRANCH}, else_branch = {BRANCH}> (yes)": ("int32", SUM),
}


def extreme(call, result, data="uint8"):
    shape = [64, 64, 1, 1] if "Conv" in call else [64, 64]
    scalars = {"one": np.float32(1), "step": np.float32(SUM / 100), "yes": True}
    zeros = {"zx": np.uint8(0), "zw": np.int8(0), "low": np.int8(-128)}
    text = f"({data}{shape} x) => ({result}[] y) {{ y = {call} }}"
    proto = model(text, w=np.full(shape, 127, np.int8), **scalars, **zeros)
    proto.opset_import.add(domain="com.microsoft", version=1)
    return proto, {"x": np.full(shape, 255).astype("float32" if data == "float" else data)}


@pytest.mark.parametrize("call", PRODUCTS)
def test_the_largest_products_are_exact(call):
    result, expected = PRODUCTS[call]
    proto, feed = extreme(call, result, "float" if "Dynamic" in call else "uint8")
    assert with_exact_products(proto.SerializeToString()) != proto.SerializeToString()
    np.testing.assert_array_equal(reference(proto, feed)[0], expected)


def test_two_signed_operands_are_left_alone():
    serialized = extreme("MatMulInteger(x, w)", "int32", "int8")[0].SerializeToString()
    assert with_exact_products(serialized) == serialized


def test_the_validator_passes_an_exact_sum(tmp_path):
    proto, feed = extreme("MatMulInteger(x, w)", "int32")
    onnx.save(proto, tmp_path / "model.onnx")
    np.savez(tmp_path / "in.npz", **feed)
    result = called(model_validator, tmp_path / "model.onnx", "--inputs", tmp_path / "in.npz", status=0)
    assert "ONNX Runtime" in result.stdout
