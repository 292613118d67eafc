import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import islice

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation, OpResult, SSAValue
from xdsl.passes import ModulePass

from glow.analysis.nests import Nest
from glow.analysis.order import depth_first
from glow.analysis.typical_sizes import typical
from glow.analysis.work import arithmetic_cycles
from glow.dialects import shaped
from glow.dialects.emitter import Emitter
from glow.dialects.index import Dim, as_loop, bounds, ceildiv, delinearize, maximum, minimum, product, symbol
from glow.dialects.locations import is_among
from glow.dialects.module import functions, is_kernel, machine_of
from glow.dialects.rewriting import erase_dead_ops, replace, users
from glow.dialects.shapes import Window, destination_of, loop_arguments, shape_of
from glow.dialects.structured import Structured
from glow.dialects.tracing import remembering_traces
from glow.dialects.types import INDEX, element_bytes, element_type, is_tensor
from glow.passes.linalg.outlining import Outliner, blocks_outside_kernels, separate_inits
from glow.passes.linalg.tilings import (
    Tiling,
    part_of,
    tilings_of,
)
from glow.support.errors import PipelineError
from glow.targets.abi import TASK_STACK_BYTES
from glow.targets.machine import Machine
from glow.transforms.slicing import LoopSlice, Region, Slice, covering, take_region, window_of

FAR_CYCLES, NEAR_CYCLES = 0.25, 0.03
"""What it costs to store a byte and load it in a later kernel, if the tensor leaves the L2 cache and if it does not."""
CACHE_SHARE = 0.8
"""Of the L2 cache, what a chain may fill. The rest is for what streams through."""
LEAST_GUESSED_GAIN = 0.06
"""Of a chain's time, where its sizes are guesses. Such a chain takes long to compile, and may meet other sizes."""
MAX_PADS = 1
"""In one chain. Each adds an overlap, and makes the sizes of what comes before it vary."""

LOOK_BACK = 12
"""Two places count as alike if this many of the ops that lead to them do."""


@dataclass(frozen=True)
class FuseTiles(ModulePass):
    """Makes one kernel of a chain of ops that runs a tile at a time, so that what lies between stays in a core's cache.

    So a softmax or a norm runs row by row, and a chain of convolutions in bands that recompute their
    overlap. An op joins a chain if nothing else uses it, its weights fit in the cache too, and an estimate of the
    cycles shows a gain. Small tensors are left alone, and a dynamic size counts as a typical one. A `size` forces
    chains with tiles of that length, whatever the estimate, and `nodes`, which may have wildcards, admits only those.

        %0 = linalg.generic ...matmul... -> tensor<12x128x128xf32>
        %1 = linalg.generic ...maximum of each row... ins(%0)
    becomes
        %1 = scf.forall (%head) in (12) shared_outs(%result) {
          %0 = linalg.generic ...matmul... -> tensor<1x128x128xf32>
          %tile = linalg.generic ...maximum of each row... ins(%0)
          scf.forall.in_parallel { tensor.parallel_insert_slice %tile into %result[%head, 0, 0] ... }
        }
    """

    name = "fuse-tiles"

    size: int = 0
    nodes: tuple[str, ...] = ()

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if self.size < 0:
            raise PipelineError(f"fuse-tiles needs a size that is not negative, and not {self.size}")
        for function in [function for function in functions(op) if not is_kernel(function)]:
            separate_inits(function)
            outliner = Outliner(function)
            for block in blocks_outside_kernels(function):
                for chain in reversed(_fuse_block(block, machine_of(op), self)):
                    outliner.outline([chain], chain)
            erase_dead_ops(function)


@remembering_traces()
def _fuse_block(block: Block, machine: Machine, options: FuseTiles) -> list[Operation]:
    """Gives the new loops, from the last back."""
    positions = {op: position for position, op in enumerate(depth_first(block))}
    loops: list[Operation] = []
    taken: set[Operation] = set()
    # Layers repeat, so the tilings are compared once for each kind of place.
    winners: dict[Hashable, list[Tiling]] = {}

    def matters(value: SSAValue) -> bool:
        return options.size > 0 or _is_far(value, machine)

    for last in reversed(positions):
        nest = [] if last in taken or Structured.of(last) is None else _nest_ending_in(last)
        taken.update(nest)
        if is_among(last, options.nodes) and any(matters(x) for op in nest for x in _made_here(op, nest)):
            trial = symbol(Block(arg_types=[INDEX]).args[0], nonnegative=True)
            tilings = winners.get(place := _surroundings(last), tilings_of(nest, options.size))
            nests = cache(_nest_ending_in)
            chains = [_Chain(last, tiling, machine, positions, nests, options).grown(trial) for tiling in tilings]
            best, winners[place] = max(chains, key=lambda chain: chain.gain, default=None), []
            if best is not None and (options.size or best.is_worth_it) and any(map(matters, best.inner_values)):
                winners[place] = [best.tiling]
                taken.update(best.parts)
                loops.append(best.rewrite())
    return loops


def _nest_ending_in(last: Operation) -> list[Operation]:
    """The ops that run as one, in order: an init, its reduction, the epilogue, and a pad that they write into."""
    if (structured := Structured.of(last)) is not None:
        ops = Nest.holding(structured).ops
        # An init whose size is asked for elsewhere has to stay.
        return [*(op for op in ops[: ops.index(last)] if len(users(op.results[0])) == 1), last]
    source = Structured.of(last.operands[0].owner) if last.name == "tensor.pad" else None
    is_private = source is not None and source.op.parent is last.parent and users(last.operands[0]) == [last]
    return [*_nest_ending_in(source.op), last] if source and is_private and len(source.op.results) == 1 else [last]


def _needs(part: Slice) -> Mapping[SSAValue, Region]:
    return part.needs or {}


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


def _is_init(op: Operation, nest: Sequence[Operation]) -> bool:
    return any(user in nest and destination_of(user.results[0]) is op.results[0] for user in users(op.results[0]))


def _is_masked(op: Operation) -> bool:
    """A masked sum is a fallback, which is expected to run seldom."""
    structured = Structured.of(op)
    return structured is not None and structured.mask is not None


def _bytes(value: SSAValue, region: Region | None = None) -> float:
    return math.prod(_typical_sizes(value, region or {})) * element_bytes(value.type)


def _typical_sizes(value: SSAValue, region: Region) -> list[int]:
    whole = map(typical, shape_of(value))
    return [min(size, typical(region[axis][1])) if axis in region else size for axis, size in enumerate(whole)]


def _is_far(value: SSAValue, machine: Machine) -> bool:
    return _bytes(value) > machine.l2_bytes / 2


@dataclass
class _Chain:
    last: Operation
    tiling: Tiling
    machine: Machine
    positions: dict[Operation, int]
    nest_ending_in: Callable[[Operation], list[Operation]]
    options: FuseTiles
    parts: dict[Operation, Slice] = field(default_factory=dict)
    """From the last op back."""
    regions: dict[SSAValue, Region | None] = field(default_factory=dict)
    """What the parts need of each tensor. None if they disagree."""
    inner_values: list[SSAValue] = field(default_factory=list)
    gain: float = 0
    cycles: float = 0
    resident_bytes: float = 0

    @property
    def result(self) -> SSAValue:
        return self.last.results[0]

    @property
    def is_worth_it(self) -> bool:
        is_guess = any(bounds(size)[1] == math.inf for size in shape_of(self.result)[1:])
        return self.gain > (LEAST_GUESSED_GAIN * self.cycles if is_guess else 0)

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
            for value, needed in _needs(part).items():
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
            may_join = is_private and is_among(op, self.options.nodes)
            if may_join and self._try(nest := self.nest_ending_in(op)):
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
        shared = {value for op in running for value, region in _needs(self.parts[op]).items() if not region}
        is_inner = result is not self.result
        resident = self.resident_bytes + sum(map(_bytes, shared)) + is_inner * _bytes(result, self.regions[result])
        saved = is_inner * _bytes(result) * (FAR_CYCLES if _is_far(result, self.machine) else NEAR_CYCLES)
        # A large input that the chain reads anyway need not be fetched a second time.
        inputs = {
            value for op in nest for value in _needs(self.parts[op]) if value in before[1] and value is not result
        }
        saved += sum(_bytes(value) * FAR_CYCLES / 2 for value in inputs if _is_far(value, self.machine))
        gain = saved - sum(self._wasted_cycles(op) for op in nest if not _is_init(op, nest))
        fits = resident <= min(self.machine.l2_bytes, TASK_STACK_BYTES) * CACHE_SHARE
        if not self.options.size and (not fits or (is_inner and gain < 0)):
            self.parts, self.regions = before
            return False
        self.gain, self.resident_bytes = self.gain + gain, resident
        parts = (self.parts[op] for op in running)
        self.cycles += sum(arithmetic_cycles(part.op, self.machine) for part in parts if isinstance(part, LoopSlice))
        self.inner_values += [result] * is_inner
        return True

    def _wasted_cycles(self, member: Operation) -> float:
        """On the overlap between tiles, and on register tiles that are left partly empty."""
        part, result = self.parts[member], member.results[0]
        if not isinstance(part, LoopSlice):
            return 0
        op = part.op
        share = _bytes(result, self.regions[result]) / _bytes(result)
        repeats = share * _bytes(self.result) / _bytes(self.result, self.regions[self.result])
        cycles = arithmetic_cycles(op, self.machine)
        if not op.is_contraction:
            return cycles * max(repeats - 1, 0)
        sizes = zip(op.output.subscripts, _typical_sizes(result, self.regions[result] or {}))
        rows = math.prod(size for s, size in sizes if as_loop(s) not in op.read_inputs[1].loops)
        return cycles * (max(repeats - 1, 0) + 1 / rows)

    def rewrite(self) -> Operation:
        members, outer = sorted(self.parts, key=self.positions.__getitem__), Emitter.at(self.last)
        whole = shaped.empty(outer, shape_of(self.result), element_type(self.result.type))
        loop, emit, (tile,) = outer.open_forall([product(self.counts)], [whole])
        self._start(tile)
        self._add(members)
        computed: dict[SSAValue, SSAValue] = {}

        def take(value: SSAValue, region: Region) -> SSAValue:
            if value not in computed:
                return take_region(emit, value, region)
            if region == self.regions[value]:
                return computed[value]
            sizes = window_of(value, region).sizes
            return shaped.take(emit, computed[value], Window.dense([0] * len(sizes), sizes))

        for op in members:
            emit.location = op.location
            computed[op.results[0]] = self.parts[op].emit(emit, take).results[0]
        window = window_of(self.result, self.regions[self.result] or {})
        shaped.insert_in_parallel(emit, computed[self.result], loop_arguments(loop)[0], window)
        replace(self.last, [shaped.cast(outer, loop.results[0], self.result.type)])
        for op in reversed(members[:-1]):
            replace(op)
        return loop
