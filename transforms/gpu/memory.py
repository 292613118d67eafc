"""A kernel sees each buffer as a flat array, so views and subscripts become one address."""

import math
from dataclasses import dataclass

from xdsl.ir import Block, Operation, SSAValue

from glow.analysis.addresses import address_of, size_of, storage_of
from glow.analysis.transfers import through_slices
from glow.dialects import shaped
from glow.dialects.affine import identity
from glow.dialects.emitter import Emitter
from glow.dialects.index import Atom, Dim, Lane, Symbol, at, bounds, dot, leaves, maximum, row_major_strides, variable
from glow.dialects.shapes import producer, shape_of
from glow.dialects.structured import Access
from glow.dialects.types import element_type, is_row_major, rank, static_layout, static_sizes
from glow.transforms.base import require
from glow.transforms.editing import is_defined_in
from glow.transforms.gpu.launches import Threads, at_start, is_in_forall, most
from glow.transforms.gpu.shared_memory import allocate_shared, is_shared, order_of


@dataclass(frozen=True)
class Place:
    buffer: SSAValue
    address: Dim

    def __add__(self, distance: Dim) -> "Place":
        return Place(self.buffer, self.address + distance)

    @property
    def is_bounded(self) -> bool:
        """Whether its address comes from counters and sizes alone, and not from data."""
        return all(map(_is_trusted, leaves(self.address)))

    def load(self, emit: Emitter, may_stray: bool = False) -> SSAValue:
        return emit.value("memref.load", [self.buffer, self._address(emit, may_stray)], element_type(self.buffer.type))

    def store(self, emit: Emitter, value: SSAValue) -> Operation:
        return emit.op("memref.store", [value, self.buffer, self._address(emit, may_stray=False)])

    def _address(self, emit: Emitter, may_stray: bool) -> SSAValue:
        """Subscripts that come from data are checked only after the run, so they must not leave the buffer."""
        address = emit.index(self.address)
        if self.is_bounded and not may_stray:
            return address
        return emit.pure("arith.minui", [address, emit.index(maximum(size_of(self.buffer) - 1, 0))])


def _is_trusted(leaf: Atom) -> bool:
    """The host has checked what it passes to a kernel."""
    if not isinstance(leaf, Symbol) or bounds(variable(leaf))[1] < math.inf:
        return True
    if leaf.limit is not None:
        return all(map(_is_trusted, leaves(leaf.limit)))
    owner = leaf.value.owner.parent_op() if isinstance(leaf.value.owner, Block) else leaf.value.owner
    while owner is not None and owner.name != "gpu.launch":
        owner = owner.parent_op()
    return owner is None


def origin_of(access: Access) -> Access:
    """The same element of the buffer that this one is a part of."""
    access = through_slices(access)
    cast = producer(access.value, "memref.cast")
    return origin_of(Access(cast.operands[0], access.subscripts)) if cast else access


class Memory:
    def __init__(self, launch: Operation, threads: Threads) -> None:
        self._launch, self._threads = launch, threads
        self._flat: dict[SSAValue, Place] = {}
        self._views: dict[SSAValue, Place] = {}
        """With a loop's variable for each subscript."""

    def place(self, access: Access) -> Place:
        if access.value not in self._views:
            origin = origin_of(Access(access.value, identity(len(access.subscripts))))
            self._views[access.value] = self._start_of(storage_of(origin.value)) + _address(origin)
        view = self._views[access.value]
        return Place(view.buffer, at([view.address], access.subscripts)[0])

    def _start_of(self, storage: SSAValue) -> Place:
        if storage not in self._flat:
            self._flat[storage] = self._flattened(storage)
        return self._flat[storage]

    def _flattened(self, storage: SSAValue) -> Place:
        """What a thread allocates for itself is its part of a buffer in shared memory."""
        allocation = producer(storage, "memref.alloc", "memref.alloca")
        if allocation is not None and is_defined_in(storage, self._launch):
            size = math.prod(most(length, "the size of a buffer") for length in shape_of(storage))
            parts, own = (self._threads.count, self._threads.number) if is_in_forall(allocation) else (1, 0)
            return Place(
                allocate_shared(at_start(self._launch), [size * parts], element_type(storage.type)), own * size
            )
        require(not is_defined_in(storage, self._launch), "it makes a buffer in a way that a kernel cannot")
        require(is_row_major(storage.type), f"a kernel cannot take a {storage.type}")
        if rank(storage.type) == 1:
            return Place(storage, 0)
        return Place(shaped.reinterpret(Emitter.at(self._launch), storage, [size_of(storage)]), 0)


def _address(access: Access) -> Dim:
    type = access.value.type
    if is_shared(access.value) and (order := order_of(access.value)):
        shape = static_sizes(type)
        limits = map(bounds, at(order, [variable(Lane(size, axis)) for axis, size in enumerate(shape)]))
        is_inside = len(order) == len(shape) and all(0 <= x <= y < size for (x, y), size in zip(limits, shape))
        require(is_inside, f"the layout of a {type} must keep each element within that shape")
        return dot(at(order, access.subscripts), row_major_strides(shape))
    is_known = is_row_major(type) or None not in (*static_layout(type)[0], static_layout(type)[1])
    require(is_known, f"a kernel cannot take a {type}")
    return address_of(access)
