"""Finds the tensors of a model whose data lies in other files, and those files."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from glow.frontends.onnx.messages import protos
from glow.support.errors import ModelError
from glow.support.sidecars import sidecar_folder


def graphs_of(model: protos.ModelProto) -> Iterator[protos.GraphProto]:
    """The main graph and its subgraphs, and those of the model's functions."""
    waiting = [model.graph, *_subgraphs(_function_attributes(model))]
    while waiting:
        yield (graph := waiting.pop())
        waiting += _subgraphs(_attributes(graph.node))


def _attributes(nodes: Iterable[protos.NodeProto]) -> list[protos.AttributeProto]:
    return [attribute for node in nodes for attribute in node.attribute]


def _function_attributes(model: protos.ModelProto) -> list[protos.AttributeProto]:
    return [x for function in model.functions for x in (*function.attribute_proto, *_attributes(function.node))]


def _subgraphs(attributes: Iterable[protos.AttributeProto]) -> list[protos.GraphProto]:
    return [graph for x in attributes for graph in ([x.g] if x.HasField("g") else x.graphs)]


def external_tensors(model: protos.ModelProto) -> list[protos.TensorProto]:
    """Among the initializers and the attributes, dense or sparse, at any depth."""
    dense: list[protos.TensorProto] = []
    sparse: list[protos.SparseTensorProto] = []
    attributes = _function_attributes(model)
    for graph in graphs_of(model):
        dense += graph.initializer
        sparse += graph.sparse_initializer
        attributes += _attributes(graph.node)
    for attribute in attributes:
        dense += [attribute.t] if attribute.HasField("t") else attribute.tensors
        sparse += [attribute.sparse_tensor] if attribute.HasField("sparse_tensor") else attribute.sparse_tensors
    dense += [part for tensor in sparse for part in (tensor.values, tensor.indices)]
    return [tensor for tensor in dense if tensor.data_location == protos.TensorProto.EXTERNAL]


def entries_of(tensor: protos.TensorProto) -> dict[str, str]:
    """Its `location`, and perhaps an `offset` and a `length`."""
    entries = {entry.key: entry.value for entry in tensor.external_data}
    # Protobuf gives bytes for a string that is not UTF-8.
    if not all(isinstance(value, str) for value in entries.values()):
        raise ModelError(f"the external data of tensor '{tensor.name}' has a name that is not UTF-8")
    return {"location": ""} | entries


def data_folder(model: protos.ModelProto, path: Path) -> Path:
    """Where the external data of the model at `path` lies. A model that reaches outside its folder is refused."""
    locations = {entries_of(tensor)["location"] for tensor in external_tensors(model)}
    return sidecar_folder(path, sorted(locations), ModelError)
