"""Turns ATen nodes into an ONNX model, with the translations of PyTorch's exporter.

Every step here runs on the graph's own fake tensors. So whatever a step assumes of a symbolic size becomes a guard,
which Dynamo checks on each call. The exporter's optimiser is left out, since its rewrites change results: it takes
`x + 1e-9` for `x`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import onnx
import onnx_ir as ir
import onnx_ir.passes.common as ir_passes
import onnxscript.optimizer
import onnxscript.version_converter
import torch
from torch._dispatch.python import enable_python_dispatcher
from torch.fx import GraphModule, Node
from torch.fx.experimental.proxy_tensor import make_fx
from torch.onnx._internal.exporter import _constants, _core, _fx_passes, _ir_passes

from glow.pytorch.decompositions import OPSET, decompositions, registry
from glow.support.errors import UnsupportedError

aten = torch.ops.aten
NUMBER_TYPES = {
    bool: torch.bool,
    int: torch.int64,
    float: torch.float64,
    torch.SymBool: torch.bool,
    torch.SymInt: torch.int64,
    torch.SymFloat: torch.float64,
}
_INDICES = {aten.embedding.default: 1, aten.index_select.default: 2, aten.gather.default: 2}
"""The position of the operand, for the operators that take no negative index."""


def translate(
    module: GraphModule, examples: Sequence[Any], inputs: Sequence[str], outputs: Sequence[str]
) -> onnx.ModelProto:
    """`module` is functional and returns a flat list. `examples` are fake tensors and symbolic numbers.

    `inputs` and `outputs` are the names in the model. Results that have no name are left out.
    """
    with torch.no_grad(), torch.autocast("cpu", enabled=False), enable_python_dispatcher():
        interpreter = _Adapter(module)
        module = make_fx(lambda *values: interpreter.run(*values)[: len(outputs)], decompositions())(*examples)
        _fx_passes.remove_assertion_nodes(module)
        module.graph.eliminate_dead_code()
        _check(module)
        _fx_passes.insert_type_promotion_nodes(module)
    model = _model(module)
    for value, node in zip(model.graph.inputs, module.graph.find_nodes(op="placeholder")):
        if isinstance(node.meta.get("val"), torch.SymFloat):
            _widen(value, model.graph)
    _ir_passes.add_opset_imports(model)
    ir_passes.InlinePass()(model)
    onnxscript.version_converter.convert_version(model, OPSET)
    onnxscript.optimizer.fold_constants(model)
    onnxscript.optimizer.remove_unused_nodes(model)
    ir_passes.OutputFixPass()(model)
    for value, name in zip((*model.graph.inputs, *model.graph.outputs), (*inputs, *outputs)):
        value.name = name
    ir_passes.NameFixPass()(model)
    ir_passes.ClearMetadataAndDocStringPass()(model)
    proto: onnx.ModelProto = ir.to_proto(model)
    return proto


class _Adapter(torch.fx.Interpreter):
    """Runs a graph so that it means in ONNX what it means in eager."""

    def call_function(self, target: Any, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Any:
        if target in (aten.view.default, aten._unsafe_view.default):
            # A decomposition need not keep the strides that made the view possible.
            return aten.view.default(args[0].contiguous(), args[1])
        if (position := _INDICES.get(target)) is not None:
            # ONNX counts a negative index from the end, and eager refuses it.
            indices = args[position].masked_fill(args[position] < 0, torch.iinfo(args[position].dtype).max)
            args = (*args[:position], indices, *args[position + 1 :])
        return target(*args, **kwargs)


def _widen(number: ir.Value, graph: ir.Graph) -> None:
    """The exporter gives a Python float 32 bits, and casts it for tensors of other types. It has 64."""
    uses = [use for use in number.uses() if use.node.op_type not in ("Cast", "CastLike") or use.idx]
    number.dtype = ir.DataType.DOUBLE
    narrowed = ir.node("Cast", [number], {"to": ir.DataType.FLOAT})
    graph.insert_before(graph[0], narrowed)
    for node, position in uses:
        node.replace_input_with(position, narrowed.outputs[0])


def _check(module: GraphModule) -> None:
    for node in module.graph.find_nodes(op="call_function", target=aten.as_strided.default):
        source = node.args[0].meta["val"]
        if not source.is_contiguous() or source.storage_offset() != 0:
            raise UnsupportedError("as_strided of a tensor that is not contiguous cannot be exported")


def _model(module: GraphModule) -> ir.Model:
    """The subgraphs of control flow become functions, the innermost first."""
    model = ir.Model(ir.Graph([], [], nodes=[], name="main_graph"), ir_version=_constants.ONNX_IR_VERSION)

    def fill(graph: ir.Graph | ir.Function, part: GraphModule) -> None:
        functions = {}
        for name, child in part.named_children():
            body = ir.Graph([], [], nodes=[])
            function = ir.Function(_constants.LOCAL_FUNCTION_DOMAIN, f"{graph.name}__{name}", graph=body, attributes=())
            fill(function, child)
            functions[name] = model.functions[function.identifier()] = function
        for node in part.graph.find_nodes(op="get_attr"):
            _reveal_constant(node, part)
        _core._translate_fx_graph(
            part.graph, model, graph_like=graph, owned_graphs=functions, lower="at_conversion", registry=registry()
        )

    with torch._subclasses.fake_tensor.unset_fake_temporarily():
        fill(model.graph, module)
    return model


def _reveal_constant(node: Node, module: GraphModule) -> None:
    """The exporter takes a constant's elements from its node's example, which is fake."""
    if isinstance(constant := getattr(module, str(node.target)), torch.Tensor):
        node.meta["val"] = constant
