"""Operators with subgraphs, which become IF and WHILE."""

from collections.abc import Callable, Sequence

import numpy as np
from xdsl.ir import Block

from glow.dialects.onnx.ops import OnnxOp
from glow.dialects.types import sizes
from glow.frontends.tflite.exporting.nodes import Scope, result_dtype, result_shape
from glow.frontends.tflite.exporting.operators.indexing import gather
from glow.frontends.tflite.exporting.operators.slicing import concat
from glow.frontends.tflite.exporting.registry import exports
from glow.frontends.tflite.exporting.subgraphs import branch, loop
from glow.frontends.tflite.exporting.values import Value, as_value, emit, joined, sizes_of, working_type
from glow.frontends.tflite.model import Shape
from glow.support.arrays import DType
from glow.support.errors import UnsupportedError

Step = Callable[[Value, Sequence[Value]], Sequence[Value]]
"""From the number of a step and the states, to the next states and then what is collected."""


def zeros(shape: Value, dtype: DType) -> Value:
    return emit("FILL", shape, np.zeros((), working_type(dtype)), dtype=working_type(dtype))


def stored_at(stack: Value, step: Value, row: Value) -> Value:
    start = joined(step.reshape([1]), [0] * row.rank)
    return emit("DYNAMIC_UPDATE_SLICE", stack, row.unsqueeze(0), start)


def count_up(count: Value, first: Sequence[Value], step: Step, shapes: Sequence[Shape] = ()) -> list[Value]:
    """Runs `step` for each number below `count`."""
    return loop(
        [as_value(0), *first],
        lambda values: values[0] < count,
        lambda values: [values[0] + 1, *step(values[0], values[1:])],
        [(), *shapes],
    )[1:]


@exports("If")
def if_(condition: Value, *, then_branch: Block, else_branch: Block, scope: Scope) -> list[Value]:
    return branch(condition, lambda: scope.run(then_branch, ()), lambda: scope.run(else_branch, ()))


def _row_shape(shape: Shape, axis: int = 0) -> list[int]:
    row = [size for position, size in enumerate(shape) if position != axis % len(shape)]
    if None in row:
        raise UnsupportedError("is only supported with scan outputs of static shapes")
    return [size or 0 for size in row]


@exports("Loop")
def loop_(
    trips: Value | None, condition: Value | None, *first: Value, body: Block, node: OnnxOp, scope: Scope
) -> list[Value]:
    count, scanned = len(first), range(len(first), len(node.results))
    stacks = [Value.of(np.zeros([0, *_row_shape(result_shape(node, n))], result_dtype(node, n))) for n in scanned]
    limit = None if trips is None else trips.reshape([]).astype("int64")

    def goes_on(values: Sequence[Value]) -> Value:
        return values[1] if limit is None else values[1].apply("LOGICAL_AND", values[0] < limit)

    def step(values: Sequence[Value]) -> list[Value]:
        leading = (x.reshape([1] * len(sizes(argument.type))) for x, argument in zip(values[:2], body.args))
        holds, *results = scope.run(body, [*leading, *values[2 : 2 + count]])
        grown = (concat(stack, row.unsqueeze(0), axis=0) for stack, row in zip(values[2 + count :], results[count:]))
        return [values[0] + 1, holds.reshape([]), *results[:count], *grown]

    starts = Value.of(np.array(True)) if condition is None else condition.reshape([])
    shapes = [(), (), *(sizes(argument.type) for argument in body.args[2:]), *((None, *x.shape[1:]) for x in stacks)]
    return loop([Value.of(np.array(0, np.int64)), starts, *first, *stacks], goes_on, step, shapes)[2:]


@exports("Scan")
def scan(
    *inputs: Value,
    body: Block,
    num_scan_inputs: int,
    scan_input_axes: Sequence[int] | None,
    scan_input_directions: Sequence[int] | None,
    scan_output_axes: Sequence[int] | None,
    scan_output_directions: Sequence[int] | None,
    node: OnnxOp,
    scope: Scope,
) -> list[Value]:
    count, defaults = len(inputs) - num_scan_inputs, [0] * (len(inputs) + len(node.results))
    read = list(zip(inputs[count:], scan_input_axes or defaults, scan_input_directions or defaults))
    axis = read[0][0].axis(read[0][1])
    length = sizes_of(read[0][0], axis, axis + 1)
    total, axes = length.reshape([]), list(scan_output_axes or defaults)[: len(node.results) - count]
    rows = [_row_shape(result_shape(node, count + n), along) for n, along in enumerate(axes)]
    stacks = [zeros(joined(length, row), result_dtype(node, count + n)) for n, row in enumerate(rows)]

    def step(i: Value, carried: Sequence[Value]) -> list[Value]:
        items = (gather(x, total - 1 - i if is_reversed else i, axis=along) for x, along, is_reversed in read)
        results = scope.run(body, [*carried[:count], *items])
        written = zip(carried[count:], results[count:], scan_output_directions or defaults)
        return [
            *results[:count],
            *(stored_at(stack, total - 1 - i if back else i, row) for stack, row, back in written),
        ]

    finals = count_up(total, [*inputs[:count], *stacks], step, [sizes(x.type) for x in body.args[:count]])
    places = ((x, x.axis(along)) for x, along in zip(finals[count:], axes))
    return [*finals[:count], *(x.transpose(*range(1, n + 1), 0, *range(n + 1, x.rank)) for x, n in places)]
