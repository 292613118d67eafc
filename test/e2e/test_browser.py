"""The page of examples/browser, drawn on with the mouse in Chromium."""

import math
import shutil
import time

from cross_targets.browser import opened

from oracle import ROOT, command

CIRCLE = [(140 + 55 * math.sin(step * math.pi / 8), 140 - 90 * math.cos(step * math.pi / 8)) for step in range(17)]
DRAWINGS = {
    "0": [CIRCLE],
    "1": [[(145, 40), (135, 240)]],
    "4": [[(100, 40), (75, 150), (205, 150)], [(175, 45), (170, 245)]],
    # Small, and in a corner.
    "7": [[(20, 20), (80, 20), (45, 110)]],
}


def test_the_page_classifies_drawn_digits(tmp_path):
    site = shutil.copytree(ROOT / "examples" / "browser", tmp_path / "site", ignore=shutil.ignore_patterns("bundle"))
    model = ROOT / "examples" / "mnist" / "mnist.onnx"
    done = command("model-compiler", "--input", model, "--output", site / "bundle", "--target", "wasm32")
    assert done.returncode == 0, done.stderr
    with opened(site, tmp_path / "profile") as page:
        while not page.evaluate("document.body?.dataset.ready"):
            time.sleep(0.1)
        for digit, strokes in DRAWINGS.items():
            for stroke in strokes:
                page.drag("pad", stroke)
            assert page.evaluate("answer.value") == digit
            page.drag("clear", [(5, 5)])
            assert page.evaluate("answer.value") == ""
