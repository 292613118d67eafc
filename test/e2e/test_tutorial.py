import re

from opt_runner import glow_opt, saved
from tutorials import follow

from node_cases import all_cases
from oracle import ROOT, model


def test_every_command_of_the_tutorial(tmp_path):
    without, with_pass = map(float, re.findall(r"fastest (\S+) ms", "".join(follow("tutorial.md", tmp_path))))
    assert with_pass * 2 < without
    assert "reassociate" in (tmp_path / "report.html").read_text()


def test_the_pass_of_the_released_tutorial_still_works(tmp_path):
    text = "(float[8, 8] a, float[8, 8] b, float[8, 1] c) => (float[8, 1] y) { ab = MatMul(a, b)  y = MatMul(ab, c) }"
    source = saved(tmp_path, model(text).SerializeToString(), "chain.onnx")
    plugin = f"--load-pass-plugin={ROOT / 'test/e2e/data/released_tutorial_pass.py'}"
    printed = glow_opt(source, plugin, "--infer-shapes", "--reassociate").stdout
    assert re.findall(r"MatMul.* -> (.*)", printed) == ["tensor<8x1xf32>"] * 2


def test_the_tutorial_for_backends(tmp_path):
    # The test kit would otherwise spend seconds on making the operator cases again.
    all_cases()
    (cache := tmp_path / ".pytest_cache/d/glow").mkdir(parents=True)
    for cases in (ROOT / "build").glob("node_cases_*.pickle"):
        (cache / cases.name).symlink_to(cases)
    passed = re.search(r"(\d+) passed", follow("backend-tutorial.md", tmp_path)[-1])
    assert int(passed[1]) > 10
    assert len((tmp_path / "toy.py").read_text().splitlines()) < 100
