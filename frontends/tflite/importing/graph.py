"""The block of onnx ops that is being built."""

from __future__ import annotations

import math
import re
from collections import ChainMap
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Protocol

from xdsl.ir import Attribute, Block, SSAValue
from xdsl.utils.exceptions import VerifyException

from glow.dialects.emitter import Emitter
from glow.dialects.onnx.ops import ConstantOp, NoValueOp, OnnxOp, onnx_attribute
from glow.dialects.onnx.schemas import schema_of
from glow.dialects.types import sizes
from glow.dialects.weights import INLINE_ELEMENTS, elements_attribute
from glow.support.arrays import Array
from glow.support.errors import ModelError
from glow.support.limits import MAX_RANK

LISTS = ("axes", "ends", "pads", "repeats", "shape", "sizes", "split", "starts", "steps")
"""The operands that have an element or two for each axis, or one for each result."""


class Inference(Protocol):
    """LiteRT works out shapes as it loads a model, so those in a file are often stale or missing."""

    def infer(self, op: OnnxOp) -> None:
        """Gives the results their types, or raises a `GlowError` if the operands do not fit."""

    def integers(self, value: SSAValue) -> Array | None:
        """The elements of a small tensor that follow from constants and static sizes."""


@dataclass(frozen=True)
class Graph:
    emit: Emitter
    inference: Inference
    known: ChainMap[Hashable, SSAValue] = field(default_factory=ChainMap)

    def nested(self, argument_types: Sequence[Attribute] = ()) -> Graph:
        return Graph(self.emit.nested(argument_types), self.inference, self.known.new_child())

    def once(self, key: Hashable, make: Callable[[], SSAValue]) -> SSAValue:
        if key not in self.known:
            self.known[key] = make()
        return self.known[key]

    def constant(self, array: Array, name: str) -> SSAValue:
        def make() -> SSAValue:
            identifier = re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_")[-48:]
            op = ConstantOp.of(
                elements_attribute(array, name=identifier if identifier[:1].isalpha() else f"w{identifier}")
            )
            op.location = self.emit.location or op.location
            return self.emit.insert(op).results[0]

        # The attribute keeps a large array alive, so its address cannot come to mean another.
        contents = array.tobytes() if array.size <= INLINE_ELEMENTS else (array.ctypes.data, array.strides)
        return self.once((array.dtype, array.shape, contents), make)

    def add(
        self,
        operator: str,
        operands: Sequence[SSAValue | None],
        types: Sequence[Attribute],
        attributes: dict[str, object],
        bodies: Sequence[Block] = (),
    ) -> OnnxOp:
        schema = schema_of(operator)
        assert schema is not None, operator
        if not any(parameter.is_variadic for parameter in schema.inputs):
            operands = [*operands, *[None] * (len(schema.inputs) - len(operands))]
        for parameter, x in zip(schema.inputs, operands):
            if x is not None and parameter.name in LISTS:
                # Inference reads each element, and a damaged shape may promise billions.
                count = math.prod(size or 1 for size in sizes(x.type))
                if count > max(2 * MAX_RANK, len(types)):
                    raise ModelError(f"has {count:,} elements in its {parameter.name}")
        given = [x or self.once(None, lambda: self.emit.insert(NoValueOp.new()).results[0]) for x in operands]
        op = self.emit.op(f"onnx.{operator}", given, types, *bodies)
        assert isinstance(op, OnnxOp)
        op.attributes.update((name, onnx_attribute(value)) for name, value in sorted(attributes.items()))
        try:
            op.verify_()
        except VerifyException as error:
            raise ModelError(f"becomes an onnx.{operator} whose {error}") from None
        return op


_current: ContextVar[Graph] = ContextVar("graph")


def graph() -> Graph:
    return _current.get()


@contextmanager
def building(target: Graph) -> Iterator[Block]:
    token = _current.set(target)
    try:
        yield target.emit.block
    finally:
        _current.reset(token)
