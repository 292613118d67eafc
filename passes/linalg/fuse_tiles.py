import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, UnitAttr
from xdsl.ir import Block, Operation, OpResult, SSAValue
from xdsl.passes import ModulePass

from glow.dialects import shaped
from glow.dialects.attributes import get
from glow.dialects.emitter import Emitter, Values
from glow.dialects.index import Dim, as_loop, bounds, ceildiv, delinearize, maximum, minimum, product, symbol
from glow.dialects.module import functions, is_kernel, machine_of
from glow.dialects.rewriting import blocks_in, erase_dead_ops, replace, users
from glow.dialects.schedule import FUSED_ATTRIBUTE, PARALLEL_ATTRIBUTE, is_in_parallel_loop, schedule_of
from glow.dialects.shapes import shape_of
from glow.dialects.structured import Structured
from glow.dialects.types import INDEX, element_bytes, element_type, is_tensor
from glow.targets.abi import TASK_STACK_BYTES
from glow.targets.machine import Machine
from glow.transforms.rebuilding import inner_loop, nest_ending_in
from glow.transforms.tiling import Part, Region, covering, emit_parts, part_of, window_of

MIN_TILES = 12
"""Fewer would leave threads idle."""
FAR_CYCLES, NEAR_CYCLES = 0.25, 0.03
"""What it costs to store a byte and load it in a later kernel, if the tensor leaves the L2 cache and if it does not."""
ROW_MULTIPLE = 12
"""The usual heights of register tiles divide it."""
MAX_PADS = 1
"""In one chain. Each adds an overlap, and makes the sizes of what comes before it vary."""

LOOK_BACK = 12
"""Two places count as alike if this many of the ops that lead to them do."""

Tiling = dict[int, int]
"""The size of a tile, by axis of the chain's result."""


@dataclass(frozen=True)
class FuseTiles(ModulePass):
    """Runs a chain of ops one tile at a time, so that what lies between them stays in the cache of one core.

    So attention runs head by head, a norm row by row, and a chain of convolutions in bands that recompute their
    overlap. An op joins a chain if nothing else uses it, its weights fit in the cache too, and an estimate of the
    cycles shows a gain. Small tensors, and tiles whose size has no static bound, are left alone.

        %0 = linalg.generic ...matmul... -> tensor<12x128x128xf32>
        %1 = linalg.generic ...maximum of each row... ins(%0)
    becomes
        %1 = scf.for %head = %c0 to %c12 ... iter_args(%result) {
          %0 = linalg.generic ...matmul... -> tensor<1x128x128xf32>
          %tile = linalg.generic ...maximum of each row... ins(%0)
          tensor.insert_slice %tile into %result[%head, 0, 0] ...
        } {glow.parallel}
    """

    name = "fuse-tiles"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in [function for function in functions(op) if not is_kernel(function)]:
            for block in blocks_in(function):
                _fuse_block(block, machine_of(op))
            erase_dead_ops(function)


def _fuse_block(block: Block, machine: Machine) -> None:
    positions = {op: position for position, op in enumerate(block.ops)}
    taken: set[Operation] = set()
    # Layers repeat, so the tilings are compared once for each kind of place.
    winners: dict[Hashable, list[Tiling]] = {}
    for last in reversed(positions):
        nest = [] if last in taken or Structured.of(last) is None else nest_ending_in(last)
        taken.update(nest)
        if any(_is_far(x, machine) for op in nest for x in _made_here(op, nest)) and not is_in_parallel_loop(last):
            trial = symbol(Block(arg_types=[INDEX]).args[0], nonnegative=True)
            tilings = winners.get(place := _surroundings(last), _tilings(nest))
            chains = [_Chain(last, tiling, machine, positions).grown(trial) for tiling in tilings]
            best, winners[place] = max(chains, key=lambda chain: chain.gain, default=None), []
            if best is not None and best.gain > 0 and any(_is_far(x, machine) for x in best.inner_values):
                winners[place] = [best.tiling]
                taken.update(best.parts)
                best.rewrite()


def _surroundings(last: Operation) -> Hashable:
    """The kinds and shapes of an op and of its nearest producers."""
    ops = [last]
    for op in islice(ops, LOOK_BACK):
        ops += [x.op for x in _made_here(op, ops)]
    own = last.properties.get("indexing_maps"), shape_of(last.results[0])
    return own, *((op.name, len(users(op.results[0])), *op.result_types) for op in ops)


def _made_here(op: Operation, nest: Sequence[Operation]) -> Iterator[OpResult]:
    makers = (x for x in op.operands if isinstance(x, OpResult) and x.op not in nest and is_tensor(x.type))
    return (x for x in makers if x.op.name.startswith(("linalg.", "tensor.pad")))


def _is_masked(op: Operation) -> bool:
    """A masked sum is a fallback, which is expected to run seldom."""
    structured = Structured.of(op)
    return structured is not None and structured.mask is not None


def _estimate(dim: Dim) -> float:
    """A size without a bound is most often that of a batch."""
    return 1 if (high := bounds(dim)[1]) == math.inf else high


def _bytes(value: SSAValue, region: Region | None = None) -> float:
    return math.prod(map(_estimate, window_of(value, region or {}).sizes)) * element_bytes(value.type)


def _is_far(value: SSAValue, machine: Machine) -> bool:
    return _bytes(value) > machine.l2_bytes / 2


def _tilings(nest: Sequence[Operation]) -> Iterator[Tiling]:
    """One axis is cut into tiles, and those before it into single steps. An epilogue follows its root's order."""
    last = Structured.of(nest[-1])
    assert last is not None
    result, loops = nest[-1].results[0], [as_loop(subscript) for subscript in last.output.subscripts]
    order = next((access for access in last.inputs if access.value.owner in nest), last.output).subscripts
    root = next((op for op in map(Structured.of, nest) if op and op.reduction_loops), last)
    steps = [s for s, own in zip(order, root.output.subscripts) if as_loop(own) not in _scheduled_rows(root)]
    before: Tiling = {}
    for axis in (loops.index(as_loop(s)) for s in steps if as_loop(s) is not None and as_loop(s) in loops):
        if loops[axis] == inner_loop(last) or part_of(nest[-1], {axis: (0, 1)}) is None:
            continue
        extent = int(_estimate(shape_of(result)[axis]))
        outer = math.prod(_estimate(shape_of(result)[earlier]) for earlier in before)
        for size in _tile_sizes(extent) if isinstance(shape_of(result)[axis], int) else [1]:
            if outer * ceildiv(extent, size) >= MIN_TILES:  # type: ignore[operator]
                yield before | {axis: size}
        before[axis] = 1


def _scheduled_rows(op: Structured) -> tuple[int, ...]:
    schedule = schedule_of(op)
    return schedule.row_loops if schedule else ()


def _tile_sizes(extent: int) -> list[int]:
    """About one for each halving. A size that divides the extent is worth a detour."""
    sizes, wanted = [], extent / 2
    while wanted >= 0.75:
        near = range(math.ceil(0.75 * wanted), min(math.floor(1.25 * wanted) + 1, math.ceil(wanted) + 64))
        uneven = round(wanted / ROW_MULTIPLE) * ROW_MULTIPLE or round(wanted)
        divisors = (size for size in near[-128:] if extent % size == 0)
        sizes.append(min(divisors, key=lambda size: abs(size - wanted), default=uneven))
        wanted /= 2
    return [size for size in dict.fromkeys(sizes) if size >= extent / 1024]


@dataclass
class _Chain:
    last: Operation
    tiling: Tiling
    machine: Machine
    positions: dict[Operation, int]
    parts: dict[Operation, Part] = field(default_factory=dict)
    """From the last op back."""
    regions: dict[SSAValue, Region | None] = field(default_factory=dict)
    """What the parts need of each tensor. None if they disagree."""
    inner_values: list[SSAValue] = field(default_factory=list)
    gain: float = 0
    resident_bytes: float = 0

    @property
    def result(self) -> SSAValue:
        return self.last.results[0]

    @property
    def counts(self) -> list[Dim]:
        return [ceildiv(shape_of(self.result)[axis], size) for axis, size in self.tiling.items()]

    def _start(self, tile: Dim) -> None:
        region = {}
        for (axis, size), step in zip(self.tiling.items(), delinearize(tile, self.counts)):
            extent = shape_of(self.result)[axis]
            is_even = size == 1 or extent % size == 0
            region[axis] = step * size, size if is_even else maximum(minimum(extent - step * size, size), 0)
        self.parts, self.regions = {}, {self.result: region}

    def _add(self, ops: Sequence[Operation]) -> bool:
        """All of a nest, or none of it."""
        parts, regions = dict(self.parts), dict(self.regions)
        for op in reversed(ops):
            region = regions.get(op.results[0])
            part = part_of(op, region) if region else None
            if part is None or any(
                bounds(size)[1] == math.inf for size in window_of(op.results[0], region or {}).sizes
            ):
                return False
            parts[op] = part
            for value, needed in part.needs.items():
                earlier = regions.get(value, needed)
                regions[value] = None if earlier is None else covering(earlier, needed)
        self.parts, self.regions = parts, regions
        return True

    def grown(self, tile: Dim) -> "_Chain":
        """The latest producer is tried first, so all of an op's users have been decided before it is."""
        self._start(tile)
        waiting = {self.last}
        while waiting:
            op = max(waiting, key=self.positions.__getitem__)
            waiting.remove(op)
            is_private = op is self.last or all(user in self.parts for user in users(op.results[0]))
            if is_private and len(op.results) == 1 and self._try(nest := nest_ending_in(op)):
                made = (value for member in nest for value in _made_here(member, nest))
                waiting.update(x.op for x in made if x.op in self.positions)
        return self

    def _try(self, nest: Sequence[Operation]) -> bool:
        before, result = (self.parts, self.regions), nest[-1].results[0]
        pads = sum(op.name == "tensor.pad" for op in (*self.parts, *nest))
        if pads > MAX_PADS or not self._add(nest):
            return False
        # What every tile reads, as it does weights, has to stay in the cache as well.
        running = [op for op in nest if not _is_masked(op)]
        shared = {value for op in running for value, region in self.parts[op].needs.items() if not region}
        is_inner = result is not self.result
        resident = self.resident_bytes + sum(map(_bytes, shared)) + is_inner * _bytes(result, self.regions[result])
        saved = is_inner * _bytes(result) * (FAR_CYCLES if _is_far(result, self.machine) else NEAR_CYCLES)
        # A large input that the chain reads anyway need not be fetched a second time.
        inputs = {value for op in nest for value in self.parts[op].needs if value in before[1] and value is not result}
        saved += sum(_bytes(value) * FAR_CYCLES / 2 for value in inputs if _is_far(value, self.machine))
        gain = saved - sum(map(self._wasted_cycles, nest))
        if resident > min(self.machine.l2_bytes, TASK_STACK_BYTES) * 0.8 or (is_inner and gain < 0):
            self.parts, self.regions = before
            return False
        self.gain, self.resident_bytes = self.gain + gain, resident
        self.inner_values += [result] * is_inner
        return True

    def _wasted_cycles(self, member: Operation) -> float:
        """On the overlap between tiles, and on register tiles that are left partly empty."""
        op, result = Structured.of(member), member.results[0]
        if op is None or get(member, FUSED_ATTRIBUTE) == "init":
            return 0
        share = _bytes(result, self.regions[result]) / _bytes(result)
        repeats = share * _bytes(self.result) / _bytes(self.result, self.regions[self.result])
        steps = 1 if op.is_contraction else len(op.body.ops)
        cycles = math.prod(map(_estimate, op.extents)) * steps / (2 * self.machine.lanes(4))
        if not op.is_contraction:
            return cycles * max(repeats - 1, 0)
        sizes = zip(op.output.subscripts, window_of(result, self.regions[result] or {}).sizes)
        rows = math.prod(_estimate(size) for s, size in sizes if as_loop(s) not in op.read_inputs[1].loops)
        return cycles * (max(repeats - 1, 0) + 1 / rows)

    def rewrite(self) -> None:
        members = sorted(self.parts, key=self.positions.__getitem__)

        def tile(emit: Emitter, number: Dim, carried: Values) -> Values:
            self._start(number)
            self._add(members)
            regions: dict[SSAValue, Region] = {op.results[0]: self.regions[op.results[0]] or {} for op in members}
            part = emit_parts(emit, {op: self.parts[op] for op in members}, regions)
            return [shaped.insert(emit, part, carried[0], window_of(self.result, regions[self.result]))]

        emit = Emitter.at(self.last)
        whole = shaped.empty(emit, shape_of(self.result), element_type(self.result.type))
        (result,) = emit.loop(0, product(self.counts), tile, [whole])
        assert isinstance(result, OpResult)
        result.op.attributes[PARALLEL_ATTRIBUTE] = UnitAttr()
        replace(self.last, [shaped.cast(emit, result, self.result.type)])
        for op in reversed(members[:-1]):
            replace(op)
