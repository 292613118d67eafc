"""Connects TFLite's operators with their definitions."""

from __future__ import annotations

import inspect
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

from glow.frontends.tflite.importing import operators
from glow.support.errors import ModelError

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Definition:
    function: Callable[..., Any]
    takes_codes: bool
    activates: bool

    @property
    def keywords(self) -> list[str]:
        parameters = inspect.signature(self.function).parameters.values()
        return [parameter.name for parameter in parameters if parameter.kind == parameter.KEYWORD_ONLY]

    def __call__(self, inputs: Sequence[Any], options: Mapping[str, Any]) -> list[Any]:
        parameters = inspect.signature(self.function).parameters.values()
        named = [parameter for parameter in parameters if parameter.kind == parameter.POSITIONAL_OR_KEYWORD]
        rest = [parameter for parameter in parameters if parameter.kind == parameter.VAR_POSITIONAL]
        if len(inputs) > len(named) and not rest:
            raise ModelError(f"has {len(inputs)} inputs, and takes at most {len(named)}")
        given = [*inputs, *[None] * (len(named) - len(inputs))]
        for parameter, value in zip(named + rest * len(given), given):
            if not isinstance(value, parameter.annotation):
                problem = "lacks" if value is None else "has the wrong kind of tensor as"
                raise ModelError(f"{problem} its input '{parameter.name}'")
        results = self.function(*given, **{name: options[name] for name in self.keywords if name in options})
        return list(results) if isinstance(results, list | tuple) else [results]


_definitions: dict[str, Definition] = {}


def imports(*names: str, codes: bool = False, activates: bool = False) -> Callable[[Function], Function]:
    """Makes a function the definition of these operators.

    Its positional parameters get the inputs, with None for an omitted one. Its keyword-only parameters get the options
    of those names, and one called `node` the `Node`. It computes on real numbers: its results then get the fused
    activation, and are quantized if the operator's outputs are. With `codes`, it gets and gives the stored integers.
    With `activates`, it sees to the activation itself.
    """

    def register(function: Function) -> Function:
        _definitions.update(dict.fromkeys(names, Definition(function, codes, activates)))
        return function

    return register


@cache
def definitions() -> dict[str, Definition]:
    for family in pkgutil.iter_modules(operators.__path__):
        import_module(f"{operators.__name__}.{family.name}")
    return _definitions
