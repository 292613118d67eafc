import re
import subprocess
import sys

import numpy as np
import onnx

from oracle import ROOT, reference

FOLDER = ROOT / "examples" / "digits"


def test_the_demo_shows_each_stage_and_the_accuracy_that_onnx_runtime_gets():
    output = subprocess.run([sys.executable, FOLDER / "demo.py"], capture_output=True, text=True, check=True).stdout
    test_set = np.load(FOLDER / "test_set.npz")
    (scores,) = reference(onnx.load(FOLDER / "digits.onnx"), {"images": test_set["images"]})
    correct = (scores.argmax(axis=1) == test_set["labels"]).sum()
    assert correct > 0.97 * len(scores)
    assert f"({correct} of {len(scores)} images" in output
    assert len(re.findall(r"^glow-.*\n    \S", output, re.MULTILINE)) == 5
