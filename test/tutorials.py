"""Follows a tutorial: saves each listing, runs each command, and looks for the output that the page shows."""

import os
import re
import subprocess
import sys
from pathlib import Path

from oracle import ROOT


def blocks_of(page):
    """The language and the text of each."""
    return re.findall(r"^```(\w+)\n(.*?)^```$", (ROOT / "docs" / page).read_text(), re.M | re.S)


def save_listing(text, folder):
    """Its first line is a comment with the file's name."""
    heading = re.match(r"(?:#|//) ([^\s,]+)(, continued)?\n", text)
    path = folder / heading[1]
    # ONNX's text has no such comments.
    text = text[heading.end() :] if heading[2] or path.suffix == ".onnxtxt" else text
    path.write_text(f"{path.read_text()}\n\n{text}" if heading[2] else text)


def follow(page, folder):
    """Gives the output of each command. Blocks of `sh` are left out."""
    environment = os.environ | {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}
    outputs = []
    for language, text in blocks_of(page):
        if language not in ("console", "sh"):
            save_listing(text, folder)
        for session in re.split(r"^\$ ", text.replace("\\\n", ""), flags=re.M)[1:] if language == "console" else ():
            command, *shown = session.splitlines()
            run = subprocess.run(command, shell=True, cwd=folder, env=environment, capture_output=True, text=True)
            outputs.append(run.stdout + run.stderr)
            assert run.returncode == any("error:" in line for line in shown), outputs[-1]
            lines = [".*".join(map(re.escape, line.split("..."))) for line in shown]
            assert re.search("\n".join(lines), outputs[-1]), f"{command}\n{outputs[-1]}"
    return outputs
