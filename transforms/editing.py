"""Small edits that many transformations make."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from xdsl.ir import Attribute, Operation, OpResult, SSAValue, SSAValues

from glow.analysis.order import depth_first
from glow.dialects.emitter import Emitter, Values
from glow.dialects.index import Dim
from glow.dialects.rewriting import free_values, is_dead, is_pure, replace, retype
from glow.dialects.shapes import FOR_BOUNDS, loop_arguments, shape_of
from glow.dialects.structured import Access, Structured, Tracer
from glow.dialects.types import element_type, is_memref, rank


def discard(op: Operation, values: Values = ()) -> None:
    """Replaces an op by these values, and erases whatever only that op needed."""
    released = free_values([op])
    replace(op, values)
    erase_if_dead(*released)


def erase_if_dead(*values: SSAValue) -> None:
    released = list(values)
    while released:
        value = released.pop()
        if isinstance(value, OpResult) and value.op.parent is not None and is_dead(value.op):
            released += free_values([value.op]) if value.op.regions else value.op.operands
            replace(value.op)


def replay(
    op: Structured,
    tracer: Tracer,
    point: Sequence[Dim],
    outputs: Sequence[Access],
    moved: Callable[[Access], Access] = lambda access: access,
) -> Operation:
    """Finishes the tracer's op with the body of `op` at `point`. `moved` says where each element is now read from."""
    accumulators = [tracer.accumulator(element_type(output.value.type)) for output in outputs]
    yielded = op.evaluate(tracer.body, point, lambda access: tracer.read(moved(access)), accumulators)
    new = tracer.finish(outputs, yielded)
    new.attributes.update(op.op.attributes)
    new.location = op.op.location
    return new


@dataclass(frozen=True)
class LoopNest:
    """Loops within each other, each of which yields what the next one gives."""

    loops: list[Operation]
    counters: list[Dim]
    emit: Emitter
    """For the innermost body."""
    carried: Values
    """As the innermost body has them."""

    @staticmethod
    def open(emit: Emitter, steps: Iterable[tuple[Dim, Dim]], carried: Values) -> "LoopNest":
        """Each loop goes from 0 to a stop, by a step."""
        loops: list[Operation] = []
        counters = []
        for stop, step in steps:
            loop, emit, counter = emit.open_for(0, stop, step, carried)
            if loops:
                terminator_of(loops[-1]).operands = loop.results
            loops.append(loop)
            counters.append(counter)
            carried = loop_arguments(loop)
        return LoopNest(loops, counters, emit, carried)

    def close(self, yielded: Values) -> Values:
        """Gives the results of the whole nest."""
        if not self.loops:
            return yielded
        terminator_of(self.loops[-1]).operands = yielded
        return self.loops[0].results


def copied(emit: Emitter, source: SSAValue, target: SSAValue) -> SSAValue:
    """Copies a whole array by a structured op, and gives the target as it then is."""
    if is_memref(target.type):
        emit.op("memref.copy", [source, target])
        return target
    tracer = Tracer.with_loops(emit, shape_of(target), [False] * rank(target.type))
    element = tracer.read(Access(source, tracer.point))
    return tracer.finish([Access(target, tracer.point)], [element]).results[0]


def with_operands(emit: Emitter, op: Structured, operands: Values) -> Operation:
    """A copy of the op that works on other arrays."""
    new = emit.insert(op.op.clone())
    new.operands = operands
    for result, output in zip(new.results, operands[len(op.inputs) :]):
        retype(result, output.type)
    return new


def maker_of(value: SSAValue) -> Operation:
    assert isinstance(value, OpResult)
    return value.op


def structured(op: Operation) -> Structured:
    found = Structured.of(op)
    assert found is not None
    return found


def sort_ops(parent: Operation) -> None:
    """Puts the ops inside in an order that follows from the dataflow alone, so that equal code has equal text."""
    for block in parent.walk_blocks():
        order = depth_first(block)
        if order[-1:] == [block.last_op] and order != list(block.ops) and all(map(is_pure, order[:-1])):
            for op in order:
                op.detach()
                block.add_op(op)


def is_defined_in(value: SSAValue, parent: Operation) -> bool:
    return value.owner is not parent and parent.is_ancestor(value.owner)


def hoist_out_of(loop: Operation, values: Sequence[SSAValue]) -> bool:
    """Moves the ops that compute these values before the loop, if all of them can go there."""
    moved: list[Operation] = []

    def can_move(value: SSAValue) -> bool:
        if not is_defined_in(value, loop) or value.owner in moved:
            return True
        if not isinstance(value, OpResult) or not is_speculatable(value.op):
            return False
        if not all(map(can_move, value.op.operands)):
            return False
        moved.append(value.op)
        return True

    if not all(map(can_move, values)):
        return False
    for op in moved:
        op.detach()
        Emitter.at(loop).insert(op)
    return True


def is_speculatable(op: Operation) -> bool:
    """Whether it is harmless to run it where it was not going to run."""
    return is_pure(op) and not op.regions and op.name not in _MAY_FAULT and Emitter.can_run_anywhere(op)


_MAY_FAULT = ("tensor.extract", "tensor.insert", "vector.gather", "vector.transfer_write", "tensor.insert_slice")


def set_results(op: Operation, results: Sequence[OpResult]) -> None:
    """In place, so that handles to the op stay good."""
    op.results = SSAValues(tuple(results))
    for position, result in enumerate(results):
        result.index = position


def add_result(op: Operation, type: Attribute) -> OpResult:
    result = OpResult(type, op, len(op.results))
    set_results(op, [*op.results, result])
    return result


def terminator_of(op: Operation, region: int = 0) -> Operation:
    terminator = op.regions[region].block.last_op
    assert terminator is not None
    return terminator


def add_carried(loop: Operation, init: SSAValue) -> tuple[SSAValue, OpResult]:
    """Makes an `scf.for` carry one more value, unchanged for now. Gives the body's argument and the loop's result."""
    body, terminator = loop.regions[0].block, terminator_of(loop)
    argument = body.insert_arg(init.type, len(body.args))
    loop.operands = [*loop.operands, init]
    terminator.operands = [*terminator.operands, argument]
    return argument, add_result(loop, init.type)


def drop_result(op: Operation, position: int) -> None:
    """Removes a result of an `scf.if` or an `scf.for` that nothing uses, and the loop's argument too."""
    for region in range(len(op.regions)):
        terminator = terminator_of(op, region)
        terminator.operands = _without(terminator.operands, position)
    set_results(op, [result for result in op.results if result.index != position])
    if op.name == "scf.for":
        op.operands = _without(op.operands, FOR_BOUNDS + position)
        op.regions[0].block.erase_arg(op.regions[0].block.args[1 + position])


def _without(values: Values, position: int) -> list[SSAValue]:
    return [*values[:position], *values[position + 1 :]]
