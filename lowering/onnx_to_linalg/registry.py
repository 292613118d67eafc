"""Connects ONNX operators with their definitions."""

import inspect
import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import TypeVar

from glow.dialects.onnx.ops import OnnxOp
from glow.dialects.weights import Elements, array_of
from glow.lowering.onnx_to_linalg import operators
from glow.lowering.onnx_to_linalg.tensor import Tensor
from glow.support.errors import UnsupportedError

Function = TypeVar("Function", bound=Callable[..., Tensor | Sequence[Tensor]])


@dataclass(frozen=True)
class Definition:
    function: Callable[..., Tensor | Sequence[Tensor]]
    keywords: tuple[str, ...]
    ignored: tuple[str, ...]

    def __call__(self, op: OnnxOp, inputs: Sequence[Tensor | None]) -> Sequence[Tensor]:
        for name, schema in op.schema.attributes.items():
            if name not in (*self.keywords, *self.ignored) and op.attribute(name) != schema.default:
                raise UnsupportedError(f"is not supported with {name} = {op.attribute(name)}")
        attributes = {name: op.attribute(name) for name in self.keywords}
        arrays = {name: array_of(value) for name, value in attributes.items() if isinstance(value, Elements)}
        omitted = [None] * (len(op.schema.inputs) - len(inputs))
        results = self.function(*inputs, *omitted, **attributes | arrays)
        return [results] if isinstance(results, Tensor) else results


_definitions: dict[str, Definition] = {}


def lowers(operator: str, ignoring: tuple[str, ...] = ()) -> Callable[[Function], Function]:
    """Makes a function the definition of an operator.

    Its positional parameters get the inputs, with None for an omitted one, and its keyword-only parameters the
    attributes of those names. A node that sets any other attribute is refused, unless that is in `ignoring`.
    """

    def register(function: Function) -> Function:
        parameters = inspect.signature(function).parameters.values()
        keywords = tuple(parameter.name for parameter in parameters if parameter.kind == parameter.KEYWORD_ONLY)
        _definitions[operator] = Definition(function, keywords, ignoring)
        return function

    return register


@cache
def definitions() -> dict[str, Definition]:
    for family in pkgutil.iter_modules(operators.__path__):
        import_module(f"{operators.__name__}.{family.name}")
    return _definitions
