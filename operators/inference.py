"""Infers types op by op, for a frontend or a pass that needs them while it builds a graph."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from xdsl.dialects.builtin import UnrankedTensorType
from xdsl.ir import Block, Operation, SSAValue

from glow.dialects.emitter import Emitter
from glow.dialects.onnx.ops import ConstantOp, NoValueOp, OnnxOp
from glow.dialects.rewriting import retype
from glow.dialects.types import F32
from glow.dialects.verifier import verify
from glow.dialects.weights import INLINE_ELEMENTS, elements_attribute
from glow.operators.graph import GraphLowering
from glow.operators.site import Site, building_at
from glow.operators.tensor import Tensor
from glow.operators.values import form_of
from glow.support.arrays import Array
from glow.support.dtypes import kind_of
from glow.support.errors import EmitError, IRError, ModelError

__all__ = ["emit_onnx"]


class StepwiseInference:
    """Runs each op's definition into a scratch block."""

    def __init__(self, scratch: Block) -> None:
        self.graph = GraphLowering(Site(Emitter(scratch)))

    def infer(self, op: OnnxOp) -> None:
        # A definition may skip the results that nothing uses yet.
        user = self.graph.site.outer.op("onnx.Yield", op.results)
        values = self.graph.lower(op)
        user.operands = []
        for result, value in zip(op.results, values):
            del self.graph.values[result]
            self.graph.values[retype(result, form_of(value).type)] = value

    def integers(self, value: SSAValue) -> Array | None:
        known = self.graph.values.get(value)
        if not isinstance(known, Tensor) or kind_of(known.dtype) != "i":
            return None
        if not isinstance(known.size, int) or known.size > INLINE_ELEMENTS:
            return None
        with building_at(self.graph.site):
            elements = known.known_dims()
        if not all(isinstance(element, int) for element in elements):
            return None
        return np.array(elements).astype(known.dtype).reshape(known.static_shape)


@contextmanager
def inferring() -> Iterator[StepwiseInference]:
    scratch = Block()
    try:
        yield StepwiseInference(scratch)
    finally:
        scratch.drop_all_references()


def emit_onnx(
    emit: Emitter, name: str, operands: Sequence[SSAValue | Array | None], results: int = 1, **attributes: object
) -> Operation:
    """Creates an onnx op with this many results, and infers their types from its definition.

    An operand may also be a numpy array, which becomes a constant, or None, for one that is omitted.

    >>> split = emit_onnx(emit, "onnx.Split", [a, np.array([3, 5])], results=2, axis=1)
    >>> print(*split.result_types)
    tensor<4x3xf32> tensor<4x5xf32>
    """
    values = [_as_value(emit, operand) for operand in operands] if isinstance(operands, Sequence) else operands
    op = emit.op(name, values, [UnrankedTensorType(F32)] * results, **attributes)
    if not isinstance(op, OnnxOp):
        raise EmitError(f"emit_onnx makes the operators of the onnx dialect, and '{name}' is not one")
    try:
        verify(op)
        with inferring() as inference:
            inference.infer(op)
    except (IRError, ModelError) as error:
        raise EmitError(str(error)) from None
    return op


def _as_value(emit: Emitter, operand: SSAValue | Array | None) -> SSAValue:
    if operand is not None and not isinstance(operand, np.ndarray):
        return operand
    op = NoValueOp.new() if operand is None else ConstantOp.of(elements_attribute(operand))
    op.location = emit.location or op.location
    return emit.insert(op).results[0]
