"""Builds one `gpu.func`: its arguments, its shared memory, and the loads and stores that reach them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import LocationAttr, MemRefType, NoneAttr
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from glow.analysis.addresses import address_of, element_count, extents_of, storage_of
from glow.dialects.attributes import int_array
from glow.dialects.emitter import Emitter, Values
from glow.dialects.extensions.gpu import WORKGROUP, FuncOp, dimension
from glow.dialects.index import Dim, Shape, delinearize, symbol
from glow.dialects.rewriting import erase_dead_ops, free_values, replace
from glow.dialects.shapes import dim_of, producer
from glow.dialects.structured import Access, Structured
from glow.dialects.types import I32, INDEX, element_bytes, element_type, memref_type
from glow.lowering.to_gpu.wide_indices import widen_indices
from glow.targets.gpu import WEBGPU, Gpu

Point = Mapping[int, Dim]
"""The values of some of an op's loops."""
Bound = tuple[Dim, int]
"""A position, and the limit that it must stay below."""


@dataclass(frozen=True)
class Window:
    """The part of a temporary buffer that one block needs, held in shared memory."""

    buffer: SSAValue
    start: Dim


class Kernel:
    def __init__(self, gpu: Gpu, threads: int, location: LocationAttr) -> None:
        self.gpu, self.threads = gpu, threads
        self.emit = Emitter(Block(), location)
        self.arguments: dict[SSAValue, SSAValue] = {}
        """By the host's buffer."""
        self.windows: dict[SSAValue, Window] = {}
        self.registers: dict[SSAValue, SSAValue] = {}
        """Temporary buffers of which a thread needs just one element, and its value."""
        self.thread = self.position("gpu.thread_id", "x")

    def position(self, name: str, axis: str) -> Dim:
        return symbol(self.emit.pure(name, (), INDEX, dimension=dimension(axis)), nonnegative=True)

    def shared(self, count: int, element: Attribute) -> SSAValue:
        block = self.emit.block
        return block.insert_arg(MemRefType(element, [count], NoneAttr(), WORKGROUP), len(block.args))

    def load(self, emit: Emitter, access: Access) -> SSAValue:
        held = self.registers.get(storage_of(access.value))
        return held if held is not None else load(emit, *self._place(access))

    def store(self, emit: Emitter, access: Access, value: SSAValue) -> None:
        store(emit, *self._place(access), value)

    def _place(self, access: Access) -> tuple[SSAValue, Dim]:
        storage, address = storage_of(access.value), address_of(access)
        if storage in self.windows:
            return self.windows[storage].buffer, address - self.windows[storage].start
        if storage not in self.arguments:
            type = memref_type([element_count(storage)], element_type(storage.type))
            self.arguments[storage] = self.emit.block.insert_arg(type, len(self.arguments))
        return self.arguments[storage], address

    def finish(self, name: str) -> FuncOp:
        block = self.emit.block
        self.emit.op("gpu.return")
        # A body may use constants from outside its op, and a kernel sees nothing of the host's.
        for value in free_values(block.ops):
            if (constant := producer(value, "arith.constant")) and block.first_op is not None:
                own = Emitter.at(block.first_op).insert(constant.clone()).results[0]
                value.replace_uses_with_if(own, lambda use: block.is_ancestor(use.operation))
        widen_indices(block)
        for op in [op for op in block.walk() if op.name == "memref.load" and op.operands[0] not in block.args]:
            self._redirect_gather(op)
        size = int_array([self.threads, 1, 1], I32)
        function = FuncOp.create(properties={"known_block_size": size}, regions=[Region(block)])
        function.location = self.emit.location or function.location
        function.declare(name, len(self.arguments))
        erase_dead_ops(function)
        return function

    def _redirect_gather(self, op: Operation) -> None:
        """The check of its subscripts is only read after the run, so it must stay in its buffer whatever they are."""
        emit = Emitter.at(op)
        buffer, address = self._place(Access(op.operands[0], tuple(dim_of(x, 0) for x in op.operands[1:])))
        clamped = emit.pure("arith.minui", emit.indices((address, max(element_count(buffer) - 1, 0))))
        replace(op, [load(emit, buffer, symbol(clamped))])


def shared_element_bytes(gpu: Gpu, element: Attribute) -> int:
    """WGSL has no type narrower than a word."""
    return max(element_bytes(element), 4 if gpu.arch == WEBGPU else 1)


def shared_bytes(gpu: Gpu, function: FuncOp) -> int:
    return sum(element_count(x) * shared_element_bytes(gpu, element_type(x.type)) for x in function.shared)


def load(emit: Emitter, buffer: SSAValue, address: Dim) -> SSAValue:
    return emit.value("memref.load", [buffer, emit.index(address)], element_type(buffer.type))


def store(emit: Emitter, buffer: SSAValue, address: Dim, value: SSAValue) -> None:
    emit.op("memref.store", [value, buffer, emit.index(address)])


def barrier(emit: Emitter) -> None:
    emit.op("gpu.barrier")


def is_below(emit: Emitter, bounds: Sequence[Bound]) -> SSAValue:
    first, *rest = (emit.compare("slt", *emit.indices(bound)) for bound in bounds)
    for condition in rest:
        first = emit.pure("arith.andi", [first, condition])
    return first


def guarded(
    emit: Emitter, bounds: Sequence[Bound], body: Callable[[Emitter], Values | None], otherwise: Values = ()
) -> Values:
    """Runs the body in the threads that are within all the bounds."""
    return emit.branch(is_below(emit, bounds), body, lambda _: otherwise) if bounds else body(emit) or ()


def overhang(position: Dim, limit: int, step: int) -> list[Bound]:
    """The bound that a position needs, if it is counted in whole steps that may run past the limit."""
    return [(position, limit)] if limit % step else []


def spread(op: Structured, loops: Sequence[int], position: Dim) -> dict[int, Dim]:
    """The point that has this number among those of the loops, the last of which moves fastest."""
    return dict(zip(loops, delinearize(position, extents_of(op, loops))))


def whole(op: Structured, point: Point) -> Shape:
    """With 0 for the loops that the point leaves out."""
    return tuple(point.get(position, 0) for position in range(len(op.is_reduction)))
