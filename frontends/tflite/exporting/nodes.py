"""Runs the definitions of the onnx ops in a block."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from xdsl.dialects.builtin import NameLoc, TensorType
from xdsl.ir import Block, Operation, SSAValue

from glow.dialects.locations import describe, located
from glow.dialects.onnx.ops import NONE, ConstantOp, NoValueOp, OnnxOp
from glow.dialects.types import dtype_of, element_type, sizes
from glow.dialects.weights import constant_array
from glow.frontends.tflite.exporting.builder import builder
from glow.frontends.tflite.exporting.registry import definitions
from glow.frontends.tflite.exporting.values import Value, working_type
from glow.frontends.tflite.model import Shape
from glow.support.arrays import DType
from glow.support.errors import GlowError, IRError, UnsupportedError


def result_shape(node: OnnxOp, position: int = 0) -> Shape:
    return sizes(node.results[position].type)


def result_dtype(node: OnnxOp, position: int = 0) -> DType:
    return dtype_of(element_type(node.results[position].type))


def _label(op: Operation) -> str:
    return str(op.location.desc.data) if isinstance(op.location, NameLoc) else op.name.removeprefix("onnx.")


@dataclass(frozen=True)
class Scope:
    """It carries on past an op that cannot be written, so that all of them can be named at once."""

    values: dict[SSAValue, Value] = field(default_factory=dict)
    refused: list[tuple[str, str]] = field(default_factory=list)
    """Each is an operator, with the reason if it has a definition, and a place."""

    def run(self, block: Block, arguments: Sequence[Value]) -> list[Value]:
        """Gives the operands of the block's terminator."""
        self.values.update(zip(block.args, arguments))
        *ops, terminator = block.ops
        for op in ops:
            if isinstance(op, ConstantOp) and (array := constant_array(op.results[0])) is not None:
                self.values[op.results[0]] = Value.of(array, _label(op))
            elif isinstance(op, OnnxOp):
                self._export(op)
            elif not isinstance(op, NoValueOp):
                raise IRError(located(op, "is not in the onnx dialect; only the onnx stage can be exported"))
        if any(operand not in self.values for operand in terminator.operands):
            raise UnsupportedError("gives something that is no tensor of known rank")
        return [self.values[operand] for operand in terminator.operands]

    def _export(self, op: OnnxOp) -> None:
        builder().label, operands = _label(op), [operand for operand in op.operands if operand.type != NONE]
        if op.operator not in definitions():
            self._refuse(op, op.operator)
        elif all(operand in self.values for operand in operands):
            try:
                if not all(isinstance(result.type, TensorType) or result.type == NONE for result in op.results):
                    raise UnsupportedError("gives something that is no tensor of known rank")
                inputs = [self.values.get(operand) for operand in op.operands]
                results = definitions()[op.operator](op, inputs, {"node": op, "scope": self})
                if any(result.first_use for result in op.results[len(results) :]):
                    raise UnsupportedError(f"is not supported with more than {len(results)} of its outputs")
                for position, (result, value) in enumerate(zip(op.results, results)):
                    if result.type != NONE:
                        self.values[result] = value.astype(result_dtype(op, position))
            except GlowError as error:
                self._refuse(op, f"{op.operator}, which {error}")
        elif not self.refused:
            self._refuse(op, f"{op.operator}, which takes something that is no tensor of known rank")

    def _refuse(self, op: OnnxOp, reason: str) -> None:
        self.refused.append((reason, describe(op.location) or "a node without a name"))
        for result in op.results:
            if isinstance(result.type, TensorType) and element_type(result.type).name != "onnx.String":
                dtype = working_type(np.dtype(dtype_of(element_type(result.type))))
                self.values[result] = Value.of(builder().tensor(dtype, sizes(result.type)))
        for inner in op.walk() if op.regions and op.operator not in definitions() else ():
            if inner is not op and isinstance(inner, OnnxOp) and inner.operator not in definitions():
                self.refused.append((inner.operator, describe(inner.location)))
