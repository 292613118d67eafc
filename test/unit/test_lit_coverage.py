import pytest

from glow.passes.manager.registry import PASSES
from oracle import ROOT


@pytest.mark.parametrize("name", PASSES)
def test_every_pass_has_a_lit_test_of_its_name(name):
    (path,) = (ROOT / "test/lit").glob(f"*/*/{name.replace('-', '_')}.mlir")
    runs = [line for line in path.read_text().splitlines() if "RUN:" in line]
    assert any(name in line and "filecheck" in line for line in runs)
