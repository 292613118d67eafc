"""Turns the attributes of a script's op into the keyword arguments of the function that it stands for."""

import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from types import UnionType
from typing import Any, get_args, get_origin

from xdsl.dialects.builtin import DYNAMIC_INDEX, UnitAttr
from xdsl.ir import Attribute, Operation

from glow.dialects.attributes import from_attribute
from glow.dialects.index import Dim
from glow.dialects.rewriting import ancestor_in
from glow.dialects.shapes import dim_of
from glow.dialects.transform.syntax import DERIVED
from glow.dialects.types import INDEX
from glow.support.errors import suggestion
from glow.transforms.base import Refused, require


def named_attributes(op: Operation, renamed: Mapping[str, str], ignored: Collection[str]) -> dict[str, Attribute]:
    """By the name of the parameter."""
    kept = (key for key in op.properties if key not in ignored and key not in DERIVED)
    return {renamed.get(key, key): op.properties[key] for key in kept}


def arguments_for(
    function: Callable[..., Any], positional: int, attributes: Mapping[str, Attribute], sizes: Sequence[Dim] = ()
) -> dict[str, Any]:
    """Each has to suit its parameter's annotation. `sizes` fill the gaps that handles leave in a list."""
    parameters, unused = _parameters(function, positional), iter(sizes)
    arguments: dict[str, Any] = {}
    for name, attribute in attributes.items():
        if name not in parameters:
            raise Refused(f"it has no attribute '{name}'{suggestion(name, parameters)}")
        value = True if isinstance(attribute, UnitAttr) else from_attribute(attribute)
        shown: object = attribute
        if isinstance(value, list) and DYNAMIC_INDEX in value:
            value = [next(unused, None) if entry == DYNAMIC_INDEX else entry for entry in value]
            shown = "a size that is not static"
        if not _suits(value, parameters[name].annotation):
            raise Refused(f"{shown} does not suit its attribute '{name}'")
        arguments[name] = value
    for name, parameter in parameters.items():
        require(name in arguments or parameter.default is not parameter.empty, f"it needs the attribute '{name}'")
    return arguments


def size_for(targets: Sequence[Operation], number: int, payload: Sequence[Attribute | Operation]) -> Dim:
    """What a parameter, or a handle to ops that compute an index, says for one of the targets."""
    require(len(payload) in (1, len(targets)), f"a size has {len(payload)} values, and there are {len(targets)} ops")
    item = payload[number if len(payload) > 1 else 0]
    if isinstance(item, Attribute):
        require(type(from_attribute(item)) is int, f"{item} is not a size")
        return int(from_attribute(item))
    require(item.result_types == (INDEX,), f"'{item.name}' does not compute an index")
    size = dim_of(item.results[0])
    require(isinstance(size, int) or _comes_before(item, targets[number]), "a size is computed after the op")
    return size


def _comes_before(first: Operation, second: Operation) -> bool:
    assert first.parent is not None
    holder = ancestor_in(first.parent, second)
    return holder is not None and first.is_before_in_block(holder)


@cache
def _parameters(function: Callable[..., Any], positional: int) -> dict[str, inspect.Parameter]:
    return dict(list(inspect.signature(function, eval_str=True).parameters.items())[positional:])


def _suits(value: object, annotation: Any) -> bool:
    origin, parts = get_origin(annotation), get_args(annotation)
    if annotation in (inspect.Parameter.empty, Any):
        return True
    if origin is Sequence:
        return isinstance(value, list) and all(_suits(entry, parts[0]) for entry in value)
    if origin is UnionType:
        return any(_suits(value, part) for part in parts)
    if annotation in (int, float):
        return type(value) in (int, annotation)
    return isinstance(value, origin or annotation)
