"""Glow reads and runs upstream's dialect tests and IREE's end-to-end tests. docs/interop.md says how to get them."""

import pytest
from upstream_tests import checks, iree
from upstream_tests.corpus import CORPUS, chunks

from oracle import optional_tool


def require(folder):
    if not (CORPUS / folder).is_dir():
        pytest.skip(f"{CORPUS / folder} is absent; docs/interop.md says how to get it")


@pytest.fixture(scope="module")
def valid():
    require("upstream")
    optional_tool("mlir-opt-22")
    return [chunk for chunk in chunks() if chunk.normal]


def having(verdicts, *statuses):
    return {name: verdict.reason for name, verdict in verdicts.items() if verdict.status in statuses}


def test_chunks_are_read_and_printed(valid):
    verdicts = checks.read([chunk for chunk in valid if not chunk.has_script])
    assert not having(verdicts, "crash", "misprinted")
    assert len(having(verdicts, "ok", "changed")) >= 0.92 * len(verdicts) > 0


@pytest.mark.parametrize("opt_level", [0, 2])
def test_functions_compute_what_upstream_does(valid, opt_level):
    verdicts = checks.run(checks.runnable(valid), opt_level)
    assert not having(verdicts, "crash", "wrong")
    assert len(having(verdicts, "ok")) >= 0.9 * (len(verdicts) - len(having(verdicts, "undefined"))) > 0


@pytest.mark.parametrize("opt_level", [0, 2])
def test_iree_tests_pass(opt_level):
    require("iree")
    verdicts = iree.run(iree.tests(), opt_level)
    assert verdicts
    assert not having(verdicts, "crash", "wrong", "refused")
