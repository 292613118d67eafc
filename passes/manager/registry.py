"""Finds passes by name. A pass's module is imported only when it is asked for."""

from collections.abc import Callable, Mapping
from functools import cache, partial
from importlib import import_module

from xdsl.passes import ModulePass

Registry = Mapping[str, Callable[[], type[ModulePass]]]

_REWRITES = (
    "common",
    "onnx",
    "quantization",
    "partitioning",
    "decoding",
    "forest",
    "linalg",
    "memref",
    "vector",
    "gpu",
    "sanitizer",
)
UPSTREAM = ("general", "structured", "buffers", "loops", "affine")
"""The folders of the passes that have the names of upstream's, and that no pipeline of Glow's runs."""
_CONVERSIONS = (
    "onnx_to_linalg",
    "forest_to_loops",
    "bufferization",
    "linalg_to_loops",
    "vector_to_amx",
    "amx_to_vector",
    "vector_tiles",
    "to_llvm",
)
FOLDERS: Mapping[str, tuple[str, ...]] = {
    folder: import_module(f"glow.{folder}").PASSES
    for folder in (
        *(f"passes.{name}" for name in _REWRITES),
        "backends.cpu.schedules",
        "backends.gpu.schedules",
        *(f"lowering.{name}" for name in _CONVERSIONS),
        *(f"passes.{name}" for name in UPSTREAM),
    )
}
"""Each folder's `__init__` lists its passes. The pass `fold-batch-norm` is in the file fold_batch_norm.py."""


@cache
def pass_in(module: str, name: str) -> type[ModulePass]:
    members = vars(import_module(module)).values()
    return next(m for m in members if isinstance(m, type) and issubclass(m, ModulePass) and vars(m).get("name") == name)


PASSES: Registry = {
    name: partial(pass_in, f"glow.{folder}.{name.replace('-', '_')}", name)
    for folder, names in FOLDERS.items()
    for name in names
}
