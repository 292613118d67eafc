"""ONNX's own node test cases, and how one is run."""

import functools
import os
import pickle
import warnings

import ml_dtypes
import numpy as np
import onnx
import pytest

from glow import GlowError
from oracle import ROOT, build

EXPECTED_FAILURES = ROOT / "test" / "conformance" / "expected_failures"


@functools.cache
def all_cases():
    """By name. Making them takes several seconds, so they are kept under build/."""
    path = ROOT / "build" / f"node_cases_{onnx.__version__}_{ml_dtypes.__version__}.pickle"
    if not path.exists():
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            from onnx.backend.test.case.node import collect_testcases

            cases = {case.name: case for case in collect_testcases(None)}
        path.parent.mkdir(exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}")
        partial.write_bytes(pickle.dumps(cases))
        partial.replace(path)
    return pickle.loads(path.read_bytes())


@functools.cache
def expected_failures():
    """Each line of each file is a case's name, then the reason."""
    lines = (line for path in sorted(EXPECTED_FAILURES.glob("*.txt")) for line in path.read_text().splitlines())
    return dict(line.split(maxsplit=1) for line in lines if line.strip() and not line.startswith("#"))


def parameters(names):
    """An expected failure must be a clear error or a mismatch, and one that passes fails the run."""

    def marks(name):
        reason = expected_failures().get(name)
        return [pytest.mark.xfail(reason=reason, strict=True, raises=(GlowError, Mismatch))] if reason else []

    return [pytest.param(name, marks=marks(name)) for name in sorted(names)]


class Mismatch(Exception):
    pass


def _plain(value):
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, onnx.TensorProto):
        return onnx.numpy_helper.to_array(value)
    return None if value is None else np.asarray(value)


def _compare(actual, expected, case):
    if expected is None or isinstance(expected, list):
        if type(actual) is not type(expected) or len(actual or ()) != len(expected or ()):
            raise Mismatch(f"got {actual!r}, expected {expected!r}")
        for got, wanted in zip(actual or (), expected or ()):
            _compare(got, wanted, case)
        return
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        raise Mismatch(f"got {actual.dtype} {actual.shape}, expected {expected.dtype} {expected.shape}")
    # ONNX's own runner allows bfloat16 two units in the last place.
    rtol = max(case.rtol, 2**-6) if expected.dtype.name == "bfloat16" else case.rtol
    try:
        if expected.dtype.kind in "biu":
            np.testing.assert_allclose(actual, expected, rtol=rtol, atol=case.atol)
        else:
            np.testing.assert_allclose(
                actual.astype(np.float64), expected.astype(np.float64), rtol=rtol, atol=case.atol
            )
    except AssertionError as error:
        raise Mismatch(str(error)) from None


def run_case(name, opt_level=2):
    """The model is compiled before any input is seen."""
    case = all_cases()[name]
    executable = build(case.model, threads=1, opt_level=opt_level)
    for inputs, expected in case.data_sets:
        feeds = {info.name: _plain(value) for info, value in zip(case.model.graph.input, inputs)}
        _compare(executable.run(feeds), _plain(list(expected)), case)
