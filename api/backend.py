"""What a backend is built from. docs/backends.md describes each name.

Those that work on IR are imported on first use, so that loading a saved model need not load xDSL.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from glow.runtime.backends import backend_named, backend_names, register_backend
from glow.support.errors import RunError, UnsupportedError
from glow.targets.backend import Backend, Memory, Program
from glow.targets.bundle import Bundle

if TYPE_CHECKING:
    from glow.dialects.attributes import get, to_attribute
    from glow.dialects.locations import located
    from glow.dialects.module import entry_function, interface_of
    from glow.dialects.onnx.ops import OnnxOp
    from glow.dialects.remarks import remark
    from glow.dialects.weights import constant_array
    from glow.passes.partitioning.nodes import refusal

_HOMES = {
    "OnnxOp": "glow.dialects.onnx.ops",
    "constant_array": "glow.dialects.weights",
    "entry_function": "glow.dialects.module",
    "get": "glow.dialects.attributes",
    "interface_of": "glow.dialects.module",
    "located": "glow.dialects.locations",
    "refusal": "glow.passes.partitioning.nodes",
    "remark": "glow.dialects.remarks",
    "to_attribute": "glow.dialects.attributes",
}
__all__ = [
    "Backend",
    "Bundle",
    "Memory",
    "OnnxOp",
    "Program",
    "RunError",
    "UnsupportedError",
    "backend_named",
    "backend_names",
    "constant_array",
    "entry_function",
    "get",
    "interface_of",
    "located",
    "refusal",
    "register_backend",
    "remark",
    "to_attribute",
]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'glow.backend' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)
