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
        model.opset_import.add(domain=domain, version=_domain_version(domain, every))


def _domain_version(domain: str, nodes: Sequence[onnx.NodeProto]) -> int:
    """The IR does not record it, so it is the oldest that has the newest form of each of these operators."""
    used = {node.op_type for node in nodes if node.domain == domain}
    known = onnx.defs.get_all_schemas_with_history()
    return max(
        (s.since_version for s in known if s.domain == domain and s.name in used and not s.deprecated), default=1
    )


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

    given = {attribute.name: _value(attribute) for attribute in node.attribute}
    values = {name: given.get(name, _value(attribute.default_value)) for name, attribute in pinned.attributes.items()}
    for name, attribute in pinned.attributes.items():
        default = _value(attribute.default_value)
        if name not in schema.attributes:
            # A newer attribute can be left out only if it asks for what the operator always did.
            implied = old_defaults(node.op_type, opset).get(name, default)
            if values[name] != (float(np.float32(implied)) if isinstance(implied, float) else implied):
                return False
        elif name not in given and _value(schema.attributes[name].default_value) != default:
            return False
    inputs = [types.get(name, onnx.TypeProto()).tensor_type for name in node.input]
    return (
        opset >= _meaning_since(node.op_type, values, inputs)
        and fit(node.input, schema.inputs)
        and fit(node.output, schema.outputs)
    )


def _meaning_since(operator: str, attributes: Mapping[str, object], inputs: Sequence[Any]) -> int:
    """The opset that a node needs because of a change that only an operator's description shows."""
    match operator:
        case "AveragePool" | "MaxPool" if attributes["ceil_mode"]:
            return 22  # A window may no longer start in the padding.
        case "Attention" if _has_short_mask(*inputs):
            return 24
        case "Mod" if not attributes["fmod"] and "INT" not in onnx.TensorProto.DataType.Name(inputs[0].elem_type):
            return 28
        case "Gemm" if inputs[0].HasField("shape") and len(inputs[0].shape.dim) != 2:
            return 29
        case "ScatterElements" | "ScatterND" if attributes["reduction"] == b"mean":
            return 29
    return OLDEST_EXPORTED_OPSET


def _has_short_mask(query: Any, key: Any, value: Any, mask: Any = None, past_key: Any = None, *rest: Any) -> bool:
    """Whether it is known to cover fewer keys than there are."""
    lengths = [keys.shape.dim[-2].dim_value for keys in (key, past_key) if keys and len(keys.shape.dim) > 1]
    return bool(mask and mask.shape.dim and 0 < mask.shape.dim[-1].dim_value < sum(lengths))


def _value(attribute: onnx.AttributeProto) -> object:
    return onnx.helper.get_attribute_value(attribute) if attribute.type else None


def _spelling(type: onnx.TypeProto) -> str:
    if type.HasField("sequence_type"):
        return f"seq({_spelling(type.sequence_type.elem_type)})"
    if type.HasField("optional_type"):
        return f"optional({_spelling(type.optional_type.elem_type)})"
    return f"tensor({onnx.TensorProto.DataType.Name(type.tensor_type.elem_type).lower()})"
