"""Finds the shapes of onnx ops by running their definitions, into a block that is then thrown away."""

from collections.abc import Callable, Sequence

from xdsl.dialects.builtin import ModuleOp, TensorType
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue

from glow.dialects.attributes import get
from glow.dialects.emitter import Emitter
from glow.dialects.module import find_entry, read_interface, refined, write_interface
from glow.dialects.onnx.ops import NONE, ConstantOp, OnnxOp
from glow.dialects.rewriting import blocks_in, ops_in, replace, retype, update_signature
from glow.dialects.types import onnx_type, tensor_type
from glow.dialects.weights import elements_attribute, name_of
from glow.lowering.onnx_to_linalg.conversion import GraphLowering, is_supported
from glow.lowering.onnx_to_linalg.site import building_at
from glow.lowering.onnx_to_linalg.tensor import Tensor
from glow.support.arrays import Array
from glow.support.errors import UnsupportedError
from glow.support.interface import Interface

Fold = Callable[[OnnxOp, Sequence[Tensor], Sequence[Operation]], Sequence[Array] | None]
"""Given an op, what its results became and the ops emitted for it, gives the results' values if it can."""


def propagate(function: FuncOp, fold: Fold = lambda *_: None) -> None:
    """Gives each op's results the types that its definition implies, and replaces those that `fold` has values for."""
    module = function.parent_op()
    assert isinstance(module, ModuleOp)
    if not any(isinstance(op, OnnxOp) for op in ops_in(function)):
        return
    is_called = any(op.name == "func.call" and get(op, "callee") == function.sym_name.data for op in ops_in(module))
    may_change = ("onnx.",) if is_called or len(function.body.blocks) > 1 else ("onnx.", "func.return")
    for block in blocks_in(function):
        scratch = Block()
        try:
            graph = GraphLowering(function, Emitter(scratch))
            for op in list(block.ops):
                if isinstance(op, OnnxOp) and is_supported(op):
                    _visit(op, graph, fold, may_change)
        finally:
            scratch.drop_all_references()
    update_signature(function)
    if find_entry(module) is function and (interface := read_interface(module)):
        outputs = tuple(map(refined, interface.outputs, function.function_type.outputs))
        if len(outputs) == len(interface.outputs):
            write_interface(module, Interface(interface.inputs, outputs))


def _visit(op: OnnxOp, graph: GraphLowering, fold: Fold, may_change: tuple[str, ...]) -> None:
    scratch = graph.site.outer.block
    if not all(operand.type == NONE or isinstance(operand.type, TensorType) for operand in op.operands):
        return
    last = scratch.last_op
    try:
        tensors = graph.lower(op)
    except UnsupportedError:
        return
    emitted, current = [], scratch.first_op if last is None else last.next_op
    while current is not None:
        emitted.append(current)
        current = current.next_op
    with building_at(graph.site):
        arrays = fold(op, tensors, emitted)

    def fits(result: SSAValue, type: object) -> bool:
        return result.type == type or all(use.operation.name.startswith(may_change) for use in result.uses)

    for result, tensor in zip(op.results, tensors):
        type = tensor_type(tensor.shape, onnx_type(tensor.dtype))
        if result.type != NONE and fits(result, type):
            del graph.tensors[result]
            graph.tensors[retype(result, type)] = tensor
    if arrays is not None:
        constants = [ConstantOp.of(elements_attribute(array, name=name_of(*op.operands))) for array in arrays]
        if all(result.type == NONE or fits(result, c.results[0].type) for result, c in zip(op.results, constants)):
            for constant in constants:
                constant.location = op.location
                Emitter.at(op).insert(constant)
            replace(op, [constant.results[0] for constant in constants])
