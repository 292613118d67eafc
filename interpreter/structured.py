"""Evaluates a structured op. Every value in its body is an array with an axis for each loop."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from xdsl.ir import Operation, SSAValue

from glow.dialects.extensions.linalg_packing import Packing
from glow.dialects.index import Binary, Dim, Loop, as_loop
from glow.dialects.structured import Access, Structured
from glow.interpreter.arithmetic import REDUCERS
from glow.support.arrays import Array, DType

Body = Callable[[Sequence[Array], Sequence[Array], Sequence[SSAValue]], list[Array]]
"""Given the body's arguments and the loops' variables, computes the wanted values."""


def evaluate_structured(op: Structured, operands: Sequence[Array], body: Body) -> list[Array]:
    accesses = (*op.inputs, *op.outputs)
    sizes = {as_loop(s): size for access, x in zip(accesses, operands) for s, size in zip(access.subscripts, x.shape)}
    extents = [sizes[position] for position in range(len(op.is_reduction))]
    inputs, outputs = operands[: len(op.inputs)], operands[len(op.inputs) :]
    if 0 in extents:
        return list(outputs)
    grid = np.indices(extents, sparse=True)
    if op.is_regular and (not op.reduction_loops or (op.combiner and op.combiner[0] in REDUCERS)):
        return [_all_at_once(op, inputs, outputs[0], extents, grid, body)]
    results = [output.copy() for output in outputs]
    injective = all({*map(as_loop, output.subscripts)} >= {*op.parallel_loops} for output in op.outputs)
    serial = op.reduction_loops if injective else list(range(len(extents)))
    for step in np.ndindex(*(extents[position] for position in serial)):
        fixed = dict(zip(serial, step))
        point = [np.asarray(fixed.get(position, axis)) for position, axis in enumerate(grid)]
        arguments = [x[subscripts_at(access, point)] for access, x in zip(accesses, (*inputs, *results))]
        for access, result, value in zip(op.outputs, results, body(arguments, point, op.yielded)):
            where = subscripts_at(access, point)
            result[where] = value if np.ndim(result[where]) else value.item()
    return results


def evaluate_packing(op: Operation, operands: Sequence[Array]) -> Array:
    """For each element of the packed tensor, it finds the subscripts in the plain one."""
    assert isinstance(op, Packing)
    source, target = operands[:2]
    shape, count = operands[op.PACKED].shape, len(op.outer_axes)
    grid = np.indices(shape)
    subscripts = [grid[op.outer_axes.index(axis)] for axis in range(count)]
    for position, axis in enumerate(op.tiled_axes, count):
        subscripts[axis] = subscripts[axis] * shape[position] + grid[position]
    exists = np.all([x < size for x, size in zip(subscripts, operands[1 - op.PACKED].shape)], axis=0)
    elements = tuple(x[exists] for x in subscripts)
    result = np.full(target.shape, operands[2] if op.is_padded else 0, target.dtype)
    if op.name == "linalg.pack":
        result[exists] = source[elements]
    else:
        result[elements] = source[exists]
    return result


def _all_at_once(
    op: Structured, inputs: Sequence[Array], start: Array, extents: list[int], grid: Sequence[Array], body: Body
) -> Array:
    arguments = [_read(access, x, grid) for access, x in zip((*op.inputs, op.output), (*inputs, start))]
    # numpy adds the terms along most axes one by one.
    sum_type: DType = np.dtype(np.float64) if op.sums_floats else start.dtype
    if op.factors is not None:
        loops, factors = list(range(len(extents))), body(arguments, grid, op.factors)
        a, b = (np.broadcast_to(x.astype(sum_type), np.broadcast_shapes(x.shape, (1,) * len(loops))) for x in factors)
        # A loop that neither factor follows still repeats the terms.
        a = np.broadcast_to(a, [extent if other == 1 else own for extent, own, other in zip(extents, a.shape, b.shape)])
        sums = np.einsum(a, loops, b, loops, op.parallel_loops, optimize=True)
        value = (arguments[-1].astype(sum_type) + np.expand_dims(sums, op.reduction_loops)).astype(
            start.dtype, copy=False
        )
    elif op.combiner:
        combine, (terms,) = REDUCERS[op.combiner[0]], body(arguments, grid, [op.combiner[1]])
        total = combine.reduce(np.broadcast_to(terms, extents), tuple(op.reduction_loops), sum_type, keepdims=True)
        value = combine(arguments[-1].astype(sum_type), total).astype(start.dtype)
    else:
        (value,) = body(arguments, grid, op.yielded)
    # Only views from here on, so that a transposed weight is never copied.
    kept = [1 if reduces else extent for extent, reduces in zip(extents, op.is_reduction)]
    order = [position for position in map(as_loop, op.output.subscripts) if position is not None]
    return np.broadcast_to(value, kept).transpose(order + op.reduction_loops).reshape(start.shape)


def _read(access: Access, x: Array, grid: Sequence[Array]) -> Array:
    loops = [as_loop(subscript) for subscript in access.subscripts if not isinstance(subscript, int)]
    if None in loops or len(set(loops)) < len(loops):
        return np.asarray(x[subscripts_at(access, grid)])
    plain = [position for position in loops if position is not None]
    moving = x[(*(s if isinstance(s, int) else slice(None) for s in access.subscripts), ...)]
    absent = [position for position in range(len(grid)) if position not in plain]
    return np.expand_dims(moving.transpose(np.argsort(plain)), absent)


def subscripts_at(access: Access, point: Sequence[Array]) -> tuple[Any, ...]:
    return tuple(_value(subscript, point) for subscript in access.subscripts)


def _value(dim: Dim, point: Sequence[Array]) -> Any:
    if isinstance(dim, int):
        return dim
    total: Any = dim.constant
    for atom, weight in dim.terms.items():
        if isinstance(atom, Loop):
            total = total + point[atom.position] * weight
        else:
            assert isinstance(atom, Binary)
            quotient, remainder = divmod(_value(atom.lhs, point), _value(atom.rhs, point))
            total = total + (quotient if atom.kind == "floordiv" else remainder) * weight
    return total
