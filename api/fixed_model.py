"""Keeps a model as it was given, for an executable that compiles it again later."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from glow.support.errors import ModelError
from glow.support.files import Stamp, read_bytes, stamp_of
from glow.support.sidecars import recording_reads
from glow.support.unpinned import UnpinnedShapesError
from glow.targets.bundle import Bundle

TEXT_SUFFIXES = (".mlir", ".onnxtxt")
"""Bytes stand only for a binary model."""


@dataclass(frozen=True)
class FixedModel:
    """A model that is one binary file is held in memory. Any other is refused once its files have changed."""

    source: object
    stamps: Mapping[Path, Stamp]
    compile: Callable[..., Bundle]

    @staticmethod
    def of(model: Any, compile: Callable[..., Bundle]) -> FixedModel:
        """`compile` is `compile_bundle` with its options, for a target that refuses the model until it has shapes."""
        if isinstance(model, bytes | bytearray | memoryview):
            return FixedModel(bytes(model), {}, compile)
        if not isinstance(model, str | os.PathLike):
            return FixedModel(copy.deepcopy(model), {}, compile)
        path = Path(model).absolute()
        stamps = {path: stamp_of(path)}
        with recording_reads() as sidecars, suppress(UnpinnedShapesError):
            compile(path, cache=False)
        if not sidecars and path.suffix.lower() not in TEXT_SUFFIXES:
            return FixedModel(read_bytes(path, ModelError), {}, compile)
        return FixedModel(path, stamps | {read.path: read.stamp for read in sidecars.values()}, compile)

    def __call__(self, shapes: Mapping[str, tuple[int, ...]]) -> Bundle:
        for path, stamp in self.stamps.items():
            if not path.exists() or stamp_of(path) != stamp:
                raise ModelError(f"cannot compile for new shapes, since {path} has changed; call glow.compile again")
        return self.compile(self.source, shapes)
