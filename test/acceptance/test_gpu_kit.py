"""The whole test kit, on the two GPU backends that need no GPU."""

import pytest
from gpus import EMULATOR, WEBGPU, require_target

from glow.testing import BackendTests
from oracle import ROOT


class _GpuTests(BackendTests):
    random_graphs, cases_folder = 200, ROOT / "build"

    @pytest.fixture(autouse=True)
    def _adapter(self):
        require_target(self.target)


class TestEmulator(_GpuTests):
    target = EMULATOR


class TestWebGpu(_GpuTests):
    target = WEBGPU
