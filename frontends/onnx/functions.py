"""Replaces each call of a model-local function by the function's nodes, and holds the model to its limits."""

from collections.abc import Iterable, Iterator, Mapping

from glow.dialects.onnx.schemas import schema_of
from glow.frontends.onnx.graph import DEFAULT_DOMAINS, default_opset, node_name, subgraphs
from glow.frontends.onnx.messages import protos
from glow.support.errors import ModelError, UnsupportedError
from glow.support.limits import MAX_NESTING, MAX_NODES

OPSET_KEY = "glow.opset"
"""In the metadata of a node from a function, which may have another opset than the model."""

Key = tuple[str, str, str]


def expanded_nodes(model: protos.ModelProto) -> list[protos.NodeProto]:
    """The main graph's nodes, with no call left in them or their subgraphs. The model itself stays as it is."""
    inliner = _Inliner({(f.domain, f.name, f.overload): f for f in model.functions})
    _check_count(inliner.count(model.graph.node, 0))
    return list(inliner.expand(model.graph.node, 0) if model.functions else model.graph.node)


def _check_count(count: int) -> None:
    if count > MAX_NODES:
        raise UnsupportedError(
            f"the model has over {MAX_NODES:,} nodes with its functions expanded, which is the limit"
        )


def _check_depth(node: protos.NodeProto, depth: int) -> None:
    if depth > MAX_NESTING:
        raise UnsupportedError(
            f"node '{node_name(node)}' is inside over {MAX_NESTING} subgraphs and functions, which is the limit"
        )


class _Inliner:
    def __init__(self, functions: Mapping[Key, protos.FunctionProto]) -> None:
        self._functions = functions
        self._counts: dict[Key, int | None] = {}
        """None while that function is being counted."""
        self._expanded = 0

    def _callee(self, node: protos.NodeProto) -> Key | None:
        key = (node.domain, node.op_type, node.overload)
        is_standard = node.domain in DEFAULT_DOMAINS and schema_of(node.op_type) is not None
        return key if key in self._functions and not is_standard else None

    def count(self, nodes: Iterable[protos.NodeProto], depth: int) -> int:
        """How many nodes these expand to."""
        total = 0
        for node in nodes:
            _check_depth(node, depth)
            total += 1 + sum(self.count(graph.node, depth + 1) for graph in subgraphs(node))
            if (key := self._callee(node)) is not None:
                if key not in self._counts:
                    self._counts[key] = None
                    self._counts[key] = self.count(self._functions[key].node, depth + 1)
                if (inside := self._counts[key]) is None:
                    raise ModelError(f"the function '{node.op_type}' calls itself, through node '{node_name(node)}'")
                total += inside
        return total

    def expand(self, nodes: Iterable[protos.NodeProto], depth: int) -> Iterator[protos.NodeProto]:
        for node in nodes:
            # Subgraphs that are passed to functions as attributes escape the count that was made beforehand.
            self._expanded += 1
            _check_count(self._expanded)
            _check_depth(node, depth)
            if (key := self._callee(node)) is not None:
                yield from self.expand(_Call(node, self._functions[key], self._expanded).nodes(), depth + 1)
                continue
            copy = _copied(node)
            for graph in subgraphs(copy):
                inner = list(self.expand(graph.node, depth + 1))
                graph.ClearField("node")
                graph.node.extend(inner)
            yield copy


def _copied(node: protos.NodeProto) -> protos.NodeProto:
    copy = protos.NodeProto()
    copy.CopyFrom(node)
    return copy


class _Call:
    def __init__(self, call: protos.NodeProto, function: protos.FunctionProto, serial: int) -> None:
        if len(call.input) > len(function.input) or len(call.output) > len(function.output):
            raise ModelError(f"node '{node_name(call)}' has more inputs or outputs than the function '{function.name}'")
        self._call, self._function, self._prefix = call, function, f"{function.name}#{serial}/"
        self._names = dict.fromkeys(("", *function.input), "") | dict(zip(function.input, call.input))
        self._attributes = {attribute.name: attribute for attribute in (*function.attribute_proto, *call.attribute)}
        self._opset = default_opset(function)

    def nodes(self) -> Iterator[protos.NodeProto]:
        for node in map(_copied, self._function.node):
            self._bind(node)
            yield node
        for formal, actual in zip(self._function.output, self._call.output):
            if actual:
                name = node_name(self._call)
                yield protos.NodeProto(op_type="Identity", input=[self._name(formal)], output=[actual], name=name)

    def _name(self, name: str) -> str:
        return self._names.get(name, f"{self._prefix}{name}")

    def _bind(self, node: protos.NodeProto) -> None:
        """Gives a node of the function the names and attributes of this call."""
        node.name = f"{node_name(self._call)}/{node_name(node)}"
        node.input[:], node.output[:] = map(self._name, list(node.input)), map(self._name, list(node.output))
        if self._opset is not None:
            node.metadata_props.add(key=OPSET_KEY, value=str(self._opset))
        for graph in subgraphs(node):
            sparse = (tensor.values for tensor in graph.sparse_initializer)
            for value in (*graph.input, *graph.output, *graph.value_info, *graph.initializer, *sparse):
                value.name = self._name(value.name)
            for inner in graph.node:
                self._bind(inner)
        for position, attribute in reversed(list(enumerate(node.attribute))):
            if attribute.ref_attr_name in self._attributes:
                name = attribute.name
                attribute.CopyFrom(self._attributes[attribute.ref_attr_name])
                attribute.name = name
            elif attribute.ref_attr_name:
                del node.attribute[position]
