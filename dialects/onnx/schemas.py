"""Reads the table of operator schemas that scripts/generate_onnx_schemas.py writes."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal


@dataclass(frozen=True)
class Parameter:
    name: str
    type: str
    """A type variable of the schema, or a type such as `tensor(int64)`."""
    kind: Literal["single", "optional", "variadic", "mixed"]
    """A mixed parameter is variadic, with values of different types."""

    @property
    def is_variadic(self) -> bool:
        return self.kind in ("variadic", "mixed")


@dataclass(frozen=True)
class AttributeSchema:
    kind: str
    required: bool
    default: Any


@dataclass(frozen=True)
class Schema:
    inputs: tuple[Parameter, ...]
    outputs: tuple[Parameter, ...]
    attributes: Mapping[str, AttributeSchema]
    types: Mapping[str, str]
    """What each type variable allows, with `tensor(float)` shortened to `(float)`."""

    @cached_property
    def subgraphs(self) -> list[str]:
        """The attributes that are regions, in the order of the regions: `then` comes before `else`."""
        return sorted((name for name, attribute in self.attributes.items() if attribute.kind == "graph"), reverse=True)

    def allowed_types(self, parameter: Parameter) -> list[str]:
        return self.types.get(parameter.type, parameter.type.replace("tensor", "")).split()


@cache
def _table() -> Any:
    return json.loads(Path(__file__).with_name("schemas.json").read_bytes())


def pinned_opset() -> int:
    """The opset whose form every op of the dialect has."""
    return int(_table()["opset"])


@cache
def schema_of(operator: str) -> Schema | None:
    entry = _table()["operators"].get(operator)
    if entry is None:
        return None
    return Schema(
        tuple(Parameter(*parameter) for parameter in entry["inputs"]),
        tuple(Parameter(*parameter) for parameter in entry["outputs"]),
        {name: AttributeSchema(*attribute) for name, attribute in entry["attributes"].items()},
        entry["types"],
    )


def operators() -> list[str]:
    return list(_table()["operators"])
