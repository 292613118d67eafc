"""Chooses the opset of an exported model. Runtimes lag behind ONNX, so it is the oldest that holds the model."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import onnx

from glow.dialects.onnx.schemas import pinned_opset, schema_of
from glow.frontends.onnx.graph import subgraphs
from glow.frontends.onnx.upgrade import old_defaults

OLDEST_EXPORTED_OPSET = 21
"""Since this one, operators have gained attributes, inputs and types, but have kept their form."""
DOMAIN_VERSIONS = {"ai.onnx.ml": 3}
"""The IR does not record them. Other domains get version 1."""


def use_oldest_opset(model: onnx.ModelProto, types: Mapping[str, onnx.TypeProto]) -> None:
    """Takes a model whose nodes have the pinned opset's form, and the types of its values by name."""
    every = list(_nodes(model.graph))
    nodes = [node for node in every if not node.domain and schema_of(node.op_type) is not None]
    older = range(OLDEST_EXPORTED_OPSET, pinned_opset())
    opset = next((opset for opset in older if all(_holds(opset, node, types) for node in nodes)), pinned_opset())
    for node in nodes:
        known = onnx.defs.get_schema(node.op_type, opset).attributes
        for position in reversed(range(len(node.attribute))):
            if node.attribute[position].name not in known:
                del node.attribute[position]
    model.opset_import.add(domain="", version=opset)
    model.ir_version = onnx.helper.find_min_ir_version_for(list(model.opset_import))
    for domain in sorted({node.domain for node in every} - {""}):
        model.opset_import.add(domain=domain, version=DOMAIN_VERSIONS.get(domain, 1))


def _nodes(graph: onnx.GraphProto) -> Iterator[onnx.NodeProto]:
    for node in graph.node:
        yield node
        for inner in subgraphs(node):
            yield from _nodes(inner)


def _holds(opset: int, node: onnx.NodeProto, types: Mapping[str, onnx.TypeProto]) -> bool:
    if not onnx.defs.has(node.op_type, opset):
        return False
    schema, pinned = onnx.defs.get_schema(node.op_type, opset), onnx.defs.get_schema(node.op_type, pinned_opset())
    if schema.since_version == pinned.since_version:
        return True
    if schema.deprecated or len(node.input) > schema.max_input or len(node.output) > schema.max_output:
        return False
    allowed = {constraint.type_param_str: constraint.allowed_type_strs for constraint in schema.type_constraints}

    def fit(names: Sequence[str], parameters: Sequence[Any]) -> bool:
        kinds = (parameters[min(position, len(parameters) - 1)].type_str for position in range(len(names)))
        return all(_spelling(types[x]) in allowed.get(kind, [kind]) for x, kind in zip(names, kinds) if x in types)

    given = {attribute.name: attribute for attribute in node.attribute}
    implied = old_defaults(node.op_type, opset)
    for name, definition in pinned.attributes.items():
        if name not in schema.attributes:
            # A newer attribute can be left out only if it asks for what the operator always did.
            default = _value(definition.default_value)
            if _value(given.get(name, definition.default_value)) != _rounded(implied.get(name, default)):
                return False
        elif name not in given and _value(schema.attributes[name].default_value) != _value(definition.default_value):
            return False
    return fit(node.input, schema.inputs) and fit(node.output, schema.outputs)


def _value(attribute: onnx.AttributeProto) -> object:
    return onnx.helper.get_attribute_value(attribute) if attribute.type else None


def _rounded(value: object) -> object:
    """As a model stores it."""
    return float(np.float32(value)) if isinstance(value, float) else value


def _spelling(type: onnx.TypeProto) -> str:
    if type.HasField("sequence_type"):
        return f"seq({_spelling(type.sequence_type.elem_type)})"
    if type.HasField("optional_type"):
        return f"optional({_spelling(type.optional_type.elem_type)})"
    return f"tensor({onnx.TensorProto.DataType.Name(type.tensor_type.elem_type).lower()})"
