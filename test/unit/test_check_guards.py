import ast
import runpy
import shutil
import subprocess
import sys

from oracle import ROOT

guards_in = runpy.run_path(ROOT / "scripts/guards.py")["guards_in"]

SOURCE = """
def rewrite(op):
    if a or not b:
        raise Declined("stays")
    is_plain = c and all(d and e for x in op)
    if not is_plain:
        return None
    if case:
        first()
    else:
        second()
    size = given or 0
    if f:
        replace(op)

def fits(op) -> bool:
    return g and h
"""


def test_guards_are_found_with_the_values_that_turn_them_off():
    found = {ast.unparse(guard.condition): guard.off for guard in guards_in(ast.parse(SOURCE))}
    assert found == {"a": False, **dict.fromkeys("bcdefgh", True)}


def test_a_guard_is_reported_once_its_case_is_gone(tmp_path):
    source, lit_file = "passes/onnx/fold_batch_norm.py", "test/lit/passes/onnx/fold_batch_norm.mlir"
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    shutil.copytree(ROOT / "test/lit", tmp_path / "test/lit")
    shutil.copytree(ROOT / "passes", tmp_path / "passes")
    # The copy of the pass is the one that Glow imports.
    code = f"""
import runpy, sys, glow.passes.onnx
glow.passes.onnx.__path__ = [{str(tmp_path / "passes/onnx")!r}]
sys.path.insert(0, "scripts")
runpy.run_path("scripts/check_guards.py", run_name="__main__")
"""

    def check():
        return subprocess.run([sys.executable, "-c", code, source], cwd=tmp_path, capture_output=True, text=True)

    assert check().returncode == 0
    cases = (tmp_path / lit_file).read_text().split("\n\n")
    (tmp_path / lit_file).write_text("\n\n".join(case for case in cases if "@half_precision" not in case))
    result = check()
    assert result.returncode == 1
    assert "1 unnoticed" in result.stdout
    assert "is_narrow_float" in result.stdout
