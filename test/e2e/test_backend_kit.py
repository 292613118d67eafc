"""The test kit, on the reference backend and on faulty ones. test/acceptance runs all of it on the interpreter."""

from dataclasses import dataclass

import pytest
from mock_backends import MockProgram, Npu, OnDevice

from glow.testing import BackendTests
from node_cases import all_cases
from oracle import ROOT


class TestInterpreter(BackendTests):
    target = "interpreter"
    random_graphs, one_case_in, cases_folder = 4, 200, ROOT / "build"


@dataclass(frozen=True)
class Faulty(Npu):
    name = "faulty"
    operators = ("Relu", "Add")

    def load(self, bundle, threads):
        return FaultyProgram(self, super().load(bundle, threads).program)


class FaultyProgram(MockProgram):
    def run(self, inputs):
        return [OnDevice(x.device, (x.array + 1).astype(x.array.dtype)) for x in super().run(inputs)]


class Kit(BackendTests):
    target = Faulty(("Relu",))


def test_the_kit_notices_wrong_results():
    with pytest.raises(AssertionError, match="Mismatched elements"):
        Kit().test_operator(all_cases()["test_relu"])
    with pytest.raises(AssertionError, match="on faulty"):
        Kit().test_random_graph(0)


def test_the_kit_skips_what_is_declined():
    with pytest.raises(pytest.skip.Exception, match="Add is not among its ops"):
        Kit().test_operator(all_cases()["test_add"])
