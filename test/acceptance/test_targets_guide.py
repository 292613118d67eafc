"""Runs each example of docs/targets.md. A comment says what a command prints."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from oracle import ROOT, optional_tool

SET_UP, *SECTIONS = (ROOT / "docs" / "targets.md").read_text().split("\n### ")


def commands(text):
    return "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL))


@pytest.mark.parametrize("section", SECTIONS, ids=lambda section: section.partition("\n")[0])
def test_example(section, tmp_path):
    script = commands(section)
    for tool in re.findall(r"^(cc|clang|node|qemu-\S+|\S+-gcc) ", script, re.MULTILINE):
        optional_tool(tool)
    environment = os.environ | {"GLOW": str(ROOT), "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    words = ["bash", "-euc", commands(SET_UP) + script]
    done = subprocess.run(words, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)
    assert script and done.returncode == 0, done.stderr
    expected = re.findall(r"# prints (.*)", script)
    assert all(done.stdout.count(text) == expected.count(text) for text in expected), done.stdout
