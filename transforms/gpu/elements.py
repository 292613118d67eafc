"""Computes an element of a vector when a thread first needs it, by looking through the ops that make the vector.

A position may depend on the thread's number. The scalar ops go where their vector op stands, so loads keep their order.
An index stays symbolic, so that the addresses of neighbouring elements are seen to differ by a constant.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue

from glow.analysis.transfers import mask_counts
from glow.dialects.attributes import get
from glow.dialects.emitter import Emitter
from glow.dialects.index import Dim, Shape, delinearize, dot, row_major_strides, symbol
from glow.dialects.shapes import FOR_BOUNDS, INDEX_ARITHMETIC, constant_int, dim_of
from glow.dialects.types import I1, INDEX, element_type, is_float, is_vector, static_sizes
from glow.dialects.weights import constant_array
from glow.transforms.base import require
from glow.transforms.editing import add_carried, add_result, terminator_of
from glow.transforms.gpu.launches import ALONE, Threads, aligned, conditions_for, is_in_forall
from glow.transforms.gpu.memory import Memory

Element = SSAValue | Dim
Rule = Callable[["Elements", Any, Shape], Element]
RULES: dict[str, Rule] = {}


def rule(*names: str) -> Callable[[Rule], Rule]:
    def register(function: Rule) -> Rule:
        RULES.update(dict.fromkeys(names, function))
        return function

    return register


def is_elementwise(op: Operation) -> bool:
    return bool(op.operands) and op.name.startswith(("arith.", "math.", "vector.fma"))


class Elements:
    def __init__(self, launch: Operation, threads: Threads) -> None:
        self.launch, self.block_threads, self.memory = launch, threads, Memory(launch, threads)
        self.held: dict[Operation, Any] = {}
        """What the rule for an op has worked out once for all its elements."""
        self.loads: dict[Operation, dict[Shape, SSAValue]] = {}
        """By transfer and position."""
        self._known: dict[tuple[SSAValue, Shape], Element] = {}
        self._emitters: dict[Operation, Emitter] = {}
        self._unyielded: list[tuple[OpResult, OpResult, Shape]] = []

    def threads(self, op: Operation) -> Threads:
        return ALONE if is_in_forall(op) else self.block_threads

    def emitter(self, op: Operation) -> Emitter:
        if op not in self._emitters:
            self._emitters[op], owner = Emitter.at(op), op.parent_op()
            if owner is not None and owner is not self.launch:
                self._emitters[op].parent = self.emitter(owner)
        return self._emitters[op]

    def scalar(self, user: Operation, value: SSAValue, point: Shape) -> SSAValue:
        element = self.at(value, point)
        return element if isinstance(element, SSAValue) else self.emitter(user).index(element)

    def scalar_result(self, op: Operation) -> SSAValue:
        """For an op that makes a scalar of a vector."""
        require(op.name in RULES, f"kernels have no {op.name}")
        element = RULES[op.name](self, op, ())
        return element if isinstance(element, SSAValue) else self.emitter(op).index(element)

    def index(self, value: SSAValue, point: Shape = ()) -> Dim:
        element = self.at(value, point)
        assert not isinstance(element, SSAValue)
        return element

    def at(self, value: SSAValue, point: Shape) -> Element:
        """A scalar stands for all the elements."""
        if not is_vector(value.type):
            if value.type == INDEX and (value, ()) not in self._known:
                self._known[value, ()] = dim_of(value)
            return self._known.get((value, ()), value)
        # A long fused body would overflow the stack of a recursive walk.
        waiting = [value]
        while waiting:
            top = waiting[-1]
            operands = top.op.operands if isinstance(top, OpResult) and is_elementwise(top.op) else ()
            if (top, point) in self._known:
                waiting.pop()
            elif missing := [x for x in operands if is_vector(x.type) and (x, point) not in self._known]:
                waiting += missing
            else:
                self._note(top, point, self._computed(top, point))
        return self._known[value, point]

    def _note(self, value: SSAValue, point: Shape, element: Element) -> None:
        is_index = isinstance(element, SSAValue) and element.type == INDEX
        self._known[value, point] = symbol(element) if is_index and isinstance(element, SSAValue) else element

    def _computed(self, value: SSAValue, point: Shape) -> Element:
        op = value.block.parent_op() if isinstance(value, BlockArgument) else value.owner
        assert isinstance(op, Operation) and isinstance(value, BlockArgument | OpResult)
        require(self.launch.is_ancestor(op), "it uses a vector that the host computes")
        if op.name == "scf.for":
            position = value.index - 1 if isinstance(value, BlockArgument) else value.index
            return self._carry(op, position, point)[isinstance(value, OpResult)]
        if op.name == "scf.if" and isinstance(value, OpResult):
            result = add_result(op, element_type(value.type))
            for region in range(2):
                terminator = terminator_of(op, region)
                terminator.operands = [*terminator.operands, result]
            self._unyielded.append((value, result, point))
            return result
        require(is_elementwise(op) or op.name in RULES, f"kernels have no {op.name}")
        return (_elementwise if is_elementwise(op) else RULES[op.name])(self, op, point)

    def _carry(self, loop: Operation, position: int, point: Shape) -> tuple[SSAValue, SSAValue]:
        """The loop carries just the elements that are needed. What it yields for them is computed last."""
        argument, result = add_carried(loop, self.scalar(loop, loop.operands[FOR_BOUNDS + position], point))
        self._note(loop.regions[0].block.args[1 + position], point, argument)
        self._note(loop.results[position], point, result)
        self._unyielded.append((loop.results[position], result, point))
        return argument, result

    def finish(self) -> None:
        for vector, result, point in self._unyielded:
            for region in range(len(vector.op.regions)):
                terminator = terminator_of(vector.op, region)
                element = self.scalar(terminator, terminator.operands[vector.index], point)
                terminator.operands[result.index] = element


def _elementwise(elements: Elements, op: Operation, point: Shape) -> Element:
    type, operands = element_type(op.results[0].type), [elements.at(operand, point) for operand in op.operands]
    if op.name == "arith.select" and isinstance(operands[0], SSAValue) and constant_int(operands[0]) is not None:
        return operands[1 if constant_int(operands[0]) else 2]
    dims = [operand for operand in operands if not isinstance(operand, SSAValue)]
    if type == INDEX and op.name in INDEX_ARITHMETIC and (result := INDEX_ARITHMETIC[op.name](*dims)) is not None:
        return result
    scalars = [elements.scalar(op, operand, point) for operand in op.operands]
    return elements.emitter(op).pure("math.fma" if op.name == "vector.fma" else op.name, scalars, type, **op.properties)


@rule("arith.constant")
def _constant(elements: Elements, op: Operation, point: Shape) -> Element:
    array, type = constant_array(op.results[0]), element_type(op.results[0].type)
    assert array is not None
    is_uniform = array.tobytes() == array.flat[:1].tobytes() * array.size
    require(is_uniform or all(isinstance(x, int) for x in point), "threads cannot share a constant that varies")
    number = array.flat[0] if is_uniform else array[point]  # type: ignore[index]
    if type == INDEX:
        return int(number)
    return elements.emitter(op).constant(float(number) if is_float(type) else int(number), type)


@rule("ub.poison")
def _poison(elements: Elements, op: Operation, point: Shape) -> Element:
    return elements.emitter(op).constant(0, element_type(op.results[0].type))


@rule("vector.step")
def _step(elements: Elements, op: Operation, point: Shape) -> Element:
    return point[0]


@rule("vector.create_mask", "vector.constant_mask")
def _mask(elements: Elements, op: Operation, point: Shape) -> Element:
    emit = elements.emitter(op)
    conditions = conditions_for(emit, list(map(aligned, point, mask_counts(op.results[0]) or ())))
    holds = conditions.pop() if conditions else emit.constant(1, I1)
    for condition in conditions:
        holds = emit.pure("arith.andi", [holds, condition])
    return holds


def _before_broadcast(op: Operation, point: Shape) -> Shape:
    shape = static_sizes(op.operands[0].type)
    own = point[len(point) - len(shape) :]
    return tuple(0 if size == 1 else position for size, position in zip(shape, own))


def _before_shape_cast(op: Operation, point: Shape) -> Shape:
    """Axes at either end that it leaves alone keep their positions, even ones past the end."""
    old, new = static_sizes(op.operands[0].type), static_sizes(op.results[0].type)
    if [size for size in old if size != 1] == [size for size in new if size != 1]:
        kept = iter(position for position, size in zip(point, new) if size != 1)
        return tuple(0 if size == 1 else next(kept) for size in old)
    first = next(axis for axis, (a, b) in enumerate(zip(old, new)) if a != b)
    last = next(count for count, (a, b) in enumerate(zip(old[::-1], new[::-1])) if a != b)
    last = min(last, min(len(old), len(new)) - first - 1)
    changed = slice(first, len(new) - last)
    middle = delinearize(dot(point[changed], row_major_strides(new[changed])), old[first : len(old) - last])
    return (*point[:first], *middle, *point[changed.stop :])


def _before_transpose(op: Operation, point: Shape) -> Shape:
    order = get(op, "permutation")
    return tuple(point[order.index(axis)] for axis in range(len(order)))


MOVES: dict[str, Callable[[Operation, Shape], Shape]] = {
    "vector.broadcast": _before_broadcast,
    "vector.shape_cast": _before_shape_cast,
    "vector.transpose": _before_transpose,
}
"""For each op that only rearranges a vector, where an element of its result comes from."""


@rule(*MOVES)
def _moved(elements: Elements, op: Operation, point: Shape) -> Element:
    return elements.at(op.operands[0], MOVES[op.name](op, point))


@rule("vector.extract")
def _extract(elements: Elements, op: Operation, point: Shape) -> Element:
    require(len(op.operands) == 1, "kernels have no vector.extract at a position that varies")
    return elements.at(op.operands[0], (*get(op, "static_position"), *point))
