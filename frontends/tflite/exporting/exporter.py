"""Makes a model of the entry function."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, SSAValue

from glow.dialects.emitter import Emitter
from glow.dialects.locations import describe, located
from glow.dialects.module import entry_function, interface_of
from glow.dialects.onnx.ops import OnnxOp, unsupported_operators
from glow.dialects.state import read_state
from glow.dialects.types import sizes
from glow.dialects.weights import constant_array
from glow.frontends.tflite.exporting.builder import builder, collecting
from glow.frontends.tflite.exporting.fusion import optimized
from glow.frontends.tflite.exporting.kernels import TYPES, version_of
from glow.frontends.tflite.exporting.nodes import Scope
from glow.frontends.tflite.exporting.registry import definitions
from glow.frontends.tflite.exporting.subgraphs import own_tensors
from glow.frontends.tflite.exporting.values import Value, emit, working_type
from glow.frontends.tflite.importing.graph import Graph, Inference, building
from glow.frontends.tflite.importing.importer import DEFAULT_SIGNATURE
from glow.frontends.tflite.model import Model, Operator, Quantization, Signature, Subgraph, Tensor, unique_name
from glow.frontends.tflite.schema import type_of_dtype
from glow.support.arrays import Array
from glow.support.errors import IRError, UnsupportedError
from glow.support.interface import TensorInfo
from glow.support.version import VERSION

END_TYPES = (*TYPES, "FLOAT16", "FLOAT64")
"""Of inputs and outputs. Other floats are cast to and from float32."""
KEEPING_INTEGERS = ("Transpose", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Pad", "Slice", "Split", "Gather")


def export_model(module: ModuleOp, inferring: Callable[[], AbstractContextManager[Inference]]) -> Model:
    """The module's shapes must have been inferred, and its constants folded."""
    entry, interface, initial = entry_function(module), interface_of(module), read_state(module)
    if len(entry.body.blocks) != 1 or not entry.function_type.outputs:
        raise IRError(located(entry, "must be one block that returns something to be exported"))
    inputs, outputs = (infos[: len(infos) - len(initial)] for infos in (interface.inputs, interface.outputs))
    problems = [f"'{x.name}' {problem}" for x in (*inputs, *outputs) if (problem := _problem_with(x))]
    scope, scratch = Scope(), Block()
    with inferring() as inference, building(Graph(Emitter(scratch), inference)), collecting() as collected:
        given = [_input(info, argument) for info, argument in zip(inputs, entry.args) if not _problem_with(info)]
        handles = _declare_variables(interface.inputs[len(inputs) :], initial)
        variables = [_read(handle, array) for handle, array in zip(handles, initial)]
        results: list[Value] = []
        with suppress(UnsupportedError):
            if problems:
                scope.refused.extend(_without_definition(entry.body.block))
            else:
                results = scope.run(entry.body.block, [*map(_widened, given), *variables])
        if scope.refused or not results:
            lines = [*problems, *([unsupported_operators(scope.refused)] if scope.refused else [])]
            raise UnsupportedError("\n".join(["the model cannot be written as TFLite", *lines]))
        ends = own_tensors([_narrowed(x, info) for x, info in zip(results, outputs)], given)
        for handle, value in zip(handles, results[len(outputs) :]):
            collected.operators.append(Operator("ASSIGN_VARIABLE", [handle, value.tensor], []))
        main = Subgraph(given, ends, collected.operators)
    scratch.drop_all_references()
    names = [info.name for info in (*inputs, *outputs)]
    subgraphs = [_named(optimized(x), names if x is main else ()) for x in (main, *collected.subgraphs)]
    ends_by_name = (dict(zip(names, subgraphs[0].inputs)), dict(zip(names[len(inputs) :], subgraphs[0].outputs)))
    return Model(subgraphs, [Signature(DEFAULT_SIGNATURE, 0, *ends_by_name)], f"glow {VERSION}")


def _without_definition(block: Block) -> Iterator[tuple[str, str]]:
    found = (op for op in block.walk() if isinstance(op, OnnxOp) and op.operator not in definitions())
    return ((op.operator, describe(op.location)) for op in found)


def _problem_with(info: TensorInfo) -> str:
    if not info.is_plain:
        return "is a sequence or an optional, which TFLite lacks"
    return "" if type_of_dtype(info.dtype) in END_TYPES else f"has the element type {info.dtype}, which LiteRT lacks"


def _input(info: TensorInfo, argument: SSAValue) -> Tensor:
    return Tensor(info.name, type_of_dtype(info.dtype), sizes(argument.type), _quantization_of(argument))


def _quantization_of(value: SSAValue) -> Quantization | None:
    """What the model takes these integers to stand for."""
    for op in (use.operation for use in value.uses if use.index == 0 and isinstance(use.operation, OnnxOp)):
        if op.operator == "DequantizeLinear" and (zero := op.operand(2)) is not None:
            scale, point = constant_array(op.operands[1]), constant_array(zero)
            if scale is not None and point is not None and scale.size == 1 and point.itemsize <= 2:
                return Quantization(scale.reshape(()).astype(np.float32), point.reshape(()))
        elif op.operator in KEEPING_INTEGERS and (found := _quantization_of(op.results[0])):
            return found
    return None


def _widened(tensor: Tensor) -> Value:
    working = working_type(tensor.dtype)
    return Value.of(tensor) if working == tensor.dtype else emit("CAST", Value.of(tensor), dtype=working)


def _narrowed(x: Value, info: TensorInfo) -> Value:
    builder().label = info.name
    return x if x.dtype == info.dtype else emit("CAST", x, dtype=info.dtype)


def _declare_variables(infos: Sequence[TensorInfo], initial: Sequence[Array]) -> list[Tensor]:
    """Gives their handles. A subgraph that runs once gives them their first contents."""
    handles = [Tensor(info.name, "RESOURCE", ()) for info in infos]
    opening = [Operator("VAR_HANDLE", [], [x], {"container": "", "shared_name": x.name}) for x in handles]
    assignments = [Operator("ASSIGN_VARIABLE", [x, Value.of(array).tensor], []) for x, array in zip(handles, initial)]
    if handles:
        index = builder().add_subgraph([], [], [*opening, *assignments])
        builder().operators += [Operator("CALL_ONCE", [], [], {"init_subgraph_index": index}), *opening]
    return handles


def _read(handle: Tensor, like: Array) -> Value:
    value = builder().tensor(like.dtype, like.shape)
    builder().operators.append(Operator("READ_VARIABLE", [handle], [value]))
    return Value.of(value)


def _named(subgraph: Subgraph, names: Sequence[str]) -> Subgraph:
    """Its inputs and outputs get these names, its other tensors distinct ones, and its operators their versions."""
    taken: set[str] = set()
    ends = (*subgraph.inputs, *subgraph.outputs)
    renamed = {tensor: replace(tensor, name=unique_name(name, taken)) for tensor, name in zip(ends, names)}

    def new(tensor: Tensor) -> Tensor:
        if tensor not in renamed:
            renamed[tensor] = replace(tensor, name=unique_name(tensor.name, taken))
        return renamed[tensor]

    operators = [
        replace(x, inputs=[t and new(t) for t in x.inputs], outputs=list(map(new, x.outputs)), version=version_of(x))
        for x in subgraph.operators
    ]
    return Subgraph(list(map(new, subgraph.inputs)), list(map(new, subgraph.outputs)), operators, subgraph.name)
