"""The slow half of `Emitter.op`: it finds a plugin's ops, makes attributes of plain values, and explains mistakes."""

import numbers
import operator
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from xdsl.dialects.builtin import FloatAttr, IntegerAttr, LocationAttr, SymbolRefAttr, UnitAttr
from xdsl.ir import Attribute, Operation, Region, SSAValue
from xdsl.irdl import IRDLOperation, OptionalDef, VariadicDef

from glow.dialects.attributes import PLAIN_TYPES, int_array, integer, to_attribute
from glow.dialects.context import find_op_class, op_class, similar_op_names
from glow.dialects.onnx.ops import CustomOp, OnnxOp, onnx_attribute
from glow.dialects.types import F64, I32, INDEX, dtype_of, element_type, is_float, is_integer, is_tensor
from glow.dialects.weights import elements_attribute
from glow.support.errors import EmitError, suggestion

OpName = str | type[Operation]
ANY_NUMBER = range(sys.maxsize)


@dataclass(frozen=True, slots=True)
class Signature:
    """How many operands and results an op may have."""

    kind: type[Operation]
    operands: range = ANY_NUMBER
    results: range = ANY_NUMBER
    is_onnx: bool = False
    """What such an op is given goes among its attributes, not its properties."""


@cache
def own_signature(name: str) -> Signature:
    """Of one of Glow's own ops. A plugin's name may mean another class in the next compilation."""
    return _signature_of(op_class(name))


def _signature_of(kind: type[Operation]) -> Signature:
    if issubclass(kind, IRDLOperation):
        definition = kind.get_irdl_definition()
        return Signature(kind, _counts(definition.operands), _counts(definition.results))
    # The verifier holds an onnx op's operands to its schema, and names the one that is missing.
    needs_result = issubclass(kind, OnnxOp) and kind is not CustomOp
    return Signature(kind, ANY_NUMBER, ANY_NUMBER[1:] if needs_result else ANY_NUMBER, _is_onnx(kind))


def _counts(parts: Sequence[tuple[str, object]]) -> range:
    least = sum(not isinstance(part, VariadicDef) for _, part in parts)
    is_bounded = all(isinstance(part, OptionalDef) or not isinstance(part, VariadicDef) for _, part in parts)
    return range(least, len(parts) + 1) if is_bounded else ANY_NUMBER[least:]


def _is_onnx(kind: type[Operation]) -> bool:
    return kind.name.startswith("onnx.")


def create_with_care(
    name: OpName,
    operands: Sequence[SSAValue],
    types: Sequence[Attribute],
    given: Mapping[str, object],
    regions: Sequence[Region],
    location: LocationAttr | None,
) -> Operation:
    signature = _signature_of(_class_of(name))
    kind = signature.kind
    _check_operands(kind.name, operands)
    _check_count(kind, "operand", signature.operands, len(operands))
    _check_types(signature, types)
    properties: dict[str, Attribute] = {}
    attributes: dict[str, Attribute] = {}
    for key, value in given.items():
        holder = attributes if _is_attribute(kind, key) else properties
        holder[key] = value if isinstance(value, Attribute) else _converted(kind, key, value, types)
    return kind.create(
        operands=operands,
        result_types=types,
        properties=properties,
        attributes=attributes,
        regions=regions,
        location=location,
    )


def _class_of(name: OpName) -> type[Operation]:
    if isinstance(name, type) and issubclass(name, Operation):
        return name
    if not isinstance(name, str):
        raise EmitError(f"an op is made from its name or its class, not from {name!r}")
    if (kind := find_op_class(name)) is None:
        hint = suggestion(name, similar_op_names(name)) or "; load its dialect as a plugin, or give the op's class"
        raise EmitError(f"there is no op '{name}'{hint}")
    return kind


def _check_operands(name: str, operands: object) -> None:
    if not isinstance(operands, Sequence):
        raise EmitError(f"the operands of '{name}' must be a list of values, such as [x], not {_described(operands)}")
    for position, operand in enumerate(operands):
        if not isinstance(operand, SSAValue):
            raise EmitError(f"operand #{position} of '{name}' is {_described(operand)}{_remedy(name, operand)}")


def _described(thing: object) -> str:
    if isinstance(thing, Operation):
        return f"the op '{thing.name}'"
    return "a value" if isinstance(thing, SSAValue) else f"the {type(thing).__name__} {thing}"


def _remedy(name: str, operand: object) -> str:
    if isinstance(operand, Operation):
        return ", not a value; pass its results[0]"
    if isinstance(operand, numbers.Number | list | tuple | np.ndarray) and name.startswith("onnx."):
        return ", not a value; emit_onnx takes a numpy array for a constant"
    return ", not a value; make one with emit.constant(number, type) or emit.index(dim)"


def _check_count(kind: type[Operation], what: str, allowed: range, count: int, hint: str = "") -> None:
    if count not in allowed:
        if len(allowed) == 1:
            wanted = str(allowed.start)
        else:
            wanted = f"at least {allowed.start}" if count < allowed.start else f"at most {allowed[-1]}"
        plural = "" if wanted.split()[-1] == "1" else "s"
        raise EmitError(f"'{kind.name}' takes {wanted} {what}{plural}, and is given {count}{hint}")


def _check_types(signature: Signature, types: object) -> None:
    kind = signature.kind
    if not isinstance(types, Sequence) or isinstance(types, str):
        raise EmitError(f"the result types of '{kind.name}' must be a list, such as [x.type], not {_described(types)}")
    known = [type for type in types if type is not None]
    hint = "; emit_onnx infers them" if _is_onnx(kind) and not known else ""
    _check_count(kind, "result type", signature.results, len(known), hint)
    for type in types:
        if not isinstance(type, Attribute):
            raise EmitError(f"a result type of '{kind.name}' is {_described(type)}, not a type such as x.type or F32")


def _is_attribute(kind: type[Operation], key: str) -> bool:
    """An op keeps each of its named values among either its attributes or its properties."""
    known: Mapping[str, object]
    if _is_onnx(kind):
        known = kind.schema.attributes if issubclass(kind, OnnxOp) and kind is not CustomOp else {key: None}
        is_attribute = True
    elif issubclass(kind, IRDLOperation):
        definition = kind.get_irdl_definition()
        known = {**definition.properties, **definition.attributes}
        is_attribute = key not in definition.properties
    else:
        return False
    if key not in known and "." not in key and key != "onnx_node_name":
        hint = suggestion(key, known) or f"; it has {', '.join(known) or 'none'}"
        raise EmitError(f"'{kind.name}' has no attribute '{key}'{hint}")
    return is_attribute


def _converted(kind: type[Operation], key: str, value: object, types: Sequence[Attribute]) -> Attribute:
    """Of the attributes that a plain value can stand for, the first that the op takes."""
    plain = value.item() if isinstance(value, np.generic) else value
    with suppress(TypeError, ValueError):
        if _is_onnx(kind):
            return _for_onnx(kind, key, plain)
        if not issubclass(kind, IRDLOperation):
            return to_attribute(plain)
        definition = kind.get_irdl_definition()
        declared = definition.properties.get(key) or definition.attributes.get(key)
        own_type = types[0] if kind.name == "arith.constant" else None
        for candidate in _candidates(plain, own_type):
            if declared is None or declared.constr.verifies(candidate):
                return candidate
    hint = "; emit.compare takes a predicate by its name" if key == "predicate" else ""
    raise EmitError(f"{_described(value)} does not suit the attribute '{key}' of '{kind.name}'{hint}")


def _for_onnx(kind: type[Operation], key: str, value: Any) -> Attribute:
    declared = kind.schema.attributes.get(key) if issubclass(kind, OnnxOp) else None
    match declared.kind if declared else None:
        case "float":
            return to_attribute(float(value))
        case "floats":
            return to_attribute(list(map(float, value)))
        case "ints" if isinstance(value, np.ndarray):
            return to_attribute(value.tolist())
    if isinstance(value, np.ndarray):
        return elements_attribute(value)
    return onnx_attribute(int(value) if isinstance(value, bool) else value)


def _candidates(value: Any, own_type: Any) -> Iterator[Attribute]:
    """`own_type` is the result's type, if the op is a constant."""
    if own_type is not None and is_tensor(own_type):
        yield elements_attribute(np.asarray(value, dtype_of(element_type(own_type))), element_type(own_type))
    elif own_type is not None and is_float(own_type):
        yield FloatAttr(float(value), own_type)
    elif own_type is not None and is_integer(own_type):
        yield IntegerAttr(operator.index(value), own_type)
    if type(value) not in PLAIN_TYPES:
        return
    yield to_attribute(value.tolist() if isinstance(value, np.ndarray) else value)
    if value is True:
        yield UnitAttr()
    elif isinstance(value, int):
        yield from (integer(value, I32), integer(value, INDEX), to_attribute(float(value)), FloatAttr(value, F64))
    elif isinstance(value, float):
        yield FloatAttr(value, F64)
    elif isinstance(value, str):
        yield SymbolRefAttr(value)
    elif isinstance(value, list | tuple | range | np.ndarray):
        yield from (int_array(map(operator.index, value)), int_array(map(operator.index, value), I32))
