"""A test for glow-reduce: exits with 3 if a Glow that subtracts where it should add gets a model wrong."""

import os
import sys

import numpy as np

import glow
from glow.operators.registry import definitions, lowers
from glow.runtime.feeds import random_inputs

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

WRONG = 3

if __name__ == "__main__":
    # The stock definitions come first, so that this one replaces theirs.
    definitions()

    @lowers("Add")
    def add(a, b):
        return a - b

    executable = glow.compile(sys.argv[1], cache=False)
    inputs = random_inputs(executable.inputs)
    pairs = zip(executable.run(inputs), onnxruntime.InferenceSession(sys.argv[1]).run(None, inputs))
    sys.exit(WRONG if any(np.abs(got - wanted).max() > 1e-3 * np.abs(wanted).max() for got, wanted in pairs) else 0)
