import re

import numpy as np
from opt_runner import glow_opt
from tutorials import blocks_of, save_listing

from glow.dialects.transform.ops import SYNTAX
from oracle import ROOT, assert_close, build, normal

BLOCKS = blocks_of("scheduling-guide.md")


def save_listings(folder):
    for language, text in BLOCKS:
        if language == "mlir":
            save_listing(text, folder)


def test_each_command_prints_what_the_guide_shows(tmp_path, monkeypatch):
    """They run in this process, which is quicker than `tutorials.follow`."""
    save_listings(tmp_path)
    monkeypatch.chdir(tmp_path)
    for command, *shown in (text.splitlines() for language, text in BLOCKS if language == "console"):
        run = glow_opt(*command.split()[2:], status=int("error:" in shown[0]))
        lines = [".*".join(map(re.escape, line.split("..."))) for line in shown]
        assert re.search("\n".join(lines), run.stdout + run.stderr), f"{command}\n{run.stdout}{run.stderr}"


def test_each_step_computes_the_convolution(tmp_path):
    save_listings(tmp_path)
    image, filters = normal(26, 26, 64), normal(3, 3, 64, 64)
    windows = np.lib.stride_tricks.sliding_window_view(image, (3, 3), (0, 1))
    expected = np.einsum("yxcij,ijcf->yxf", windows, filters, optimize=True)
    scripts = sorted(tmp_path.glob("[0-9]-*.mlir"))
    assert len(scripts) == 6
    for script in scripts:
        executable = build(tmp_path / "conv.mlir", schedules=script)
        inputs = {info.name: x for info, x in zip(executable.inputs, (image, filters))}
        assert_close(executable.run(inputs), [expected])


def test_the_manuals_list_every_transform_op():
    text = "".join((ROOT / "docs" / page).read_text() for page in ("schedules.md", "gpu-compiler.md"))
    assert [name for name in SYNTAX if not re.search(rf"[`.]{re.escape(name.removeprefix('glow.'))}`", text)] == []
