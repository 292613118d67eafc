"""Finds passes by name. A pass's module is imported only when it is asked for."""

from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module

from xdsl.passes import ModulePass

Registry = Mapping[str, Callable[[], type[ModulePass]]]

FOLDERS = {
    "common": ("canonicalize", "check-sizes", "cse", "dce", "declare-interface"),
    "onnx": (
        "fold-batch-norm",
        "fold-constants",
        "fold-scales",
        "infer-shapes",
        "merge-matmuls",
        "recognize-layers",
        "simplify-onnx",
    ),
    "linalg": (
        "choose-schedules",
        "convert-to-channels-last",
        "convert-to-winograd",
        "fold-reshapes",
        "fuse-elementwise",
        "fuse-epilogues",
        "fuse-tiles",
        "merge-kernels",
        "normalize-linalg",
        "order-kernels",
        "outline-kernels",
        "pack-weights",
    ),
    "memref": ("update-in-place",),
    "vector": ("expand-math", "parallelize-loops", "plan-memory"),
    "conversion": (
        "apply-schedules",
        "bufferize",
        "convert-elementwise-to-linalg",
        "convert-linalg-to-loops",
        "convert-onnx-to-linalg",
        "convert-to-llvm",
    ),
}
"""The pass `fold-batch-norm` is in the file fold_batch_norm.py of its folder."""


def pass_in(module: str, name: str) -> type[ModulePass]:
    members = vars(import_module(module)).values()
    return next(m for m in members if isinstance(m, type) and issubclass(m, ModulePass) and vars(m).get("name") == name)


PASSES: Registry = {
    name: partial(pass_in, f"glow.passes.{folder}.{name.replace('-', '_')}", name)
    for folder, names in FOLDERS.items()
    for name in names
}
