"""The whole test kit, on the reference backend."""

from glow.testing import BackendTests
from oracle import ROOT


class TestInterpreter(BackendTests):
    target = "interpreter"
    random_graphs, cases_folder = 200, ROOT / "build"
