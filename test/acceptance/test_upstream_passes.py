"""The passes with upstream's names keep what upstream's tests compute. docs/interop.md says how to get those."""

import re

import pytest
from test_upstream_dialects import having, require
from upstream import mlir_opt
from upstream_tests import checks, passes
from upstream_tests.corpus import CORPUS, chunks

from glow.backends.registry import all_passes
from glow.dialects.context import new_context
from glow.dialects.text.parser import parse_module
from glow.dialects.verifier import verify
from glow.frontends.onnx.onnx_mlir import normalize
from glow.passes.manager.equivalents import advice_on
from glow.sources import read_ir
from glow.support.errors import GlowError
from oracle import optional_tool

CHANGING_NOTHING = ("strip-debuginfo", "print-op-stats", "view-op-graph", "symbol-dce")
"""Each function comes without locations, and with only the symbols that it needs."""
AGAINST_ONNX = {"test_gemm_add_fusion_rank3", "sequence_at_squeezed"}
"""onnx-mlir accepts a Gemm of rank 3, and a SplitToSequence that drops an axis although it is given sizes."""


@pytest.fixture(scope="module")
def sweep():
    require("upstream")
    optional_tool("mlir-opt-22")
    return passes.Sweep(checks.runnable([chunk for chunk in chunks() if chunk.normal]))


@pytest.mark.parametrize("pipeline", [*passes.ALONE, *passes.CHAINS])
def test_passes_keep_the_results(sweep, pipeline):
    verdicts = sweep.run(pipeline)
    assert not having(verdicts, "crash", "wrong", "stopped", "refused", "misprinted")
    assert verdicts or pipeline in CHANGING_NOTHING


def test_every_other_name_gets_advice():
    names = re.findall(r"(?m)^      --([\w-]+)", mlir_opt("--help").partition("  Passes:")[2].partition("\n  --")[0])
    assert len(names) > 200
    assert [name for name in names if name not in all_passes() and not advice_on(name)] == []


def is_refused(read, text):
    try:
        read(text)
    except GlowError:
        return True
    return False


def read_with_shapes(text):
    read_ir(new_context(), text, "in")


def read_without_shapes(text):
    normalize(module := parse_module(new_context(), text))
    verify(module)


def test_the_tests_of_onnx_mlir_are_told_apart():
    require("onnx-mlir")
    files = sorted((CORPUS / "onnx-mlir").glob("*.mlir"))
    texts = [text for file in files for text in re.split(r"(?m)^// -----.*$", file.read_text())]
    invalid = [text for text in texts if "expected-error" in text]
    assert sum(is_refused(read_with_shapes, text) for text in invalid) >= 90 / 104 * len(invalid) > 0
    refused = [text for text in texts if text not in invalid and is_refused(read_with_shapes, text)]
    for_shapes = [text for text in refused if not is_refused(read_without_shapes, text)]
    assert {re.search(r"func\.func[^@\n]*@(\w+)", text)[1] for text in for_shapes} <= AGAINST_ONNX
