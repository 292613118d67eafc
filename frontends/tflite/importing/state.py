"""What a model keeps from one run to the next. Each variable becomes an input and an output of the entry function."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field

import numpy as np
from xdsl.ir import Block

from glow.dialects.types import onnx_type, tensor_type
from glow.frontends.tflite.importing.values import Value
from glow.frontends.tflite.model import Quantization, Tensor
from glow.support.arrays import Array
from glow.support.errors import UnsupportedError

MAX_STATE_BYTES = 2**31


@dataclass(frozen=True)
class Handle:
    """The value of a resource tensor, which names a variable."""

    container: str
    name: str


@dataclass(frozen=True)
class Variable:
    name: str
    initial: Array
    argument: Value
    """What it holds as a run starts."""


@dataclass(frozen=True)
class State:
    entry: Block
    variables: dict[Hashable, Variable] = field(default_factory=dict)
    """By handle, or by variable tensor, in the order of the entry function's last arguments."""
    values: dict[Hashable, Value] = field(default_factory=dict)
    """What each holds at the point that has been reached."""

    def declare(self, key: Hashable, name: str, initial: Array, quantization: Quantization | None = None) -> Value:
        if initial.nbytes + sum(variable.initial.nbytes for variable in self.variables.values()) > MAX_STATE_BYTES:
            raise UnsupportedError(f"has variables of over {MAX_STATE_BYTES:,} bytes, which is the limit")
        argument = self.entry.insert_arg(tensor_type(initial.shape, onnx_type(initial.dtype)), len(self.entry.args))
        self.values[key] = Value.of(argument, quantization)
        self.variables[key] = Variable(name, initial, self.values[key])
        return self.values[key]

    def restore(self, earlier: Mapping[Hashable, Value]) -> None:
        """Goes back to what the variables held before a subgraph, which may have declared some more."""
        self.values.update({key: earlier.get(key, variable.argument) for key, variable in self.variables.items()})

    def read(self, key: Hashable, tensor: Tensor) -> Value:
        """A variable that is new is like `tensor`, and starts at zero."""
        if key in self.values:
            return self.values[key]
        q = tensor.quantization
        # As in LiteRT, only int8 variables start at their zero point.
        zero = q.zero if q and q.axis is None and tensor.type == "INT8" else np.zeros((), tensor.dtype)
        initial = np.broadcast_to(zero, [1 if size is None else size for size in tensor.shape])
        return self.declare(key, key.name if isinstance(key, Handle) else tensor.name, initial, q)
