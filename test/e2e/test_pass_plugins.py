import re

import numpy as np
import pytest
from opt_runner import PLUGIN, PLUGIN_FILE, SCALARS, TENSORS, glow_opt, saved

import glow
import oracle
from glow.passes.common.cse import CommonSubexpressionElimination

X, Y = oracle.normal(4, 8), oracle.normal(4, 8, seed=1)
INPUTS = {"arg0": X, "arg1": Y}
DIFFERENCE = np.maximum(X, 0) - Y


def test_compile_takes_a_pass_and_does_not_cache_its_result(tmp_path):
    source = saved(tmp_path, TENSORS)
    for edit in ({"insert_before": {"bufferize": "add-to-sub"}}, {"insert_after": {"bufferize": "add-to-sub"}}):
        np.testing.assert_array_equal(glow.compile(source, plugins=[PLUGIN_FILE], **edit).run(INPUTS)[0], DIFFERENCE)
    plain = glow.compile(source, insert_after={"bufferize": CommonSubexpressionElimination()}, skip_passes=["dce"])
    np.testing.assert_array_equal(plain.run(INPUTS)[0], np.maximum(X, 0) + Y)


def test_a_skipped_pass_does_not_run(tmp_path):
    source = saved(tmp_path, TENSORS)
    kernels = [
        glow_opt(source, "--glow-to-linalg", *skip).stdout.count("linalg.generic")
        for skip in ([], ["--skip-pass=fuse-elementwise"])
    ]
    assert kernels == [1, 2]
    with pytest.raises(glow.GlowError, match="needs memrefs; run bufferize"):
        glow.compile(source, skip_passes="bufferize")


@pytest.mark.parametrize(
    "options",
    [{"insert_after": "cse"}, {"insert_after": {"cse": 3}}, {"plugins": 3}, {"skip_passes": [None]}],
    ids=str,
)
def test_malformed_edits(tmp_path, options):
    with pytest.raises(glow.GlowError, match="must be a"):
        glow.compile(saved(tmp_path, TENSORS), **options)


def test_model_compiler_takes_a_pass(tmp_path):
    source, bundle = saved(tmp_path, TENSORS), tmp_path / "bundle"
    run = oracle.command(
        "model-compiler", "--input", source, "-o", bundle, PLUGIN, "--insert-after=bufferize:add-to-sub"
    )
    assert run.returncode == 0, run.stderr
    np.testing.assert_array_equal(glow.load(bundle).run(INPUTS)[0], DIFFERENCE)
    assert "already compiled" in oracle.command("model-runner", bundle, "--skip-pass=cse").stderr


def test_a_failing_pass_shows_its_own_traceback(tmp_path):
    reproducer = f"--mlir-pass-pipeline-crash-reproducer={tmp_path}/repro.mlir"
    messages = glow_opt(saved(tmp_path, SCALARS), PLUGIN, "--crash", reproducer, status=1).stderr
    frames = re.findall(r'File "(.*)", line \d+, in (\w+)', messages)
    assert frames == [(str(PLUGIN_FILE), "apply"), (str(PLUGIN_FILE), "match_and_rewrite")]
    assert 'raise ValueError("no luck")\n' in messages and "func.func" not in messages


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("\nimport absent_module", r'File ".*mine.py", line 2, in <module>\n +import absent_module\nModuleNotFound'),
        ("def f(:", r'File ".*mine.py", line 1\n(.*\n)*SyntaxError'),
        ("raise SystemExit(0)", "SystemExit: 0"),
        ("from xdsl.passes import *\nclass P(ModulePass): name = 'cse'", "pass 'cse', and there is one already"),
    ],
)
def test_a_plugin_that_does_not_load(tmp_path, code, message):
    messages = glow_opt(f"--load-pass-plugin={saved(tmp_path, code, 'mine.py')}", "--list-passes", status=1).stderr
    assert re.search(message, messages) and "plugins.py" not in messages


def test_an_installed_package_uses_the_entry_point(tmp_path, monkeypatch):
    universe = "from xdsl.universe import Universe\nMINE = Universe(all_passes={'add-to-sub': lambda: AddToSub}, "
    saved(tmp_path, f"{PLUGIN_FILE.read_text()}\n{universe}all_dialects={{'toy': lambda: Toy}})", "mine.py")
    (metadata := tmp_path / "mine-1.dist-info").mkdir()
    saved(metadata, "Name: mine\nVersion: 1\n", "METADATA")
    saved(metadata, "[xdsl.universe]\nmine = mine:MINE\n", "entry_points.txt")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    text = SCALARS.replace("  return", '  "toy.sink"(%2) : (f32) -> ()\n  return')
    run = oracle.command("glow-opt", "-p", "func.func(add-to-sub)", input=text)
    assert run.stdout.count("arith.subf") == 2 and "toy.sink" in run.stdout, run.stderr
