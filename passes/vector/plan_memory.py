import functools
import math
import operator
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, StringAttr, SymbolRefAttr, UnitAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass

from glow.analysis.aliasing import FRESH_ATTRIBUTE, accesses_of, escapes
from glow.dialects.attributes import get, integer
from glow.dialects.emitter import Emitter, segment_sizes
from glow.dialects.index import bounds
from glow.dialects.module import SCRATCH_ATTRIBUTE, TARGET_ATTRIBUTE, functions, machine_of
from glow.dialects.rewriting import SymbolNames, ancestor_in, replace
from glow.dialects.schedule import is_in_parallel_loop
from glow.dialects.shapes import producer, shape_of
from glow.dialects.types import I8, element_bytes, is_row_major, is_static, memref_type
from glow.passes.vector.placement import Arena
from glow.support.arrays import ALIGNMENT, align
from glow.support.errors import PipelineError
from glow.targets.abi import TASK_STACK_BYTES
from glow.targets.machine import MACHINES


@dataclass(frozen=True)
class PlanMemory(ModulePass):
    """Places all static buffers in one arena, where those that are never live together share space.

    A buffer in a parallel loop goes on its thread's stack, if its size has a small enough bound, or into the arena if
    the machine has no threads. Any other that is dynamic, in such a loop or in a recursive function is allocated at
    run time, and freed after its last use. A buffer that is returned or yielded is left alone. Offsets are multiples
    of `alignment`, or for 0 of what suits the machine.

        %0 = memref.alloc() : memref<16xf32>
    becomes
        memref.global "private" @arena : memref<64xi8> = uninitialized {glow.scratch}
        %arena = memref.get_global @arena
        %0 = memref.view %arena[%c0][] : memref<64xi8> to memref<16xf32>
    """

    name = "plan-memory"

    alignment: int = 0

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if self.alignment & (self.alignment - 1):
            raise PipelineError(f"plan-memory needs an alignment that is a power of two, not {self.alignment}")
        machine = machine_of(op) if TARGET_ATTRIBUTE in op.attributes else MACHINES["x86-64"]
        plan = _Plan(op, Arena(self.alignment or machine.alignment), machine.has_threads)
        for function in plan.callers_first():
            buffers = list(local_buffers(function))
            plan.add_frame(function, buffers)
            stacked = _for_the_stack(buffers) if machine.has_threads else {}
            for buffer in buffers:
                buffer.settle_deallocation(is_planned=buffer.value in plan.arena.sizes or buffer.value in stacked)
            for value, length in stacked.items():
                _use_stack(value, length)
        if plan.arena.sizes:
            _use_arena(op, plan.arena, plan.arena.place(plan.most_live_bytes))


@dataclass(frozen=True)
class _Buffer:
    value: SSAValue
    first: int
    last: int
    """The first and last op during which it is live, numbered in program order."""
    last_user: Operation

    @property
    def most_bytes(self) -> float:
        """Infinite unless it is a plain allocation whose sizes have bounds."""
        if producer(self.value, "memref.alloc") is None or not is_row_major(self.value.type):
            return math.inf
        # The bounds of a padded tile's size are loose enough to reach below zero.
        limits = [max(map(abs, bounds(size))) for size in shape_of(self.value)]
        return math.inf if math.inf in limits else math.prod(limits) * element_bytes(self.value.type)

    @property
    def is_in_task(self) -> bool:
        return isinstance(self.value.owner, Operation) and is_in_parallel_loop(self.value.owner)

    def can_be_planned(self, has_threads: bool) -> bool:
        if is_static(self.value.type):
            return self.most_bytes < math.inf and not (self.is_in_task and has_threads)
        return self.most_bytes <= TASK_STACK_BYTES and self.is_in_task and not has_threads

    def settle_deallocation(self, is_planned: bool) -> None:
        existing = [use.operation for use in accesses_of(self.value) if use.operation.name == "memref.dealloc"]
        for deallocation in existing if is_planned else ():
            replace(deallocation)
        if not is_planned and not existing and self.last_user.next_op is not None:
            Emitter.at(self.last_user.next_op).op("memref.dealloc", [self.value])


def local_buffers(function: FuncOp) -> Iterator[_Buffer]:
    """The buffers that the function owns and that never leave it."""
    ops = list(function.walk())
    begins = {op: position for position, op in enumerate(ops)}

    def end_of(op: Operation) -> int:
        return begins[op] + sum(1 for _ in op.walk()) - 1

    for op in ops:
        for value in op.results if op.name == "memref.alloc" or FRESH_ATTRIBUTE in op.attributes else ():
            assert op.parent is not None
            uses = accesses_of(value)
            holders = [ancestor_in(op.parent, use.operation) for use in uses]
            if None not in holders and not any(map(escapes, uses)):
                users = sorted(filter(None, holders), key=begins.__getitem__) or [op]
                yield _Buffer(value, begins[users[0]], end_of(users[-1]), users[-1])


def _for_the_stack(buffers: list[_Buffer]) -> dict[SSAValue, int]:
    """With the bytes that each may need."""
    chosen: dict[SSAValue, int] = {}
    used: Counter[Operation] = Counter()
    for buffer in buffers:
        op = producer(buffer.value, "memref.alloc")
        if op is not None and buffer.is_in_task and used[_task_of(op)] + buffer.most_bytes <= TASK_STACK_BYTES:
            chosen[buffer.value] = align(int(buffer.most_bytes))
            used[_task_of(op)] += chosen[buffer.value]
    return chosen


def _task_of(op: Operation) -> Operation:
    """The outermost parallel loop around it. All the buffers in that share one stack."""
    parent = op.parent_op()
    return _task_of(parent) if parent is not None and is_in_parallel_loop(parent) else op


def _use_stack(buffer: SSAValue, size: int) -> None:
    allocation = buffer.owner
    assert isinstance(allocation, Operation)
    emit, options = (
        Emitter.at(allocation),
        {"alignment": integer(ALIGNMENT), "operandSegmentSizes": segment_sizes(0, 0)},
    )
    memory = emit.value("memref.alloca", (), memref_type([size], I8), **options)
    replace(allocation, [emit.value("memref.view", [memory, emit.index(0), *allocation.operands], buffer.type)])


@dataclass(frozen=True)
class _Callers:
    """What the callers of a function keep in the arena while it runs."""

    buffers: frozenset[SSAValue] = frozenset()
    most_bytes: int = 0
    """At any one call."""

    def __or__(self, other: "_Callers") -> "_Callers":
        return _Callers(self.buffers | other.buffers, max(self.most_bytes, other.most_bytes))


class _Plan:
    """A function's buffers keep clear of each other where they are live, and of those that are live at its calls."""

    def __init__(self, module: ModuleOp, arena: Arena[SSAValue], has_threads: bool) -> None:
        self.arena, self.most_live_bytes, self._has_threads = arena, 0, has_threads
        named = {function.sym_name.data: function for function in functions(module)}
        self._calls: dict[FuncOp, list[Operation]] = {function: [] for function in named.values()}
        self._at_call: dict[Operation, _Callers | None] = {}
        for call in module.walk():
            if call.name == "func.call" and (callee := named.get(get(call, "callee"))):
                self._calls[callee].append(call)

    def callers_first(self) -> Iterator[FuncOp]:
        waiting = list(self._calls)
        while waiting:
            ready = [f for f in waiting if all(call in self._at_call for call in self._calls[f])] or waiting[:1]
            yield from ready
            waiting = [function for function in waiting if function not in ready]

    def _callers_of(self, function: FuncOp) -> _Callers | None:
        """None if two calls of it could be under way at once."""
        found = [self._at_call.get(call) for call in self._calls[function]]
        return None if None in found else functools.reduce(operator.or_, filter(None, found), _Callers())

    def add_frame(self, function: FuncOp, buffers: list[_Buffer]) -> None:
        callers, born = self._callers_of(function), defaultdict[int, list[_Buffer]](list)
        for buffer in buffers:
            if buffer.can_be_planned(self._has_threads):
                born[buffer.first].append(buffer)
        ends: dict[SSAValue, int] = {}
        for position, op in enumerate(function.walk()):
            if callers is not None and (position in born or op.name == "func.call"):
                ends = {value: end for value, end in ends.items() if end >= position}
                for buffer in born[position]:
                    self.arena.add(buffer.value, int(buffer.most_bytes), [*ends, *callers.buffers])
                    ends[buffer.value] = buffer.last
                live_bytes = callers.most_bytes + self.arena.bytes_of(ends)
                self._at_call[op] = _Callers(callers.buffers.union(ends), live_bytes)
                self.most_live_bytes = max(self.most_live_bytes, live_bytes)
            if op.name == "func.call" and (callers is None or (self._has_threads and is_in_parallel_loop(op))):
                self._at_call[op] = None


def _use_arena(module: ModuleOp, arena: Arena[SSAValue], offsets: dict[SSAValue, int]) -> None:
    name, type = SymbolNames(module).new("arena"), memref_type([max(arena.end_of(offsets), arena.alignment)], I8)
    declaration = Emitter.at(next(functions(module))).op(
        "memref.global",
        sym_name=StringAttr(name),
        sym_visibility=StringAttr("private"),
        type=type,
        initial_value=UnitAttr(),
        alignment=integer(arena.alignment),
    )
    declaration.attributes[SCRATCH_ATTRIBUTE] = UnitAttr()
    for function in functions(module):
        allocations = [op for op in function.walk() if op.name == "memref.alloc" and op.results[0] in offsets]
        if allocations and (first := function.body.blocks[0].first_op) is not None:
            memory = Emitter.at(first).value("memref.get_global", (), type, name=SymbolRefAttr(name))
            for allocation in allocations:
                emit, (buffer,) = Emitter.at(allocation), allocation.results
                operands = [memory, emit.index(offsets[buffer]), *allocation.operands]
                replace(allocation, [emit.value("memref.view", operands, buffer.type)])
