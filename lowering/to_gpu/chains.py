"""A chain is some nests that one block runs, one after the other, on a few rows.

Softmax, the norms and attention are chains. That works if each nest needs only the same row of the others' results,
which then never leave the block. The nests may be on tensors, to find a chain, or on memrefs, to lower it.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from xdsl.ir import SSAValue

from glow.analysis.addresses import address_of, by_stride, element_count, extents_of, storage_of, trips_of
from glow.analysis.gemm import Gemm
from glow.dialects.affine import identity
from glow.dialects.index import dot, loop, loops_in, row_major_strides
from glow.dialects.structured import Access
from glow.dialects.types import element_type
from glow.lowering.to_gpu.kernel import shared_element_bytes, spread
from glow.lowering.to_gpu.nests import gathered_by, reads_of, writes_of
from glow.lowering.to_gpu.oldnest import Nest
from glow.targets.gpu import Gpu

MIN_TILED_ROWS = 8
"""With fewer, as in decoding, a tile would be mostly empty and no operand is read often enough to stage it."""


@dataclass(frozen=True)
class Touch:
    storage: SSAValue
    writes: bool
    in_row: bool
    """Whether it stays within the storage's row of the same number."""
    is_own: bool
    """Whether the thread that has a position in the row touches just that element."""


@dataclass(frozen=True)
class Link:
    """A nest, with its leading parallel loops flattened to `count` rows."""

    nest: Nest
    count: int
    row_loops: tuple[int, ...]
    rest_loops: tuple[int, ...]

    @staticmethod
    def of(nest: Nest, count: int) -> Link | None:
        op = nest.root
        loops = by_stride(op.output, op.parallel_loops) if op.is_regular else ()
        for split in reversed(range(len(loops) + 1)) if op.is_regular and 0 not in op.extents else ():
            if trips_of(op, loops[:split]) == count:
                return Link(nest, count, loops[:split], loops[split:])
        return None

    @property
    def is_cooperative(self) -> bool:
        """Whether it reduces a row to one number, in an order that may change."""
        return not self.rest_loops and self.nest.root.combiner is not None

    @cached_property
    def lane_loops(self) -> tuple[int, ...]:
        """The loops that the threads of a row share."""
        op = self.nest.root
        if not self.is_cooperative:
            return self.rest_loops
        widest = max(op.read_inputs, key=lambda access: len(access.loops), default=op.output)
        return by_stride(widest, op.reduction_loops)

    @property
    def width(self) -> int:
        return trips_of(self.nest.root, self.lane_loops)

    @cached_property
    def gemm(self) -> Gemm | None:
        """If a block's rows can be the rows of a tile."""
        gemm = Gemm.of(self.nest.root)
        fits = gemm is not None and (*gemm.batch, *gemm.rows) == self.row_loops and bool(gemm.columns)
        return gemm if gemm and fits and gemm.sizes[1] >= MIN_TILED_ROWS else None

    @cached_property
    def touches(self) -> list[Touch]:
        op = self.nest.root
        variables = identity(len(op.extents))
        row = loop(len(variables))
        given = spread(op, self.row_loops, row)
        point = [given.get(position, variable) for position, variable in enumerate(variables)]
        lane = dot(map(loop, self.lane_loops), row_major_strides(extents_of(op, self.lane_loops)))

        def touch(access: Access, writes: bool) -> Touch:
            storage = storage_of(access.value)
            width, rest = divmod(element_count(storage), self.count)
            offset = address_of(access) - row * width
            in_row = not rest and len(variables) not in loops_in([offset])
            return Touch(storage, writes, in_row, in_row and offset == lane and width > 1 and self.gemm is None)

        return [
            *(touch(access, False) for access in reads_of(self.nest, point)),
            *(touch(access, True) for access in writes_of(self.nest, point)),
            *(Touch(storage_of(array), False, False, False) for array in gathered_by(self.nest)),
        ]


@dataclass(frozen=True)
class Chain:
    links: Sequence[Link]
    temporaries: Collection[SSAValue] = ()
    """The storage that nothing outside the chain uses."""

    @property
    def count(self) -> int:
        return self.links[0].count

    @property
    def group(self) -> int:
        """So many rows share their weights, as the queries of one head do. A block's rows are of one group."""
        return next((link.gemm.sizes[1] for link in self.links if link.gemm), self.count)

    @property
    def is_valid(self) -> bool:
        for storage in {x.storage for link in self.links for x in link.touches if x.writes}:
            touches = [x for link in self.links for x in link.touches if x.storage is storage]
            if (len(touches) > 1 or storage in self.temporaries) and not all(x.in_row for x in touches):
                return False
        return all(link.gemm.sizes[1] == self.group for link in self.links if link.gemm)

    def width_of(self, storage: SSAValue) -> int:
        return element_count(storage) // self.count

    @cached_property
    def in_registers(self) -> set[SSAValue]:
        """A row's statistics, such as its maximum, which all the threads of the row know. A tile's threads do not."""
        ruled_out = {x.storage for link in self.links if link.gemm for x in link.touches}
        for written in ([x.storage for x in link.touches if x.writes] for link in self.links):
            ruled_out.update(written if len(written) > 1 else ())
        return {storage for storage in self.temporaries if self.width_of(storage) == 1} - ruled_out

    @cached_property
    def slots(self) -> dict[SSAValue, SSAValue]:
        """For each other temporary, the first one that had its place in shared memory."""
        last_uses = {x.storage: number for number, link in enumerate(self.links) for x in link.touches}
        slots: dict[SSAValue, SSAValue] = {}

        def is_free(slot: SSAValue, number: int, new: Touch) -> bool:
            """Dead, or overwritten element by element."""
            tenants = [storage for storage in slots if slots[storage] is slot]
            touches = [x for x in self.links[number].touches if x.storage in tenants]
            in_place = all(new.is_own and x.is_own and not x.writes for x in touches)
            return in_place and all(last_uses[storage] <= number for storage in tenants)

        for number, link in enumerate(self.links):
            for new in link.touches:
                if new.storage in self.temporaries and new.storage not in (*self.in_registers, *slots):
                    alike = (slot for slot in slots.values() if _kind(slot) == _kind(new.storage))
                    slots[new.storage] = next((slot for slot in alike if is_free(slot, number, new)), new.storage)
        return slots

    def row_bytes(self, gpu: Gpu) -> int:
        """Of shared memory, for each row of a block."""
        return sum(self.width_of(x) * shared_element_bytes(gpu, element_type(x.type)) for x in set(self.slots.values()))

    def must_wait(self, link: Link, earlier: Link) -> bool:
        """Whether a thread could overtake another's access to the same element, without a barrier between the two."""
        return any(
            self.slots.get(a.storage, a.storage) is self.slots.get(b.storage, b.storage)
            and (a.writes or b.writes)
            and not (a.is_own and b.is_own)
            for a in link.touches
            for b in earlier.touches
            if a.storage not in self.in_registers
        )


def _kind(storage: SSAValue) -> object:
    return element_count(storage), element_type(storage.type)
