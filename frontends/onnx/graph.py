"""Questions about a whole GraphProto: the order of its nodes, and the types of its values."""

import heapq
import math
from collections.abc import Container, Iterator

import onnx
import onnx.shape_inference

from glow.dialects.weights import INLINE_ELEMENTS
from glow.support.errors import ModelError


def node_name(node: onnx.NodeProto) -> str:
    """A node need not have a name. Its first output then stands in."""
    return str(node.name or next(filter(None, node.output), node.op_type))


def subgraphs(node: onnx.NodeProto) -> Iterator[onnx.GraphProto]:
    return (attribute.g for attribute in node.attribute if attribute.type == onnx.AttributeProto.GRAPH)


def _needs(node: onnx.NodeProto) -> Iterator[str]:
    """The node's inputs, and the values that its subgraphs capture."""
    yield from filter(None, node.input)
    for graph in subgraphs(node):
        local = {value.name for value in (*graph.input, *graph.initializer)}
        local.update(name for inner in graph.node for name in inner.output)
        used = [*(name for inner in graph.node for name in _needs(inner)), *(value.name for value in graph.output)]
        yield from (name for name in used if name not in local)


def sorted_nodes(graph: onnx.GraphProto, defined: Container[str]) -> list[onnx.NodeProto]:
    """The nodes with each after those it needs, and otherwise in the file's order."""
    nodes = list(graph.node)
    makers: dict[str, int] = {}
    for position, node in enumerate(nodes):
        for name in filter(None, node.output):
            if makers.setdefault(name, position) != position:
                raise ModelError(f"the value '{name}' is defined twice, the second time by node '{node_name(node)}'")
    followers: list[list[int]] = [[] for _ in nodes]
    waiting = [0] * len(nodes)
    for position, node in enumerate(nodes):
        for name in _needs(node):
            if name in makers:
                followers[makers[name]].append(position)
                waiting[position] += 1
            elif name not in defined:
                raise ModelError(f"node '{node_name(node)}' uses '{name}', which nothing defines")
    ready = [position for position, count in enumerate(waiting) if count == 0]
    ordered = []
    while ready:
        position = heapq.heappop(ready)
        ordered.append(nodes[position])
        for follower in followers[position]:
            waiting[follower] -= 1
            if waiting[follower] == 0:
                heapq.heappush(ready, follower)
    if len(ordered) < len(nodes):
        stuck = next(node for node, count in zip(nodes, waiting) if count)
        raise ModelError(f"the graph has a cycle, which node '{node_name(stuck)}' is in or depends on")
    return ordered


def inferred_types(model: onnx.ModelProto, nodes: list[onnx.NodeProto]) -> dict[str, onnx.TypeProto]:
    """What ONNX's own inference finds, from the inputs alone: types stored in a file are often stale."""
    outline = onnx.ModelProto(ir_version=max(model.ir_version, 4), opset_import=model.opset_import)
    stored = {tensor.name for tensor in model.graph.initializer}
    outline.graph.input.extend(value for value in model.graph.input if value.name not in stored)
    outline.graph.node.extend(nodes)
    for tensor in model.graph.initializer:
        if math.prod(tensor.dims) <= INLINE_ELEMENTS and tensor.data_location != onnx.TensorProto.EXTERNAL:
            outline.graph.initializer.append(tensor)
        else:
            outline.graph.input.append(onnx.helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims))
    try:
        graphs = [onnx.shape_inference.infer_shapes(outline).graph]
    except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError, ValueError, RuntimeError):
        # The fault is reported later, with its node, by the verifier or by the operator's definition.
        graphs = []
    types: dict[str, onnx.TypeProto] = {}
    for graph in graphs:
        types.update((value.name, value.type) for value in (*graph.value_info, *graph.output))
        graphs.extend(inner for node in graph.node for inner in subgraphs(node))
    return types
