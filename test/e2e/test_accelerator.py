"""The example accelerator's own quick tests. test/acceptance installs it and runs them all."""

import ast
import os
import re
import tomllib

import pytest

from oracle import ROOT, command

EXAMPLE = ROOT / "examples" / "accelerator"


@pytest.fixture
def environment(tmp_path):
    """One in which the example is found as if it were installed."""
    entries = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]["entry-points"]["glow.backends"]
    (metadata := tmp_path / "glow_systolic-0.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: glow-systolic\nVersion: 0\n")
    (metadata / "entry_points.txt").write_text("\n".join(["[glow.backends]", *map("=".join, entries.items())]))
    return os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(EXAMPLE)])}


@pytest.mark.parametrize("words", ["lit --verbose test/lit", "pytest test/test_simulator.py test/test_networks.py"])
def test_its_own_tests_pass(environment, words):
    program, *arguments = words.split()
    run = command(program, *arguments, cwd=EXAMPLE, env=environment)
    assert run.returncode == 0 and re.search("[Pp]assed", run.stdout), run.stdout + run.stderr


def test_it_uses_only_what_is_documented():
    documented = set(re.findall(r"`(\w+)[`(]", (ROOT / "docs/backends.md").read_text()))
    for path in (EXAMPLE / "glow_systolic").glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                assert all(alias.name.partition(".")[0] != "glow" for alias in node.names), path
            elif isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "glow":
                assert node.module == "glow.backend" and {alias.name for alias in node.names} <= documented, path
