"""ONNX's protobuf messages and its shape inference, loaded without the rest of the `onnx` package.

Importing that takes half a second, nearly all for ml_dtypes, which few models need. These are the very classes that it
gives, whether it is imported earlier or later.
"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import TYPE_CHECKING


def _loaded_alone(name: str) -> ModuleType:
    """A module of the package. It stays out of `sys.modules`, so that the package can still be imported as usual."""
    package = None if "onnx" in sys.modules else find_spec("onnx")
    spec = PathFinder.find_spec(name, package.submodule_search_locations) if package else None
    if spec is None or spec.loader is None:
        return import_module(name)
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@dataclass(frozen=True)
class _Preloaded(Loader):
    """Hands a native module to whoever imports it, since such a module can be initialised only once."""

    module: ModuleType

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        return ModuleSpec(name, self, origin=self.module.__file__) if name == self.module.__name__ else None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return self.module

    def exec_module(self, module: ModuleType) -> None:
        sys.meta_path.remove(self)


@cache
def _native() -> ModuleType:
    module = _loaded_alone("onnx.onnx_cpp2py_export")
    if module.__name__ not in sys.modules:
        sys.meta_path.insert(0, _Preloaded(module))
    return module


if TYPE_CHECKING:
    from onnx import onnx_ml_pb2 as protos
else:
    # Protobuf makes one class for each kind of message, however often this module is run.
    protos = _loaded_alone("onnx.onnx_ml_pb2")

__all__ = ["inferred", "protos"]


def inferred(model: protos.ModelProto) -> protos.ModelProto:
    """With the types that ONNX's shape inference finds, or as it is if that fails."""
    native = _native()
    try:
        data = native.shape_inference.infer_shapes(model.SerializeToString(), False, False, False)
    except (native.shape_inference.InferenceError, native.checker.ValidationError, ValueError, RuntimeError):
        return model
    result: protos.ModelProto = protos.ModelProto.FromString(data)
    return result
