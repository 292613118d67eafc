"""The exported benchmark models, and ONNX Runtime as their oracle and peer."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from glow.support.arrays import Array

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime as onnxruntime

FOLDER = Path(__file__).parent.parent / "build" / "zoo"
FLOAT_MODELS = ("mlp", "resnet50", "mobilenet_v2", "minilm", "vit_base", "distilgpt2")
TOLERANCE = 1e-4
"""The largest error allowed, as a share of the output's largest magnitude."""


@dataclass(frozen=True)
class Model:
    name: str

    @property
    def path(self) -> Path:
        return FOLDER / self.name / "model.onnx"

    @property
    def inputs_path(self) -> Path:
        return FOLDER / self.name / "inputs.npz"

    def inputs(self) -> dict[str, Array]:
        return dict(np.load(self.inputs_path))

    def shapes(self) -> dict[str, tuple[int, ...]]:
        return {name: array.shape for name, array in self.inputs().items()}

    def session(self, threads: int = 2) -> Any:
        """ONNX Runtime with its defaults, so with all its graph optimisations."""
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        return onnxruntime.InferenceSession(self.path, options, providers=["CPUExecutionProvider"])


def relative_error(actual: Sequence[Array], expected: Sequence[Array]) -> float:
    """Infinite if the shapes differ or there is a NaN."""
    if [array.shape for array in actual] != [array.shape for array in expected]:
        return float("inf")
    errors = [np.abs(a - b).max() / np.abs(b).max() for a, b in zip(actual, expected)]
    return float(np.nan_to_num(np.max(errors), nan=np.inf, posinf=np.inf))
