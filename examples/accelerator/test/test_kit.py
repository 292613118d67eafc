"""Glow's operator tests and random graphs, on the chip."""

from glow.testing import BackendTests


class TestSystolic(BackendTests):
    target = "systolic"


class TestSmallScratchpad(BackendTests):
    """Most layers of the random graphs take several tiles here."""

    target = "systolic{scratchpad=8192 overlap=false}"
