import ast
import subprocess
import sys

import pytest

from oracle import ROOT

ROWS = [
    "support",
    "targets",
    "runtime",
    "dialects",
    "analysis",
    "operators",
    "frontends",
    "interpreter",
    "transforms",
    "lowering",
    "passes",
    "backends",
    "api",
    "apps",
    "tools",
]


def imported_rows(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for top, *rest in ((prefix + alias.name).split(".") for alias in node.names):
                if top == "glow":
                    yield rest[0] if rest and rest[0] in ROWS else "api"


@pytest.mark.parametrize("folder", ROWS)
def test_a_package_imports_only_from_rows_above_it(folder):
    files = list((ROOT / folder).rglob("*.py"))
    assert files
    for path in files:
        assert set(imported_rows(path)) <= set(ROWS[: ROWS.index(folder) + 1]), path


def loaded_after(code):
    script = f"import sys; {code}; print(*{{name.partition('.')[0] for name in sys.modules}})"
    return set(
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    )


def test_the_runtime_loads_neither_xdsl_nor_onnx():
    assert not loaded_after("import glow; glow.load") & {"xdsl", "onnx"}


def test_parsing_the_onnx_dialect_does_not_load_onnx():
    source = ROOT / "test/lit/passes/onnx/fold_batch_norm.mlir"
    code = f"import glow.sources as s, glow.dialects.context as c; s.read_source(c.new_context(), {str(source)!r})"
    assert loaded_after(code) & {"xdsl", "onnx"} == {"xdsl"}
