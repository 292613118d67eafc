"""The instructions of one contraction."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from glow.backend import Access, Structured, UnsupportedError, located
from glow_systolic.isa import Instruction, Ints, Load, Multiply, Rescale, Store
from glow_systolic.simulator import multiply_cycles, transfer_cycles
from glow_systolic.tiling import Box, Tile, Tiling, points, tilings


@dataclass(frozen=True)
class View:
    """An array in DRAM. Its strides and the `width` of an element are in bytes."""

    address: int
    shape: Ints
    strides: Ints
    width: int
    codes: tuple[int, bool] | None = None
    """For bytes that stand for int32: their zero point, and whether they are signed."""

    @staticmethod
    def packed(address: int, shape: Sequence[int], width: int) -> "View":
        return View(address, tuple(shape), tuple(width * math.prod(shape[i + 1 :]) for i in range(len(shape))), width)

    def as_codes(self, zero: int, signed: bool) -> "View":
        return replace(self, codes=(zero, signed))

    def window(self, offsets: Sequence[int], shape: Sequence[int]) -> "View":
        address = self.address + sum(offset * stride for offset, stride in zip(offsets, self.strides, strict=True))
        return replace(self, address=address, shape=tuple(shape))

    def along_loops(self, op: Structured, access: Access) -> "View":
        """With an axis for each loop of the op. The subscripts are linear, so one step of each gives its stride."""
        count = len(op.extents)
        steps = ([int(other == loop) for other in range(count)] for loop in (None, *range(count)))
        origin, *others = (self.window(access.at(step).subscripts, ()).address for step in steps)  # type: ignore[arg-type]
        return replace(self, address=origin, shape=op.extents, strides=tuple(x - origin for x in others))  # type: ignore[arg-type]

    def part(self, box: Box) -> tuple[int, Ints, Ints]:
        """What the DMA engine needs for a box of the loops: the address, the shape and the strides."""
        axes = [*((len(part), self.strides[loop]) for loop, part in box.items()), (self.width, 1)]
        kept = [axis for axis in axes if axis[0] > 1]
        address = self.address + sum(part.start * self.strides[loop] for loop, part in box.items())
        return address, tuple(size for size, _ in kept), tuple(stride for _, stride in kept)


@dataclass(frozen=True)
class Scaling:
    table: View
    zero: int
    signed: int


@dataclass(frozen=True)
class Product:
    """Each view has an axis for each loop of the op. Without scaling, the result is the sums."""

    op: Structured
    data: View
    weights: View
    result: View
    scaling: Scaling | None

    def estimated_cycles(self, tiling: Tiling, overlaps: bool) -> float:
        """As if every tile were as large as the first."""
        m, k, n = tiling.rows[0], tiling.depth[0], tiling.columns[0]
        parts = (self.data.part({**m, **k}), self.weights.part({**k, **n}), self.result.part({**m, **n}))
        data, weights, result = (transfer_cycles(shape, strides) for _, shape, strides in parts)
        results = len(tiling.rows) * len(tiling.columns)
        steps = results * len(tiling.depth)
        # A tile that the next step needs again is not loaded again.
        data_loads = steps if len(tiling.rows) * len(tiling.depth) > 1 else 1
        weight_loads = steps if len(tiling.depth) > 1 else len(tiling.columns)
        dma = data_loads * data + weight_loads * weights + results * result
        array = steps * multiply_cycles(points(m), points(k), points(n))
        # Even what overlaps takes time for the first tile and the last.
        return max(dma, array) + min(dma, array) / steps if overlaps else dma + array


class _Scratchpad:
    """The copies of each buffer are used in turn."""

    def __init__(self, tile: Tile, copies: int) -> None:
        self.program: list[Instruction] = []
        self._addresses: dict[str, list[int]] = {}
        self._contents: dict[str, object] = {}
        end = 0
        for name, size in tile.buffers().items():
            self._addresses[name] = list(range(end, end := end + copies * size, size))

    def next_copy(self, name: str) -> int:
        self._addresses[name].append(self._addresses[name].pop(0))
        return self._addresses[name][-1]

    def loaded(self, name: str, view: View, box: Box) -> int:
        """The address of a tile, which is loaded unless it is the one that the buffer got last."""
        if self._contents.get(name) != (part := view.part(box)):
            self._contents[name] = part
            self.program.append(Load(self.next_copy(name), *part))
        return self._addresses[name][-1]


def instructions_of(product: Product, scratchpad: int, copies: int) -> list[Instruction]:
    op, scaling, extents = product.op, product.scaling, product.data.shape
    columns = {loop: extents[loop] for loop in op.parallel_loops if product.weights.strides[loop]}
    rows = {loop: extents[loop] for loop in op.parallel_loops if loop not in columns}
    # The loops with the shortest strides go inside, so that a tile is long runs of bytes.
    depth = {loop: extents[loop] for loop in sorted(op.reduction_loops, key=lambda x: -product.weights.strides[x])}
    is_linear = not any(word in str(op.op.properties.get("indexing_maps")) for word in ("div", "mod"))
    if not is_linear or any(product.data.strides[loop] for loop in columns) or product.data.codes is None:
        raise UnsupportedError(located(op.op, "is not a matrix product or a dense convolution"))
    if not (fitting := [x for x in tilings(rows, depth, columns) if x.tile.footprint(copies) <= scratchpad]):
        raise UnsupportedError(located(op.op, f"has no tile that fits a scratchpad of {scratchpad:,} bytes"))
    tiling = min(fitting, key=lambda tiling: product.estimated_cycles(tiling, overlaps=copies > 1))
    memory, (zero, signed) = _Scratchpad(tiling.tile, copies), product.data.codes
    for n in tiling.columns:
        for m in tiling.rows:
            result = sums = memory.next_copy("sums")
            table = memory.loaded("scaling", scaling.table, n) if scaling else 0
            for step, k in enumerate(tiling.depth):
                data = memory.loaded("data", product.data, {**m, **k})
                weights = memory.loaded("weights", product.weights, {**k, **n})
                sizes = points(m), points(k), points(n)
                memory.program.append(Multiply(sums, data, weights, *sizes, zero, int(signed), int(step > 0)))
            if scaling is not None:
                result = memory.next_copy("codes")
                memory.program.append(Rescale(result, sums, table, points(m), points(n), scaling.zero, scaling.signed))
            address, shape, strides = product.result.part({**m, **n})
            memory.program.append(Store(address, result, shape, strides))
    return memory.program
