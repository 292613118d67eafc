"""Connects ONNX's operators with the way that they are written in TFLite's."""

import inspect
import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

from glow.dialects.attributes import from_attribute
from glow.dialects.onnx.ops import CustomOp, OnnxOp
from glow.dialects.weights import Elements, array_of
from glow.frontends.tflite.exporting import operators
from glow.support.errors import UnsupportedError

Function = TypeVar("Function", bound=Callable[..., Any])

NAMING_ATTRIBUTES = ("function_name", "domain_name", "onnx_node_name")


@dataclass(frozen=True)
class Definition:
    function: Callable[..., Any]
    ignored: tuple[str, ...]

    def __call__(self, op: OnnxOp, inputs: Sequence[Any], extras: dict[str, Any]) -> list[Any]:
        parameters = inspect.signature(self.function).parameters.values()
        keywords = [parameter.name for parameter in parameters if parameter.kind == parameter.KEYWORD_ONLY]
        defaults = {name: attribute.default for name, attribute in op.schema.attributes.items()}
        given = {name: from_attribute(x) for name, x in op.attributes.items() if "." not in name}
        for name, value in given.items():
            if name not in (*keywords, *self.ignored, *NAMING_ATTRIBUTES) and value != defaults.get(name):
                raise UnsupportedError(f"is not supported with {name} = {value}")
        bodies = {name: region.block for name, region in zip(op.schema.subgraphs, op.regions)}
        values = {name: x for name, x in (defaults | given | bodies | extras).items() if name in keywords}
        named = sum(parameter.kind == parameter.POSITIONAL_OR_KEYWORD for parameter in parameters)
        inputs = [*inputs, *[None] * (named - len(inputs))]
        while len(inputs) > named and inputs[-1] is None:
            inputs.pop()
        if isinstance(op, CustomOp) and len(inputs) > named and len(parameters) == named + len(keywords):
            raise UnsupportedError(f"is not supported with more than {named} inputs")
        results = self.function(
            *inputs, **{k: array_of(x) if isinstance(x, Elements) else x for k, x in values.items()}
        )
        return list(results) if isinstance(results, list | tuple) else [results]


_definitions: dict[str, Definition] = {}


def exports(*names: str, ignoring: tuple[str, ...] = ()) -> Callable[[Function], Function]:
    """Makes a function the way to write these operators. It works as `lowers` does, and `node` gets the op itself."""

    def register(function: Function) -> Function:
        _definitions.update(dict.fromkeys(names, Definition(function, ignoring)))
        return function

    return register


@cache
def definitions() -> dict[str, Definition]:
    for family in pkgutil.iter_modules(operators.__path__):
        import_module(f"{operators.__name__}.{family.name}")
    return _definitions
