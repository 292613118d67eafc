"""Glow's parser and printer, by themselves and against upstream's."""

import time
from pathlib import Path

import numpy as np
import pytest
from upstream import GENERIC, LOCATIONS, mlir_opt, parsed

from glow.dialects.text.lexer import MAX_NESTING
from glow.dialects.text.printer import to_text
from glow.dialects.weights import array_of
from glow.support.errors import IRError

SAMPLES = (Path(__file__).parent / "data" / "upstream_syntax.mlir").read_text()
MARKER = "// -----\n"
SPLIT = "--split-input-file"


@pytest.mark.parametrize("flags", [(), (GENERIC,), (LOCATIONS,), (GENERIC, LOCATIONS)], ids=str)
def test_upstream_sees_no_change_after_the_way_through_glow(flags):
    expected = mlir_opt(SPLIT, GENERIC, text=SAMPLES).split(MARKER)
    modules = [parsed(part) for part in mlir_opt(SPLIT, *flags, text=SAMPLES).split(MARKER)]
    for generic in (False, True):
        texts = [to_text(op, inline_weights=True, generic=generic, locations=LOCATIONS in flags) for op in modules]
        for actual, wanted in zip(
            mlir_opt(SPLIT, GENERIC, text=MARKER.join(texts)).split(MARKER), expected, strict=True
        ):
            assert actual == wanted


@pytest.mark.parametrize("generic", [False, True])
def test_printing_what_was_printed_changes_nothing(generic):
    for part in SAMPLES.split(MARKER):
        text = to_text(parsed(part), inline_weights=True, generic=generic, locations=True)
        assert to_text(parsed(text), inline_weights=True, generic=generic, locations=True) == text


def test_a_location_may_be_defined_after_its_use():
    text = '%0 = arith.constant 1 : i32 loc(#b)\n#b = loc("conv"(#a))\n#a = loc("model.py":3:4)'
    assert 'loc("conv"("model.py":3:4))' in to_text(parsed(text), locations=True)


@pytest.mark.parametrize(("name", "dtype"), [("f16", np.float16), ("f32", np.float32), ("f64", np.float64)])
@pytest.mark.parametrize("count", [1, 100, 101])
def test_dense_floats_keep_every_bit(name, dtype, count):
    random = np.random.default_rng(count).bytes(count * dtype().itemsize)
    special = np.resize(np.array([-0.0, np.inf, -np.inf, np.nan, -np.nan, 0.0], dtype), count).tobytes()
    for data in (random, special, b"\xff" * len(random)):
        module = parsed(to_text(parsed(f'%0 = arith.constant dense<"0x{data.hex()}"> : tensor<{count}x{name}>')))
        assert array_of(module.ops.first.value).tobytes() == data


def nested_regions(depth):
    return "func.func @f(%c: i1) {" + "scf.if %c {" * (depth - 1) + "}" * (depth - 1) + " return }"


def test_nesting_up_to_the_limit_is_read():
    assert to_text(parsed(nested_regions(MAX_NESTING))).count("scf.if") == MAX_NESTING - 1
    assert parsed(f"module attributes {{a.b = {'[' * (MAX_NESTING - 1)}{']' * (MAX_NESTING - 1)}}} {{}}")
    assert parsed(f'module attributes {{a.b = "{"(" * 1000}"}} {{}} // {"{" * 1000}')


BAD = {
    "regions": (nested_regions(MAX_NESTING + 1), f"the limit is {MAX_NESTING}"),
    "arrays": ("module attributes {a.b = " + "[" * 1_000_000, f"the limit is {MAX_NESTING}"),
    "types": ("func.func private @f(" + "tuple<" * 100_000, f"the limit is {MAX_NESTING}"),
    "string": ('module attributes {a.b = "' + "x" * 100_000, "no closing quote"),
    "op": ("arith.adf\n\nreturn", r":1:1: the op 'arith.adf' is not registered; did you mean 'arith.addf'"),
    "onnx_op": ('"onnx.Rleu"() : () -> ()', "did you mean 'onnx.Relu'"),
    "alias": ("%0 = arith.constant 1 : i32 loc(#a)", "undefined symbol alias '#a'"),
    "alias_cycle": ('%0 = arith.constant 1 : i32 loc(#a)\n#a = loc("x"(#a))', "nested too deeply"),
    "shape": ("%0 = arith.constant dense<[1, 2]> : tensor<3xi32>", "does not fit tensor<3xi32>"),
    "range": ("%0 = arith.constant dense<[300, 2]> : tensor<2xi8>", "out of range"),
    "bits": ("%0 = arith.constant dense<0x7F800000> : tensor<2xf16>", "bits do not fit f16"),
    "digits": ('%0 = arith.constant dense<"0x010203"> : tensor<2xi8>', "3 elements do not fit"),
}


@pytest.mark.parametrize("name", BAD)
def test_bad_text_is_refused_at_once(name):
    text, message = BAD[name]
    start = time.process_time()
    with pytest.raises(IRError, match=message):
        parsed(text)
    assert time.process_time() - start < 2
