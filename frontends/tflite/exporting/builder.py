"""The TFLite operators that are being collected."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any

from xdsl.ir import Block

from glow.dialects.types import onnx_type, tensor_type
from glow.frontends.tflite.exporting.kernels import require_kernel
from glow.frontends.tflite.flatbuffer import defaults_of
from glow.frontends.tflite.importing import values as imported
from glow.frontends.tflite.importing.nodes import Node, constant, results_of
from glow.frontends.tflite.importing.state import State
from glow.frontends.tflite.model import Model, Operator, Quantization, Shape, Subgraph, Tensor
from glow.frontends.tflite.schema import schema, type_of_dtype
from glow.support.arrays import DType


@dataclass
class Builder:
    """It finds the shapes of an operator's outputs by importing that again, so no operator has a second definition."""

    operators: list[Operator] = field(default_factory=list)
    """Of the current subgraph."""
    known: dict[Hashable, Tensor] = field(default_factory=dict)
    """What the current subgraph has computed and may be asked for again."""
    subgraphs: list[Subgraph] = field(default_factory=list)
    """Those that are finished. The main one will go before them."""
    label: str = "tensor"
    """The name of the node that is being exported."""
    _imported: dict[Tensor, imported.Value] = field(default_factory=dict)
    _arguments: Block = field(default_factory=Block)

    def tensor(self, dtype: DType, shape: Shape, quantization: Quantization | None = None) -> Tensor:
        return Tensor(self.label, type_of_dtype(dtype), shape, quantization)

    def add(
        self, name: str, inputs: Sequence[Tensor | None], outputs: Sequence[Tensor], **options: Any
    ) -> list[Tensor]:
        """Gives the outputs with their shapes."""
        operator = Operator(name, inputs, outputs, defaults_of(schema().options.get(name, "")) | options)
        operands = [tensor and self._value(tensor) for tensor in inputs]
        results = results_of(Node(operator, Model([]), State(self._arguments)), operands)
        shaped = [replace(tensor, shape=result.shape) for tensor, result in zip(outputs, results)]
        self._imported.update(zip(shaped, results))
        self.operators.append(replace(operator, outputs=shaped))
        require_kernel(self.operators[-1])
        return shaped

    def _value(self, tensor: Tensor) -> imported.Value:
        if tensor.data is not None:
            return constant(tensor)
        if tensor not in self._imported:
            type = tensor_type(tensor.shape, onnx_type(tensor.dtype))
            self._imported[tensor] = imported.Value.of(self._arguments.insert_arg(type, 0), tensor.quantization)
        return self._imported[tensor]

    @contextmanager
    def nested(self) -> Iterator[list[Operator]]:
        """Collects the operators of another subgraph."""
        outer = self.operators, self.known, self.label
        self.operators, self.known = [], {}
        try:
            yield self.operators
        finally:
            self.operators, self.known, self.label = outer

    def add_subgraph(self, inputs: Sequence[Tensor], outputs: Sequence[Tensor], operators: Sequence[Operator]) -> int:
        self.subgraphs.append(Subgraph(inputs, outputs, operators, f"{self.label}_{len(self.subgraphs)}"))
        return len(self.subgraphs)


_current: ContextVar[Builder] = ContextVar("builder")


def builder() -> Builder:
    return _current.get()


@contextmanager
def collecting() -> Iterator[Builder]:
    token = _current.set(Builder())
    try:
        yield builder()
    finally:
        _current.reset(token)
