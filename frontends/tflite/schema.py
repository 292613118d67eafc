"""TFLite's schema, from the table that scripts/generate_tflite_schema.py writes."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from glow.support.arrays import DType
from glow.support.dtypes import dtype_named

SCHEMA_VERSION = 3

OPAQUE_TYPES = ("STRING", "COMPLEX64", "COMPLEX128", "RESOURCE", "VARIANT")
"""The element types that Glow has no arrays of."""


@dataclass(frozen=True)
class Field:
    slot: int
    type: str
    """numpy's name for a scalar, `string`, the name of an enum, a union or a table, or `[item]` for a vector."""
    default: Any


@dataclass(frozen=True)
class Schema:
    enums: Mapping[str, Sequence[str]]
    """The members, by number. An enum is stored in one byte."""
    unions: Mapping[str, Sequence[str]]
    """The tables, by number. That number is in the slot before the union's own."""
    tables: Mapping[str, Mapping[str, Field]]
    """Those without fields are left out."""
    options: Mapping[str, str]
    """For each builtin operator that has options, their table."""


@cache
def schema() -> Schema:
    stored = json.loads(files(__package__).joinpath("schema.json").read_bytes())
    tables = {table: {name: Field(*x) for name, x in fields.items()} for table, fields in stored["tables"].items()}
    return Schema(stored["enums"], stored["unions"], tables, stored["options"])


def dtype_of_type(type: str) -> DType:
    """For a member of TensorType that is not opaque."""
    return dtype_named(type.lower())


def type_of_dtype(dtype: DType) -> str:
    """The name that TensorType has for it, if it has one."""
    return dtype.name.upper()
