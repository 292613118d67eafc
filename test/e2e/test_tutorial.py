"""Follows docs/tutorial.md: saves each listing, runs each command, and looks for the output that the page shows."""

import os
import re
import subprocess
import sys
from pathlib import Path

import oracle


def test_every_command_of_the_tutorial(tmp_path):
    blocks = re.findall(r"^```(\w+)\n(.*?)^```$", (oracle.ROOT / "docs/tutorial.md").read_text(), re.M | re.S)
    environment = os.environ | {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}
    fastest = []
    for language, text in blocks:
        if language != "console":
            (tmp_path / re.match(r"(?:#|//) (\S+)\n", text)[1]).write_text(text)
            continue
        for session in re.split(r"^\$ ", text.replace("\\\n", ""), flags=re.M)[1:]:
            command, *shown = session.splitlines()
            run = subprocess.run(command, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True)
            output = run.stdout + run.stderr
            assert run.returncode == any("error:" in line for line in shown), output
            lines = [".*".join(map(re.escape, line.split("..."))) for line in shown]
            assert re.search("\n".join(lines), output), f"{command}\n{output}"
            fastest += map(float, re.findall(r"fastest (\S+) ms", output))
    without, with_pass = fastest
    assert with_pass * 2 < without
    assert "reassociate" in (tmp_path / "report.html").read_text()
