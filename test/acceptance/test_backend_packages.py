"""The example accelerator and the tutorial's backend, installed beside Glow in a clean environment."""

import shutil
import subprocess
import sys

import pytest
from tutorials import blocks_of, save_listing

from oracle import ROOT


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    """Runs a command in an environment that has Glow, from its committed sources."""
    home = tmp_path_factory.mktemp("home")
    programs = home / "venv" / "bin"
    subprocess.run([sys.executable, "-m", "venv", programs.parent], check=True)
    subprocess.run([programs / "pip", "install", "--quiet", f"git+{ROOT.as_uri()}"], check=True)

    def run(line, folder):
        subprocess.run(f". {programs}/activate && unset PYTHONPATH && {line}", shell=True, cwd=folder, check=True)

    return run


def test_the_tutorial_s_backend(shell, tmp_path):
    for language, text in blocks_of("backend-tutorial.md"):
        if language == "sh":
            shell(" && ".join(text.splitlines()), tmp_path)
        elif language != "console":
            save_listing(text, tmp_path)
    assert (tmp_path / "bundle" / "piece2").is_dir()


def test_the_accelerator(shell, tmp_path):
    example = shutil.copytree(
        ROOT / "examples/accelerator", tmp_path / "example", ignore=shutil.ignore_patterns("build")
    )
    shell("pip install --quiet '.[test]'", example)
    shutil.rmtree(example / "glow_systolic")
    shell("lit --verbose test/lit && pytest --quiet test", example)
    shell(f"python {ROOT / 'benchmarks/accelerator.py'} --check", tmp_path)
