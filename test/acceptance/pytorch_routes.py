"""What the tests of PyTorch's modules share."""

import pytest
import torch
from torch import nn

import glow
from glow.pytorch import functions
from glow.runtime.executable import Executable


@pytest.fixture(autouse=True)
def fresh():
    torch.manual_seed(0)
    torch.compiler.reset()
    with torch.no_grad():
        yield


@pytest.fixture
def calls(monkeypatch):
    """The inputs and the outputs of every run of Glow's code."""
    seen, run = [], Executable.run
    monkeypatch.setattr(Executable, "run", lambda self, feed: seen.append((feed, run(self, feed))) or seen[-1][1])
    return seen


@pytest.fixture
def compilations(monkeypatch):
    seen, compiled = [], functions.CompiledFunction.compiled
    monkeypatch.setattr(functions.CompiledFunction, "compiled", lambda *all: seen.append(1) or compiled(*all))
    return seen


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *arguments):
        return self.function(*arguments)


def same(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=1e-4, atol=1e-4)


ROUTES = {
    "glow.compile": lambda module, x: glow.compile(module, example_inputs=x),
    "torch.compile": lambda module, x: torch.compile(module, backend="glow"),
}
routes = pytest.mark.parametrize("compile", ROUTES.values(), ids=ROUTES)
