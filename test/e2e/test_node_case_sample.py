"""A fixed sample of ONNX's node cases. `make conformance` runs them all."""

import zlib

import pytest

from node_cases import all_cases, parameters, run_case

ONE_IN = 22
"""The sample goes by a hash of the name, so a new release of onnx leaves the old cases in it."""


@pytest.mark.parametrize("name", parameters(name for name in all_cases() if zlib.crc32(name.encode()) % ONE_IN == 0))
@pytest.mark.sweep
def test_case(name):
    run_case(name)
