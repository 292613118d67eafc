"""Converting between attributes and plain Python values."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any

import numpy as np
from xdsl.dialects.builtin import (
    ArrayAttr,
    DenseArrayBase,
    DictionaryAttr,
    FloatAttr,
    IndexType,
    IntegerAttr,
    IntegerType,
    StringAttr,
    SymbolRefAttr,
    UnitAttr,
)
from xdsl.ir import Attribute, Operation

from glow.dialects.types import F32, I1, I64

__all__ = ["from_attribute", "get", "to_attribute"]

PLAIN_TYPES = frozenset(
    (
        bool,
        int,
        float,
        str,
        list,
        tuple,
        range,
        dict,
        type(None),
        np.ndarray,
        np.int32,
        np.int64,
        np.float32,
        np.float64,
    )
)
"""What a pass's author may give where an attribute belongs. Looking here is faster than asking `isinstance`."""


def has_plain_values(given: Mapping[str, object]) -> bool:
    # For the one or two that an op has, this loop is faster than `any`.
    for value in given.values():  # noqa: SIM110
        if type(value) in PLAIN_TYPES:
            return True
    return False


def to_attribute(value: object) -> Attribute:
    """Ints become i64, floats f32, None the unit attribute, and lists and dicts arrays and dictionaries.

    >>> print(to_attribute({"sizes": [4, 8]}))
    {sizes = [4 : i64, 8 : i64]}
    """
    match value:
        case Attribute():
            return value
        case None:
            return UnitAttr()
        case bool():
            return IntegerAttr.from_bool(value)
        case np.generic():
            return to_attribute(value.item())
        case int():
            return integer(value)
        case float():
            return FloatAttr(value, F32)
        case str():
            return StringAttr(value)
        case Mapping():
            return DictionaryAttr({name: to_attribute(item) for name, item in value.items()})
        case Iterable():
            return ArrayAttr([to_attribute(item) for item in value])
    raise TypeError(f"no attribute for {value!r}")


def from_attribute(attribute: Attribute | None) -> Any:
    """The inverse of `to_attribute`. What has no plain form stays an attribute.

    >>> from_attribute(to_attribute([4, 8]))
    [4, 8]
    """
    convert = _PLAIN_FORMS.get(type(attribute))
    return attribute if convert is None else convert(attribute)


_PLAIN_FORMS: dict[type, Callable[[Any], object]] = {
    UnitAttr: lambda _: None,
    IntegerAttr: lambda x: bool(x.value.data) if x.type == I1 else x.value.data,
    FloatAttr: lambda x: x.value.data,
    StringAttr: lambda x: x.data,
    SymbolRefAttr: lambda x: x.root_reference.data,
    DenseArrayBase: lambda x: list(x.get_values()),
    ArrayAttr: lambda x: [from_attribute(item) for item in x.data],
    DictionaryAttr: lambda x: {name: from_attribute(item) for name, item in x.data.items()},
}


def get(op: Operation, name: str) -> Any:
    """An op's property or attribute as a plain value, or None if it has none of that name.

    >>> get(function, "sym_name"), get(function, "colour")
    ('main', None)
    """
    return from_attribute(op.get_attr_or_prop(name))


@cache
def integer(value: int, type: IntegerType | IndexType = I64) -> Attribute:
    return IntegerAttr(value, type)


def int_array(values: Iterable[int], type: IntegerType = I64) -> Attribute:
    return _int_array(tuple(values), type)


@cache
def _int_array(values: tuple[int, ...], type: IntegerType) -> Attribute:
    return DenseArrayBase.from_list(type, values)
