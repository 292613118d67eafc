"""ONNX's own node test cases, and how one is run."""

import functools

import pytest

from glow import GlowError
from glow.testing.node_cases import Mismatch, check_case, node_cases
from oracle import ROOT, build

EXPECTED_FAILURES = ROOT / "test" / "conformance" / "expected_failures"


def all_cases():
    return node_cases(ROOT / "build")


@functools.cache
def expected_failures():
    """Each line of each file is a case's name, then the reason."""
    lines = (line for path in sorted(EXPECTED_FAILURES.glob("*.txt")) for line in path.read_text().splitlines())
    return dict(line.split(maxsplit=1) for line in lines if line.strip() and not line.startswith("#"))


def parameters(names):
    """An expected failure must be a clear error or a mismatch, and one that passes fails the run, unless by luck."""

    def marks(name):
        reason = expected_failures().get(name)
        if reason is None:
            return []
        return [pytest.mark.xfail(reason=reason, strict="by luck" not in reason, raises=(GlowError, Mismatch))]

    return [pytest.param(name, marks=marks(name)) for name in sorted(names)]


def run_case(name, opt_level=2):
    """The model is compiled before any input is seen."""
    case = all_cases()[name]
    check_case(case, build(case.model, threads=1, opt_level=opt_level))
