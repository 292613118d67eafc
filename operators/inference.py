"""Infers types op by op, for a frontend that needs them while it builds a graph."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from xdsl.ir import Block, SSAValue

from glow.dialects.emitter import Emitter
from glow.dialects.onnx.ops import OnnxOp
from glow.dialects.rewriting import retype
from glow.dialects.weights import INLINE_ELEMENTS
from glow.operators.graph import GraphLowering
from glow.operators.site import Site, building_at
from glow.operators.tensor import Tensor
from glow.operators.values import form_of
from glow.support.arrays import Array
from glow.support.dtypes import kind_of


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
