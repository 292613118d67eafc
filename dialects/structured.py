"""Structured ops, which are loop nests whose subscripts are affine: how to read one, and how to build one.

Nearly every transformation of linalg in Glow is the same move: open a `Tracer` for the new op, and replay the old op's
body in it with `Structured.evaluate`, deciding what each read of an operand becomes.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from xdsl.dialects.builtin import AffineMapAttr, ArrayAttr, ShapedType, bf16
from xdsl.dialects.linalg.abstract_ops import LinalgStructuredOperation
from xdsl.dialects.linalg.attrs import IteratorType, IteratorTypeAttr
from xdsl.ir import Attribute, Block, Operation, OpResult, SSAValue

from glow.dialects import shaped
from glow.dialects.affine import from_map, identity, is_affine, to_map
from glow.dialects.attributes import get, integer
from glow.dialects.emitter import APPROXIMATE, Emitter, Values, segment_sizes, uniform_attribute
from glow.dialects.index import Atom, Dim, Loop, Shape, as_loop, at, bounds, loop, loops_in
from glow.dialects.locations import located
from glow.dialects.shapes import Window, producer, shape_of
from glow.dialects.types import (
    F32,
    I1,
    I32,
    INDEX,
    bit_width,
    element_bytes,
    element_type,
    is_memref,
    is_tensor,
    rank,
    sizes,
)
from glow.support.errors import IRError

__all__ = ["Access", "Structured", "Tracer", "fill", "transposed"]


class Access(NamedTuple):
    """An operand, and its subscripts in terms of the loops.

    >>> data = Structured.of(matmul).inputs[0]
    >>> data.loops, data.at([1, 2, 3]) == Access(a, (1, 3))
    ({0, 2}, True)
    """

    value: SSAValue
    subscripts: Shape

    @property
    def loops(self) -> set[int]:
        """The positions of the loops that the subscripts depend on."""
        return loops_in(self.subscripts)

    def at(self, point: Sequence[Dim]) -> Access:
        """The same access at one point of the loops."""
        return Access(self.value, at(self.subscripts, point))

    def is_contiguous_in(self, position: int) -> bool:
        """Whether a step of that loop is a step to the next element of a row-major array."""
        moving = [axis for axis, subscript in enumerate(self.subscripts) if position in loops_in([subscript])]
        if len(moving) != 1 or any(size != 1 for size in sizes(self.value.type)[moving[0] + 1 :]):
            return False
        return position not in loops_in([self.subscripts[moving[0]] - loop(position)])


Read = Callable[[Access], SSAValue]


@dataclass(frozen=True)
class Structured:
    """A uniform view of `linalg.generic`, the named linalg ops and `memref.copy`.

    >>> op = Structured.of(matmul)
    >>> op.extents, op.reduction_loops, op.is_contraction
    ((4, 16, 8), [2], True)
    """

    op: Operation
    """The op that this is a view of."""
    inputs: tuple[Access, ...]
    """An access for each operand that it only reads."""
    outputs: tuple[Access, ...]
    """An access for each operand that it writes."""
    is_reduction: tuple[bool, ...]
    """For each loop, whether it is a reduction."""
    body: Block
    """It computes one point of the loops, and has an argument for each input and output."""

    @staticmethod
    def of(op: Operation | Block | None) -> Structured | None:
        """None if the op is not a structured one."""
        if isinstance(op, LinalgStructuredOperation):
            maps, kinds = _loops_of(op.get_indexing_maps(), op.get_iterator_types())
            accesses, split = tuple(map(Access, op.operands, maps)), len(op.inputs)
            return Structured(op, accesses[:split], accesses[split:], kinds, op.regions[0].block)
        if isinstance(op, Operation) and op.name == "memref.copy":
            source, target = (Access(operand, identity(rank(operand.type))) for operand in op.operands)
            body = _copy_body(element_type(source.value.type))
            return Structured(op, (source,), (target,), (False,) * len(source.subscripts), body)
        return None

    @property
    def output(self) -> Access:
        """The only output."""
        (output,) = self.outputs
        return output

    @property
    def parallel_loops(self) -> list[int]:
        """The positions of the loops whose points are independent."""
        return [position for position, reduces in enumerate(self.is_reduction) if not reduces]

    @property
    def reduction_loops(self) -> list[int]:
        """The positions of the loops along which it combines terms."""
        return [position for position, reduces in enumerate(self.is_reduction) if reduces]

    @property
    def yielded(self) -> Values:
        """The values that the body gives for the outputs."""
        assert self.body.last_op is not None
        return self.body.last_op.operands

    @property
    def read_inputs(self) -> list[Access]:
        """The inputs whose elements the body uses. Others only give a loop its extent."""
        return [access for access, argument in zip(self.inputs, self.body.args) if argument.first_use]

    @property
    def reads_output(self) -> bool:
        return any(argument.first_use for argument in self.body.args[len(self.inputs) :])

    @cached_property
    def extents(self) -> Shape:
        """The length of each loop."""
        found: dict[int | None, Dim] = {}
        for access in (*self.outputs, *self.inputs):
            for subscript, size in zip(access.subscripts, shape_of(access.value)):
                position = as_loop(subscript)
                if position not in found or _is_better_known(size, found[position]):
                    found[position] = size
        if missing := [position for position in range(len(self.is_reduction)) if position not in found]:
            raise IRError(located(self.op, f"has no operand that gives loop d{missing[0]} its extent"))
        return tuple(found[position] for position in range(len(self.is_reduction)))

    @cached_property
    def is_regular(self) -> bool:
        """Whether it has one output, of which each point of the parallel loops writes an element of its own.

        The optimising passes leave every other op to the plain lowering.
        """
        if len(self.outputs) != 1 or not self.has_plain_body:
            return False
        subscripts = zip(self.output.subscripts, sizes(self.output.value.type))
        loops = [as_loop(subscript) for subscript, size in subscripts if not (subscript == 0 and size == 1)]
        return len(loops) == len(self.parallel_loops) and set(loops) == set(self.parallel_loops)

    @property
    def has_plain_body(self) -> bool:
        return all(map(_is_plain, self.body.ops))

    @cached_property
    def is_on_tensors(self) -> bool:
        """Whether it touches no buffer."""
        return not any(is_memref(operand.type) for op in self.op.walk() for operand in op.operands)

    @property
    def is_elementwise(self) -> bool:
        """Whether it computes each element of its output once, from its inputs alone."""
        return not self.reduction_loops and self.is_regular and not self.reads_output

    @property
    def only_moves_data(self) -> bool:
        """Whether it is a transpose, a broadcast or a fill: an op that costs nothing to repeat."""
        return self.is_elementwise and all(op.name in ("arith.constant", "linalg.yield") for op in self.body.ops)

    @property
    def is_contraction(self) -> bool:
        """Whether it sums products of its first two inputs, data and weights, as a matmul or a convolution does.

        Either may be widened first. Narrow weights may be decoded in any way, with further inputs such as their scales.
        """
        return self.factors is not None

    @property
    def integer_types(self) -> tuple[str, str] | None:
        """For a contraction that only widens its two inputs to i32: their types, such as "uint8" and "int8"."""
        return None if self.sums_floats else self.narrow_types

    @property
    def narrow_types(self) -> tuple[str, str] | None:
        """Likewise for one that widens them to i32 or to f32."""
        if self.factors is None:
            return None
        data, weights = (producer(factor, *WIDENINGS) for factor in self.factors)
        if not (data and weights and weights.operands[0] is self.body.args[1]):
            return None
        return (narrow_type_of(data), narrow_type_of(weights)) if data.results[0].type in (I32, F32) else None

    @cached_property
    def factors(self) -> tuple[SSAValue, SSAValue] | None:
        """What a contraction's body multiplies: the element of the data, and that of the weights."""
        combiner = self.combiner
        if combiner is None or combiner[0] not in ("arith.addf", "arith.addi") or len(self.inputs) < 2:
            return None
        multiply, (data, weights) = producer(combiner[1], "arith.mulf", "arith.muli"), self.body.args[:2]
        if multiply is None or not data.has_one_use() or not weights.first_use:
            return None
        for a, b in (multiply.operands, multiply.operands[::-1]):
            widening = producer(a, *WIDENINGS, "arith.sitofp")
            if a is not b and (widening.operands[0] if widening else a) is data:
                return (a, b) if b is weights or element_bytes(weights.type) < element_bytes(b.type) else None
        return None

    @property
    def combiner(self) -> tuple[str, SSAValue] | None:
        """For a reduction that may be reordered: the op that combines terms, and the term."""
        if len(self.outputs) != 1 or not self.reduction_loops:
            return None
        accumulator, last = self.body.args[-1], producer(self.yielded[0], *COMBINERS)
        if last is None or accumulator.get_user_of_unique_use() is not last or not last.results[0].has_one_use():
            return None
        return last.name, next(operand for operand in last.operands if operand is not accumulator)

    @property
    def sums_floats(self) -> bool:
        """Whether it is a reduction that only adds floats."""
        return self.combiner is not None and self.combiner[0] == "arith.addf"

    @cached_property
    def multiply_add(self) -> tuple[Operation, ...]:
        """In a sum of products, the multiplication and the addition. No other two ops of a body may be fused."""
        multiply = producer(self.combiner[1], "arith.mulf") if self.combiner and self.sums_floats else None
        add = producer(self.yielded[0], "arith.addf") if multiply else None
        return (multiply, add) if multiply and add else ()

    @cached_property
    def mask(self) -> int | None:
        """For a sum of `select(flag, term, -0.0)` whose flag is the same for all the terms: that input's position.

        Where the flag is false the sum keeps its initial value, so its loops need not run.
        """
        select = producer(self.combiner[1], "arith.select") if self.combiner and self.sums_floats else None
        zero = producer(select.operands[2], "arith.constant") if select else None
        if select is None or zero is None or zero.properties["value"] != uniform_attribute(-0.0, zero.results[0].type):
            return None
        for position, (access, argument) in enumerate(zip(self.inputs, self.body.args)):
            if argument is select.operands[0] and access.subscripts and access.loops.isdisjoint(self.reduction_loops):
                return position
        return None

    def point_writing(self, subscripts: Sequence[Dim]) -> list[Dim]:
        """The point of a regular op's loops that writes this element of the output, with reduction loops at 0."""
        point: list[Dim] = [0] * len(self.is_reduction)
        for own, given in zip(self.output.subscripts, subscripts):
            if (position := as_loop(own)) is not None:
                point[position] = given
        return point

    def evaluate(self, emit: Emitter, point: Sequence[Dim], read: Read, accumulators: Values = ()) -> list[SSAValue]:
        """Emits the body at one point of the loops, and gives what it yields.

        `read` gives each input's element. The outputs' elements are `accumulators`, or else are read too.
        """
        values: dict[SSAValue, SSAValue] = dict(zip(self.body.args[len(self.inputs) :], accumulators))
        for argument, access in zip(self.body.args, (*self.inputs, *self.outputs)):
            if argument.first_use and argument not in values:
                is_array = is_tensor(access.value.type) or is_memref(access.value.type)
                values[argument] = read(access.at(point)) if is_array else _scalar(emit, access.value)
        for op in self.body.ops:
            if op.name == "linalg.index":
                values[op.results[0]] = emit.index(point[get(op, "dim")])
            elif op.name == "arith.constant":
                values[op.results[0]] = _scalar(emit, op.results[0])
            elif op is not self.body.last_op:
                for nested in list(emit.insert(op.clone(values)).walk()):
                    if nested.name == "linalg.index":
                        nested.results[0].replace_all_uses_with(Emitter.at(nested).index(point[get(nested, "dim")]))
                        nested.detach()
                        nested.erase()
        return [values.get(value, value) for value in self.yielded]


WIDENINGS = ("arith.extf", "arith.extsi", "arith.extui")
COMBINERS = (
    *("arith.addf", "arith.mulf", "arith.maximumf", "arith.minimumf", "arith.maxnumf", "arith.minnumf"),
    *("arith.addi", "arith.muli", "arith.maxsi", "arith.minsi", "arith.maxui", "arith.minui"),
    *("arith.andi", "arith.ori", "arith.xori"),
)
"""The associative and commutative ops."""


def identity_of(combiner: str, type: Attribute) -> float:
    """The term that changes nothing."""
    half = 2 ** (bit_width(type) - 1)
    floats = {"addf": -0.0, "maximumf": -math.inf, "minimumf": math.inf, "maxnumf": math.nan, "minnumf": math.nan}
    integers = {"muli": 1, "andi": -1, "minui": -1, "maxsi": -half, "minsi": half - 1}
    return (floats | integers | {"mulf": 1.0}).get(combiner.removeprefix("arith."), 0)


def _is_better_known(size: Dim, other: Dim) -> bool:
    """Of two spellings of one size, a number is best, and then the one with the tighter bound."""
    return not isinstance(other, int) and (isinstance(size, int) or bounds(size)[1] < bounds(other)[1])


def narrow_type_of(extension: Operation) -> str:
    """Of what it widens. Only a float whose denormals may count as zero is "bfloat16"."""
    if extension.name == "arith.extf":
        may_flush = extension.properties.get("fastmath") == APPROXIMATE
        return "bfloat16" if may_flush and element_type(extension.operands[0].type) == bf16 else "float"
    return f"{'uint' if extension.name == 'arith.extui' else 'int'}{bit_width(extension.operands[0].type)}"


def _is_plain(op: Operation) -> bool:
    """Whether an op in a body is scalar arithmetic or a load, which can be moved, repeated and vectorised."""
    if op.name.startswith(("arith.", "math.")):
        return len(op.results) == 1 and not isinstance(op.results[0].type, ShapedType)
    return op.name in (
        "linalg.index",
        "linalg.yield",
        "tensor.extract",
        "memref.load",
        "tensor.dim",
        "memref.dim",
        "affine.apply",
    )


def _scalar(emit: Emitter, value: SSAValue) -> SSAValue:
    """A scalar for use in `emit`'s block: a constant is made anew there."""
    op = producer(value, "arith.constant")
    return emit.pure("arith.constant", (), value.type, value=op.properties["value"]) if op else value


@cache
def _copy_body(element: Attribute) -> Block:
    body = Block(arg_types=[element, element])
    Emitter(body).op("linalg.yield", body.args[:1])
    return body


class _BodyEmitter(Emitter):
    def atom(self, atom: Atom) -> SSAValue:
        if isinstance(atom, Loop):
            return self.pure("linalg.index", (), INDEX, dim=integer(atom.position))
        return super().atom(atom)


class Tracer:
    """Builds a `linalg.generic` from the reads that its body makes.

    The op has its parallel loops first, and no loop of extent 1: that loop's entry in `point` is 0.

    >>> tracer = Tracer(emit, [8, 4])
    >>> i, j = tracer.point
    >>> element = tracer.body.pure("arith.negf", [tracer.read(Access(a, (j, i)))])
    >>> print(tracer.generate([8, 4], element).type)
    tensor<8x4xf32>
    """

    def __init__(self, outer: Emitter, parallel: Sequence[Dim], reduction: Sequence[Dim] = ()) -> None:
        """It takes the extents of the loops. `point` then has their variables, and `body` is the body's emitter."""
        self.outer = outer
        self.body: Emitter = _BodyEmitter(Block(), outer.location)
        self.extents = [extent for extent in (*parallel, *reduction) if extent != 1]
        self._is_reduction = tuple(position >= sum(x != 1 for x in parallel) for position in range(len(self.extents)))
        variables = iter(identity(len(self.extents)))
        self.point: Shape = tuple(0 if extent == 1 else next(variables) for extent in (*parallel, *reduction))
        self._inputs: dict[Access, SSAValue] = {}

    @classmethod
    def with_loops(cls, outer: Emitter, extents: Sequence[Dim], is_reduction: Sequence[bool]) -> Tracer:
        """For an op that has exactly these loops, in this order."""
        tracer = cls(outer, ())
        tracer.extents, tracer._is_reduction = list(extents), tuple(is_reduction)
        tracer.point = identity(len(extents))
        return tracer

    def read(self, access: Access) -> SSAValue:
        """An element of an array. Affine subscripts make it an input, and others a load in the body."""
        element = element_type(access.value.type)
        if not all(map(is_affine, access.subscripts)):
            name = "tensor.extract" if is_tensor(access.value.type) else "memref.load"
            return self.body.pure(name, [access.value, *self.body.indices(access.subscripts)], element)
        if access not in self._inputs:
            self._inputs[access] = self.body.block.insert_arg(element, len(self._inputs))
        return self._inputs[access]

    def accumulator(self, element: Attribute) -> SSAValue:
        """The current element of the next output."""
        return self.body.block.insert_arg(element, len(self.body.block.args))

    def finish(self, outputs: Sequence[Access], yielded: Values) -> Operation:
        """Creates the op, which writes `yielded` to `outputs`."""
        block = self.body.block
        for output in outputs[len(block.args) - len(self._inputs) :]:
            self.accumulator(element_type(output.value.type))
        self.body.op("linalg.yield", yielded)
        for op in reversed(list(block.ops)[:-1]):
            if not op.regions and op.results and not any(result.first_use for result in op.results):
                block.erase_op(op)
        for access, argument in list(self._inputs.items()):
            if not argument.first_use:
                block.erase_arg(self._inputs.pop(access))  # type: ignore[arg-type]
        self._give_every_loop_an_extent(outputs)
        accesses = [*map(self._trimmed, self._inputs), *outputs]
        count = len(self.extents)
        return self.outer.op(
            "linalg.generic",
            [access.value for access in accesses],
            [output.value.type for output in outputs if is_tensor(output.value.type)],
            block,
            indexing_maps=ArrayAttr([to_map(count, access.subscripts) for access in accesses]),
            iterator_types=_iterator_types(self._is_reduction),
            operandSegmentSizes=segment_sizes(len(self._inputs), len(outputs)),
        )

    def generate(self, shape: Sequence[Dim], element: SSAValue, subscripts: Sequence[Dim] | None = None) -> SSAValue:
        """Creates an op that yields `element` into a new tensor, by default at `point`."""
        target = shaped.empty(self.outer, shape, element.type)
        if isinstance(element, OpResult) and element.op.name == "arith.constant" and element.type != INDEX:
            return fill(self.outer, _scalar(self.outer, element), target).results[0]
        output = Access(target, tuple(self.point if subscripts is None else subscripts))
        return self.finish([output], [element]).results[0]

    def _give_every_loop_an_extent(self, outputs: Sequence[Access]) -> None:
        """A loop that only appears in sums, as a pooling window does, needs an operand that has just its shape."""
        plain = {as_loop(subscript) for access in (*self._inputs, *outputs) for subscript in access.subscripts}
        if missing := [position for position in range(len(self.extents)) if position not in plain]:
            new = shaped.empty if is_tensor(outputs[0].value.type) else shaped.allocate
            window = new(self.outer, [self.extents[position] for position in missing], I1)
            self.read(Access(window, tuple(map(loop, missing))))

    def _trimmed(self, access: Access) -> Access:
        """Linalg requires an axis that a loop indexes directly to be no longer than the loop."""
        static = sizes(access.value.type)
        wanted = {
            axis: self.extents[position]
            for axis, position in enumerate(map(as_loop, access.subscripts))
            if position is not None and isinstance(static[axis], int) and isinstance(self.extents[position], int)
        }
        if all(static[axis] == extent for axis, extent in wanted.items()):
            return access
        lengths = [wanted.get(axis, size) for axis, size in enumerate(shape_of(access.value))]
        return Access(
            shaped.take(self.outer, access.value, Window.dense([0] * len(lengths), lengths)), access.subscripts
        )


def fill(emit: Emitter, value: SSAValue, target: SSAValue) -> Operation:
    """A `linalg.fill`, which sets every element of a tensor or a buffer to a scalar.

    >>> print(fill(emit, x, empty(emit, [2, 2], F32)).results[0].type)
    tensor<2x2xf32>
    """
    body = Block(arg_types=[value.type, value.type])
    Emitter(body, emit.location).op("linalg.yield", body.args[:1])
    types = [target.type] if is_tensor(target.type) else []
    return emit.op("linalg.fill", [value, target], types, body, operandSegmentSizes=segment_sizes(1, 1))


def transposed(emit: Emitter, value: SSAValue, order: Sequence[int]) -> SSAValue:
    """A copy of a tensor whose axis `i` is the axis `order[i]` of the original.

    >>> print(transposed(emit, rows, [1, 0]).type)
    tensor<8x?xf32>
    """
    shape = [shape_of(value)[axis] for axis in order]
    tracer = Tracer(emit, shape)
    subscripts = tuple(tracer.point[order.index(axis)] for axis in range(len(order)))
    return tracer.generate(shape, tracer.read(Access(value, subscripts)))


@cache
def _loops_of(
    maps: ArrayAttr[AffineMapAttr], kinds: ArrayAttr[IteratorTypeAttr]
) -> tuple[tuple[Shape, ...], tuple[bool, ...]]:
    """The subscripts of each operand, and whether each loop is a reduction."""
    return tuple(from_map(map.data) for map in maps), tuple(kind.data != IteratorType.PARALLEL for kind in kinds)


@cache
def _iterator_types(is_reduction: tuple[bool, ...]) -> Attribute:
    return ArrayAttr([IteratorTypeAttr.reduction() if kind else IteratorTypeAttr.parallel() for kind in is_reduction])
