"""Turns a ModelProto into a module of the `onnx` dialect."""

from __future__ import annotations

import re
from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx.inliner
from xdsl.dialects.builtin import FunctionType, ModuleOp, UnrankedTensorType
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, Region, SSAValue

from glow.dialects.attributes import to_attribute
from glow.dialects.emitter import Emitter
from glow.dialects.locations import node_location
from glow.dialects.module import ENTRY_NAME, refined, write_interface
from glow.dialects.onnx.ops import NONE, OPSET_ATTRIBUTE, ConstantOp, NoValueOp, onnx_attribute
from glow.dialects.onnx.schemas import pinned_opset, schema_of
from glow.dialects.types import F32, dtype_of, element_type, onnx_type, tensor_type
from glow.dialects.weights import elements_attribute
from glow.frontends.onnx.graph import inferred_types, node_name, sorted_nodes
from glow.frontends.onnx.reading import dtype_of_code, read_tensor
from glow.frontends.onnx.upgrade import OLDEST_OPSET, Node, add_upgraded
from glow.support.arrays import Array
from glow.support.errors import ModelError, UnsupportedError
from glow.support.interface import Extent, Interface, TensorInfo

DEFAULT_DOMAINS = ("", "ai.onnx")
PLACEHOLDER_SYMBOLS = ("", "?", "None", "-1")
"""Names that exporters give to unrelated dimensions alike."""


def import_model(
    model: onnx.ModelProto, folder: Path | None = None, shapes: Mapping[str, Sequence[int]] | None = None
) -> ModuleOp:
    """`folder` holds the external data. `shapes` gives a rank to inputs that the model declares without one."""
    if model.functions:
        model = _inlined(model)
    graph, opset = model.graph, _opset(model)
    stored = {tensor.name for tensor in graph.initializer}
    inputs = [_input_info(value, shapes or {}) for value in graph.input if value.name not in stored]
    names = [info.name for info in inputs]
    context = _Model(folder, opset, inferred_types(model, sorted_nodes(graph, {*stored, *names})))

    body = Block(arg_types=[tensor_type(info.shape, onnx_type(info.dtype)) for info in inputs])
    importer = _GraphImporter(context, body, ChainMap(dict(zip(names, body.args))))
    results = importer.import_graph(graph, "func.return")
    outputs = [
        refined(TensorInfo(value.name, dtype_of(element_type(result.type)), _declared_shape(value.type)), result.type)
        for value, result in zip(graph.output, results)
    ]

    function = FuncOp(ENTRY_NAME, FunctionType.from_lists(body.arg_types, [r.type for r in results]), Region(body))
    for key, infos in (("arg_attrs", inputs), ("res_attrs", outputs)):
        if infos:
            function.properties[key] = to_attribute({"onnx.name": info.name} for info in infos)
    module = ModuleOp([function], {OPSET_ATTRIBUTE: to_attribute(pinned_opset())})
    write_interface(module, Interface(tuple(inputs), tuple(outputs)))
    return module


def _inlined(model: onnx.ModelProto) -> onnx.ModelProto:
    try:
        return onnx.inliner.inline_local_functions(model)
    except (RuntimeError, ValueError, onnx.checker.ValidationError) as error:
        raise ModelError(f"the model's local functions are invalid: {error}") from None


def _opset(model: onnx.ModelProto) -> int:
    if not model.graph.output:
        raise ModelError("the model's graph has no outputs")
    version = next((int(o.version) for o in model.opset_import if o.domain in DEFAULT_DOMAINS), pinned_opset())
    if not OLDEST_OPSET <= version <= pinned_opset():
        raise UnsupportedError(f"the model has opset {version}; Glow reads opsets {OLDEST_OPSET} to {pinned_opset()}")
    return version


def _declared_shape(type: onnx.TypeProto) -> tuple[Extent, ...]:
    def extent(dim: Any) -> Extent:
        if dim.HasField("dim_value"):
            return int(dim.dim_value) if dim.dim_value >= 0 else None
        return None if dim.dim_param in PLACEHOLDER_SYMBOLS else str(dim.dim_param)

    return tuple(map(extent, type.tensor_type.shape.dim))


def _input_info(value: onnx.ValueInfoProto, shapes: Mapping[str, Sequence[int]]) -> TensorInfo:
    what = f"input '{value.name}'"
    if not value.type.HasField("tensor_type"):
        raise UnsupportedError(f"{what} is not a tensor, which is not supported")
    dtype = dtype_of_code(value.type.tensor_type.elem_type, what)
    if value.type.tensor_type.HasField("shape"):
        return TensorInfo(value.name, dtype, _declared_shape(value.type))
    if value.name not in shapes:
        raise ModelError(f"{what} has no declared rank; give its shape")
    return TensorInfo(value.name, dtype, (None,) * np.size(shapes[value.name]))


@dataclass(frozen=True)
class _Model:
    folder: Path | None
    opset: int
    types: Mapping[str, onnx.TypeProto]


class _GraphImporter:
    def __init__(self, model: _Model, block: Block, values: ChainMap[str, SSAValue]) -> None:
        self.model, self.values = model, values
        self.emit = Emitter(block)
        self._none: SSAValue | None = None

    def import_graph(self, graph: onnx.GraphProto, terminator: str) -> list[SSAValue]:
        if graph.sparse_initializer:
            raise UnsupportedError("sparse initializers are not supported")
        for tensor in graph.initializer:
            self.emit.location = node_location(tensor.name)
            self.values[tensor.name] = self.constant(read_tensor(tensor, self.model.folder), tensor.name)
        for node in sorted_nodes(graph, self.values):
            self.emit.location = node_location(node_name(node))
            self.values.update(zip(node.output, self._import_node(node)))
        if undefined := [value.name for value in graph.output if value.name not in self.values]:
            raise ModelError(f"nothing defines the graph's output '{undefined[0]}'")
        return list(self.emit.op(terminator, [self.values[value.name] for value in graph.output]).operands)

    def constant(self, array: Array, name: str = "constant") -> SSAValue:
        identifier = re.sub(r"\W", "_", name, flags=re.ASCII).strip("_")
        op = ConstantOp.of(elements_attribute(array, name=identifier if identifier[:1].isalpha() else "w" + identifier))
        op.location = self.emit.location or op.location
        return self.emit.insert(op).results[0]

    def add(self, node: Node) -> list[SSAValue]:
        schema = schema_of(node.operator)
        inputs = list(node.inputs)
        if schema is not None and not any(parameter.is_variadic for parameter in schema.inputs):
            inputs += [None] * (len(schema.inputs) - len(inputs))
        graphs = [node.attributes.pop(name) for name in (schema.subgraphs if schema else ()) if name in node.attributes]
        operands = [value or self._omitted() for value in inputs]
        op = self.emit.op(f"onnx.{node.operator}", operands, node.types, *map(self._subgraph, graphs))
        op.attributes.update((name, onnx_attribute(value)) for name, value in sorted(node.attributes.items()))
        return list(op.results)

    def _omitted(self) -> SSAValue:
        self._none = self._none or self.emit.insert(NoValueOp.new()).results[0]
        return self._none

    def _subgraph(self, graph: onnx.GraphProto) -> Block:
        block = Block(arg_types=[self._type(value.type, value.name, F32) for value in graph.input])
        scope = self.values.new_child({value.name: argument for value, argument in zip(graph.input, block.args)})
        _GraphImporter(self.model, block, scope).import_graph(graph, "onnx.Yield")
        return block

    def _import_node(self, node: onnx.NodeProto) -> list[SSAValue]:
        inputs = [self.values[name] if name else None for name in node.input]
        guess = element_type(inputs[0].type) if inputs and inputs[0] else F32
        types = [self._type(self.model.types.get(name), name, guess) if name else NONE for name in node.output]
        attributes = {attribute.name: self._attribute(node, attribute) for attribute in node.attribute}
        domain = "" if node.domain in DEFAULT_DOMAINS else node.domain
        if node.op_type == "Constant" and not domain:
            return [self._constant_node(node, attributes)]
        for name, value in attributes.items():
            if isinstance(value, np.ndarray):
                attributes[name] = elements_attribute(value)
        if domain or schema_of(node.op_type) is None:
            plain = {name: "graph" if isinstance(x, onnx.GraphProto) else x for name, x in attributes.items()}
            return self.add(
                Node("Custom", inputs, plain | {"function_name": node.op_type, "domain_name": domain}, types)
            )
        return list(add_upgraded(Node(node.op_type, inputs, attributes, types), self.model.opset, self))

    def _constant_node(self, node: onnx.NodeProto, attributes: dict[str, Any]) -> SSAValue:
        for name, value in attributes.items():
            if name == "value" or name.startswith(("value_int", "value_float")):
                dtype = None if name == "value" else "int64" if "int" in name else "float32"
                return self.constant(np.asarray(value, dtype), node_name(node))
        raise UnsupportedError(f"node '{node_name(node)}': only dense numeric constants are supported")

    def _attribute(self, node: onnx.NodeProto, attribute: onnx.AttributeProto) -> Any:
        kinds = onnx.AttributeProto
        if attribute.type == kinds.TENSOR:
            return read_tensor(attribute.t, self.model.folder)
        if attribute.type == kinds.STRING:
            return attribute.s.decode(errors="replace")
        if attribute.type == kinds.STRINGS:
            return [item.decode(errors="replace") for item in attribute.strings]
        if attribute.type in (kinds.INT, kinds.INTS, kinds.FLOAT, kinds.FLOATS, kinds.GRAPH):
            return onnx.helper.get_attribute_value(attribute)
        raise UnsupportedError(f"node '{node_name(node)}': the kind of attribute '{attribute.name}' is not supported")

    def _type(self, type: onnx.TypeProto | None, name: str, guess: Attribute) -> Attribute:
        """Where nothing is known, `guess` stands in for the element type until shapes are inferred."""
        if type is None or not type.tensor_type.elem_type:
            return UnrankedTensorType(guess)
        element = onnx_type(dtype_of_code(type.tensor_type.elem_type, f"value '{name}'"))
        ranked = type.tensor_type.HasField("shape")
        return tensor_type(_declared_shape(type), element) if ranked else UnrankedTensorType(element)
