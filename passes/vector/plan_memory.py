import bisect
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, StringAttr, SymbolRefAttr, UnitAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass

from glow.dialects.attributes import get, integer
from glow.dialects.buffers import FRESH_ATTRIBUTE, accesses_of, escapes
from glow.dialects.emitter import Emitter, segment_sizes
from glow.dialects.index import bounds
from glow.dialects.module import SCRATCH_ATTRIBUTE, functions
from glow.dialects.rewriting import SymbolNames, ancestor_in, replace
from glow.dialects.schedule import is_in_parallel_loop
from glow.dialects.shapes import producer, shape_of
from glow.dialects.types import I8, byte_size, element_bytes, is_row_major, is_static, memref_type
from glow.support.arrays import ALIGNMENT, align
from glow.targets.abi import TASK_STACK_BYTES


@dataclass(frozen=True)
class PlanMemory(ModulePass):
    """Places all static buffers in one arena, where those that are never live together share space.

    A buffer in a parallel loop goes on its thread's stack, if its size has a small enough bound. Any other that is
    dynamic, in such a loop or in a recursive function is allocated at run time, and freed after its last use. A buffer
    that is returned or yielded is left alone.

        %0 = memref.alloc() : memref<16xf32>
    becomes
        memref.global "private" @arena : memref<64xi8> = uninitialized {glow.scratch}
        %arena = memref.get_global @arena
        %0 = memref.view %arena[%c0][] : memref<64xi8> to memref<16xf32>
    """

    name = "plan-memory"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        starts = _FrameStarts(op)
        offsets: dict[Operation, int] = {}
        size = 0
        for function in starts.callers_first():
            buffers = list(_buffers(function))
            start = starts.start_of(function)
            planned = [buffer for buffer in buffers if start is not None and buffer.can_be_planned]
            placed, frame = _place(planned)
            offsets.update((allocation, offset + (start or 0)) for allocation, offset in placed.items())
            starts.set_end(function, None if start is None else start + frame)
            size = max(size, (start or 0) + frame)
            stacked = _for_the_stack(buffers)
            for buffer in buffers:
                buffer.settle_deallocation(is_planned=buffer.value.owner in placed or buffer.value in stacked)
            for value, length in stacked.items():
                _use_stack(value, length)
        if offsets:
            _use_arena(op, offsets, max(size, ALIGNMENT))


@dataclass(frozen=True)
class _Buffer:
    value: SSAValue
    first: int
    last: int
    """The first and last op during which it is live, numbered in program order."""
    last_user: Operation

    @property
    def can_be_planned(self) -> bool:
        op, type = self.value.owner, self.value.type
        assert isinstance(op, Operation)
        return op.name == "memref.alloc" and is_static(type) and is_row_major(type) and not is_in_parallel_loop(op)

    def settle_deallocation(self, is_planned: bool) -> None:
        existing = [use.operation for use in accesses_of(self.value) if use.operation.name == "memref.dealloc"]
        for deallocation in existing if is_planned else ():
            replace(deallocation)
        if not is_planned and not existing and self.last_user.next_op is not None:
            Emitter.at(self.last_user.next_op).op("memref.dealloc", [self.value])


def _buffers(function: FuncOp) -> Iterator[_Buffer]:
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
    used: Counter[Operation | None] = Counter()
    for value in (buffer.value for buffer in buffers):
        op = producer(value, "memref.alloc")
        if op is not None and is_row_major(value.type) and is_in_parallel_loop(op):
            limits = [bounds(size) for size in shape_of(value)]
            size = math.prod(high for _, high in limits) * element_bytes(value.type)
            loop = op.parent_op()
            if all(low >= 0 for low, _ in limits) and used[loop] + size <= TASK_STACK_BYTES:
                chosen[value] = align(int(size))
                used[loop] += chosen[value]
    return chosen


def _use_stack(buffer: SSAValue, size: int) -> None:
    allocation = buffer.owner
    assert isinstance(allocation, Operation)
    emit, options = (
        Emitter.at(allocation),
        {"alignment": integer(ALIGNMENT), "operandSegmentSizes": segment_sizes(0, 0)},
    )
    memory = emit.value("memref.alloca", (), memref_type([size], I8), **options)
    replace(allocation, [emit.value("memref.view", [memory, emit.index(0), *allocation.operands], buffer.type)])


def _place(buffers: list[_Buffer]) -> tuple[dict[Operation, int], int]:
    """Each buffer takes the lowest gap that fits when it comes to life, which keeps reusing the same cache lines."""
    offsets: dict[Operation, int] = {}
    live: list[tuple[int, int, int]] = []
    total = 0
    for buffer in sorted(buffers, key=lambda buffer: buffer.first):
        live = [entry for entry in live if entry[2] >= buffer.first]
        size, offset = align(byte_size(buffer.value.type)), 0
        for start, end, _ in live:
            if offset + size <= start:
                break
            offset = max(offset, end)
        bisect.insort(live, (offset, offset + size, buffer.last))
        assert isinstance(buffer.value.owner, Operation)
        offsets[buffer.value.owner], total = offset, max(total, offset + size)
    return offsets, total


class _FrameStarts:
    """A function's part of the arena comes after those of all its callers, as on a stack."""

    def __init__(self, module: ModuleOp) -> None:
        self._functions = {function.sym_name.data: function for function in functions(module)}
        self._callers: dict[FuncOp, set[FuncOp | None]] = {function: set() for function in self._functions.values()}
        self._ends: dict[FuncOp | None, int | None] = {}
        for caller in self._functions.values():
            for call in caller.walk():
                if call.name == "func.call" and (callee := self._functions.get(get(call, "callee"))):
                    self._callers[callee].add(None if is_in_parallel_loop(call) else caller)

    def callers_first(self) -> Iterator[FuncOp]:
        waiting = list(self._functions.values())
        while waiting:
            ready = [function for function in waiting if self._callers[function] - {None} <= self._ends.keys()]
            yield from ready or waiting[:1]
            waiting = [function for function in waiting if function not in self._ends]

    def start_of(self, function: FuncOp) -> int | None:
        """None if two calls of it could be under way at once."""
        ends = [self._ends.get(caller) for caller in self._callers[function]]
        return None if None in ends else max((end or 0 for end in ends), default=0)

    def set_end(self, function: FuncOp, end: int | None) -> None:
        self._ends[function] = end


def _use_arena(module: ModuleOp, offsets: dict[Operation, int], size: int) -> None:
    name, type = SymbolNames(module).new("arena"), memref_type([size], I8)
    arena = Emitter.at(next(functions(module))).op(
        "memref.global",
        sym_name=StringAttr(name),
        sym_visibility=StringAttr("private"),
        type=type,
        initial_value=UnitAttr(),
        alignment=integer(ALIGNMENT),
    )
    arena.attributes[SCRATCH_ATTRIBUTE] = UnitAttr()
    for function in functions(module):
        allocations = [op for op in function.walk() if op in offsets]
        if allocations and (first := function.body.blocks[0].first_op) is not None:
            memory = Emitter.at(first).value("memref.get_global", (), type, name=SymbolRefAttr(name))
            for allocation in allocations:
                emit = Emitter.at(allocation)
                view = emit.value("memref.view", [memory, emit.index(offsets[allocation])], allocation.results[0].type)
                replace(allocation, [view])
