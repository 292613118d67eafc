"""Turns the block code of a launch into thread code on scalars, in which each thread has its share of every vector.

    %0 = vector.transfer_read %x[%c0] : memref<256xf32>, vector<256xf32>
    vector.transfer_write %0, %y[%c0]
becomes, for 256 threads,
    %thread = gpu.thread_id x
    %0 = memref.load %x[%thread]
    gpu.barrier
    memref.store %0, %y[%thread]
    gpu.barrier

A write has the layout that it is given, or else that of the sums or the reduction that it writes. One that is
marked `glow.async` becomes asynchronous copies where it can, and a barrier follows each wait for those.
"""

from collections.abc import Hashable, Sequence

from xdsl.ir import Operation, SSAValue

from glow.analysis.aliasing import VIEWS, accesses_of, may_write, root_of
from glow.analysis.transfers import WRITE, Transfer
from glow.dialects.attributes import integer
from glow.dialects.emitter import Emitter
from glow.dialects.extensions.nvgpu import WAIT
from glow.dialects.gpu_schedule import ASYNC_ATTRIBUTE, OWNERS_ATTRIBUTE
from glow.dialects.index import Shape, bounds
from glow.dialects.remarks import remark
from glow.dialects.rewriting import erase_dead_ops, ops_in, replace
from glow.dialects.shapes import dim_of, shape_of
from glow.dialects.structured import Access, Structured
from glow.dialects.types import is_vector, rank, static_sizes
from glow.transforms.base import require, transformation
from glow.transforms.editing import drop_result
from glow.transforms.gpu.async_copies import start_copies
from glow.transforms.gpu.collectives import Reduction
from glow.transforms.gpu.elements import Elements
from glow.transforms.gpu.held_layouts import held_layout, sources_of
from glow.transforms.gpu.launches import (
    Threads,
    at_start,
    barrier,
    conditions_for,
    guarded,
    is_in_forall,
    position,
    require_block_code,
    threads_of,
)
from glow.transforms.gpu.layouts import Layout, Share, layout_of
from glow.transforms.gpu.memory import origin_of
from glow.transforms.gpu.points import convert_to_forall, run_other_loops
from glow.transforms.gpu.transfers import write
from glow.transforms.sharing import eliminate_common_subexpressions

_CARRIERS = ("scf.for", "scf.if", "scf.yield")


@transformation("glow.distribute_vectors", on="gpu.launch", consumes=False)
def distribute_vectors(launch: Operation) -> None:
    """Within an `scf.forall`, a thread has all of each vector. A structured op that is left gets its plain form."""
    require_block_code(launch)
    _lower_structured_ops(launch)
    ops, count = ops_in(launch), threads_of(launch)
    on_vectors = list(filter(_is_on_vectors, ops))
    elements, owners = Elements(launch, Threads(position(at_start(launch), "gpu.thread_id", count), count)), _Owners()
    for op in ops:
        if op.name in ("memref.load", "memref.store"):
            _access_scalar(elements, op)
        elif op.name in (WRITE, "vector.scatter"):
            _write(elements, op, owners)
        elif op.name == "scf.for" and op.next_op is not None:
            # One of these can often take the place of a barrier in the loop.
            _wait(elements.emitter(op), elements.threads(op))
            _wait(Emitter.at(op.next_op), elements.threads(op))
        elif op.name == WAIT and op.next_op is not None:
            _wait(Emitter.at(op.next_op), elements.threads(op))
        elif op.name == "memref.dim":
            op.results[0].replace_all_uses_with(elements.emitter(op).index(dim_of(op.results[0])))
        elif op.name == "memref.extract_strided_metadata":
            _replace_strides(elements, op)
        elif _is_on_vectors(op) and not any(map(is_vector, op.result_types)):
            scalar = elements.scalar_result(op)
            op.results[0].replace_all_uses_with(scalar)
    elements.finish()
    for read, loads in elements.loads.items():
        if not is_in_forall(read) and any(map(may_write, accesses_of(root_of(read.operands[0])))):
            owners.mark(read, list(loads), [value.owner for value in loads.values()])
    _erase(launch, on_vectors, [op for op in ops if op.name in ("memref.store", "memref.dealloc", "memref.prefetch")])
    for op in ops_in(launch):
        require(op.name not in VIEWS, f"it uses a {op.name} in a way that a kernel cannot")
    eliminate_common_subexpressions(launch)


def _lower_structured_ops(launch: Operation) -> None:
    for op in filter(None, map(Structured.of, ops_in(launch))):
        if is_in_forall(op.op):
            run_other_loops(Emitter.at(op.op), op, {})
            replace(op.op)
        else:
            convert_to_forall(op)


def _is_on_vectors(op: Operation) -> bool:
    return op.name not in _CARRIERS and any(map(is_vector, (*op.operand_types, *op.result_types)))


def _access_scalar(elements: Elements, op: Operation) -> None:
    """All the threads of a block load what the block loads, and the first stores what it stores."""
    emit, threads = elements.emitter(op), elements.threads(op)
    buffer, *indices = op.operands[1:] if op.name == "memref.store" else op.operands
    place = elements.memory.place(Access(buffer, tuple(map(elements.index, indices))))
    if op.name == "memref.load":
        return op.results[0].replace_all_uses_with(place.load(emit))

    def store(inner: Emitter) -> None:
        place.store(inner, op.operands[0])

    _wait(emit, threads)
    guarded(emit, conditions_for(emit, [(threads.number, 1)]), store)
    _wait(emit, threads)


def _replace_strides(elements: Elements, op: Operation) -> None:
    (buffer,) = op.operands
    axes = range(rank(buffer.type))
    first = elements.memory.place(Access(buffer, (0,) * len(axes)))
    for axis, stride in zip(axes, op.results[2 + len(axes) :]):
        neighbour = elements.memory.place(Access(buffer, tuple(1 if x == axis else 0 for x in axes)))
        stride.replace_all_uses_with(elements.emitter(op).index(neighbour.address - first.address))


def _wait(emit: Emitter, threads: Threads) -> None:
    if threads.count > 1:
        barrier(emit)


def _write(elements: Elements, op: Operation, owners: "_Owners") -> None:
    emit, threads = elements.emitter(op), elements.threads(op)
    vector = op.operands[0 if op.name == WRITE else -1]
    share = _share_for(op, vector, threads)
    _wait(emit, threads)
    is_started = ASYNC_ATTRIBUTE in op.attributes and threads.count > 1 and start_copies(elements, op, share)
    if ASYNC_ATTRIBUTE in op.attributes and not is_started:
        remark(op, "is not asynchronous: it does not copy aligned words from device memory")
    stores = [] if is_started else write(elements, op, vector, share)
    _wait(emit, threads)
    if threads.count > 1 and bounds(share.copy) == (0, 0):
        owners.mark(op, share.points, stores)


def _share_for(write: Operation, vector: SSAValue, threads: Threads) -> Share:
    shape, layout = static_sizes(vector.type), layout_of(write) or held_layout(vector)
    reduction = next((op for op in sources_of(vector) if op.name == "vector.multi_reduction"), None)
    if layout is None and reduction is not None:
        return Reduction.of(reduction, threads).results
    return (layout or Layout.plain(shape, threads.count)).share(shape, threads)


class _Owners:
    """Gives two accesses the same number if no element that both touch is touched by two threads."""

    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = {}

    def mark(self, op: Operation, points: Sequence[Shape], accesses: Sequence[object]) -> None:
        """That holds if both take tiles from one grid over the buffer, and divide a tile alike."""
        transfer = Transfer.of(op)
        if transfer is None or None in transfer.axes:
            return
        corner = origin_of(transfer.at([0] * len(transfer.shape)))
        diagonal = origin_of(transfer.at([size - 1 for size in transfer.shape]))
        lengths = [last - first + 1 for first, last in zip(corner.subscripts, diagonal.subscripts)]
        phases = tuple(first % length for first, length in zip(corner.subscripts, lengths))
        relative = (origin_of(transfer.at(point)).subscripts for point in points)
        within = frozenset(tuple(x - first for x, first in zip(own, corner.subscripts)) for own in relative)
        if all(isinstance(phase, int) for phase in phases):
            key = corner.value.type, shape_of(corner.value), tuple(lengths), phases, within
            number = integer(self._numbers.setdefault(key, len(self._numbers)))
            for access in (inner for x in accesses if isinstance(x, Operation) for inner in x.walk()):
                if access.name in ("memref.load", "memref.store"):
                    access.attributes[OWNERS_ATTRIBUTE] = number


def _erase(launch: Operation, on_vectors: Sequence[Operation], others: Sequence[Operation]) -> None:
    """Vectors go round loops, so their ops cannot be erased one by one as they die."""
    for op in (*on_vectors, *others):
        op.detach()
        op.erase(safe_erase=False)
    for op in reversed(ops_in(launch)):
        for result in reversed(op.results if op.name in _CARRIERS else ()):
            if is_vector(result.type):
                drop_result(op, result.index)
    for op in reversed(ops_in(launch)):
        is_used = any(result.first_use for result in op.results)
        if op.name in (*VIEWS, "memref.dim", "memref.load", "memref.alloc") and not is_used:
            replace(op)
    erase_dead_ops(launch)
