"""Replaces the structured ops of a function by launches of new kernels."""

import itertools
import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from xdsl.dialects.builtin import ModuleOp, StringAttr, SymbolRefAttr, UnitAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation

from glow.analysis.addresses import element_count, trips_of
from glow.analysis.aliasing import VIEWS, accesses_of
from glow.dialects import shaped
from glow.dialects.attributes import get, integer
from glow.dialects.emitter import Emitter
from glow.dialects.extensions.gpu import LaunchFuncOp, kernels_of
from glow.dialects.gpu_schedule import ROWS_ATTRIBUTE, TRAFFIC_ATTRIBUTE, gpu_of, gpu_schedule_of, require_legal
from glow.dialects.index import Dim, symbol
from glow.dialects.remarks import remark
from glow.dialects.rewriting import erase_dead_ops, is_pure, replace
from glow.dialects.shapes import producer
from glow.dialects.types import rank
from glow.lowering.linalg_to_loops.loops import require_buffers
from glow.lowering.to_gpu.chains import Chain, Link
from glow.lowering.to_gpu.footprints import are_independent, bytes_moved, storage_used_by
from glow.lowering.to_gpu.kernel import Kernel, guarded, shared_bytes
from glow.lowering.to_gpu.nests import nests_in
from glow.lowering.to_gpu.oldnest import Nest
from glow.lowering.to_gpu.points import emit_points, point_threads, thread_loops
from glow.lowering.to_gpu.requirements import require_lowerable
from glow.lowering.to_gpu.rows import emit_rows, row_blocks
from glow.lowering.to_gpu.tiles import emit_tiles, gemm_of, tile_counts

KERNELS = "kernels"
"""The name of the `gpu.module`."""
MAX_JOBS = 12
"""In one launch."""


@dataclass(frozen=True)
class Job:
    """The work of some of a launch's blocks."""

    nests: Sequence[Nest]
    threads: int
    blocks: Callable[[int], int]
    """How many it needs, if each has so many threads."""
    emit: Callable[[Kernel, Emitter, Dim], None]
    cooperates: bool = True
    """If not, any number of threads will do."""


class Launcher:
    def __init__(self, module: ModuleOp) -> None:
        self.module, self.gpu = module, gpu_of(module)
        self._kernels = next((op for op in module.ops if op.name == "gpu.module"), None)
        self._names = set(kernels_of(module))

    def convert(self, function: FuncOp, merge: bool) -> None:
        """With `merge`, neighbouring ops that are independent share a launch."""
        nests = nests_in(function.body.blocks[0])
        for nest in nests:
            require_buffers(nest.root)
        require_lowerable(function)
        chain = _chain_of(function, nests)
        jobs = [_chain_job(chain)] if chain else [_job(nest) for nest in nests]
        for group in self._grouped(jobs) if merge else ([job] for job in jobs):
            self._launch(group, function.sym_name.data)
        function.attributes.pop(ROWS_ATTRIBUTE, None)
        erase_dead_ops(function)

    def _grouped(self, jobs: Sequence[Job]) -> Iterator[list[Job]]:
        group: list[Job] = []
        for job in jobs:
            nests = [nest for other in group for nest in other.nests]
            joined = [*group, job]
            fits = len(joined) <= MAX_JOBS and sum(other.cooperates for other in joined) <= 1
            fits &= len(storage_used_by([*nests, *job.nests])) <= (self.gpu.max_bindings or math.inf)
            if group and not (fits and _follows(nests[-1], job.nests[0]) and are_independent(nests, job.nests)):
                yield group
                group = []
            group.append(job)
        yield from [group] if group else []

    def _launch(self, jobs: Sequence[Job], stem: str) -> None:
        ops = [op for job in jobs for nest in job.nests for op in nest.ops]
        leader = max(jobs, key=lambda job: job.cooperates)
        main, threads, gpu = leader.nests[0].root.op, leader.threads, self.gpu
        require_legal(main, threads <= gpu.max_threads, f"a block has {gpu.max_threads} threads at most")
        counts = [job.blocks(threads) for job in jobs]
        if total := sum(counts):
            height = -(-total // gpu.max_blocks)
            width, kernel = -(-total // height), Kernel(gpu, threads, main.location)
            block = kernel.position("gpu.block_id", "x")
            block += kernel.position("gpu.block_id", "y") * width if height > 1 else 0
            _deal(kernel, block, [part for part in zip(jobs, counts) if part[1]], width * height, 0, kernel.emit)
            function = kernel.finish(self._new_name(stem))
            needed = shared_bytes(gpu, function)
            require_legal(main, needed <= gpu.shared_bytes, f"{needed} bytes are more than a block's shared memory")
            self._container().add_op(function)
            emit = Emitter.at(ops[-1])
            emit.location = main.location
            flat = [
                x if rank(x.type) == 1 else shaped.reinterpret(emit, x, [element_count(x)]) for x in kernel.arguments
            ]
            properties = LaunchFuncOp.properties_for(SymbolRefAttr(KERNELS, [function.sym_name]), len(flat))
            launch = emit.op("gpu.launch_func", [*emit.indices((width, height, 1, threads, 1, 1)), *flat], **properties)
            moved = bytes_moved([nest for job in jobs for nest in job.nests], kernel.arguments)
            launch.attributes[TRAFFIC_ATTRIBUTE] = integer(moved)
        for op in ops:
            replace(op)

    def _new_name(self, function: str) -> str:
        """One that PTX and every file system accept."""
        stem = re.sub(r"^(?![a-z])", "kernel_", re.sub(r"\W", "_", function.lower(), flags=re.ASCII))
        name = next(
            x for x in itertools.chain([stem], (f"{stem}_part{n}" for n in itertools.count(2))) if x not in self._names
        )
        self._names.add(name)
        return name

    def _container(self) -> Block:
        if self._kernels is None:
            self.module.attributes["gpu.container_module"] = UnitAttr()
            self._kernels = Emitter(self.module.body.block).op(
                "gpu.module", (), (), Block(), sym_name=StringAttr(KERNELS)
            )
        return self._kernels.regions[0].block


def _deal(kernel: Kernel, block: Dim, jobs: Sequence[tuple[Job, int]], total: int, first: int, emit: Emitter) -> None:
    """Gives each job its range of the blocks. All the threads of a block go the same way, so barriers are safe."""
    (job, count), *rest = jobs

    def own(inner: Emitter) -> None:
        number = symbol(inner.index(block - first), nonnegative=True) if first else block
        job.emit(kernel, inner, number)

    if rest:
        others = partial(_deal, kernel, block, rest, total, first + count)
        emit.branch(emit.compare("slt", *emit.indices((block, first + count))), own, others)
    else:
        guarded(emit, [(block, first + count)] if first + count < total else [], own)


def _follows(earlier: Nest, later: Nest) -> bool:
    """Whether nothing between the two touches memory."""
    op: Operation | None = earlier.ops[-1].next_op
    while op is not None and (op.name in ("memref.alloc", "memref.get_global", *VIEWS) or is_pure(op)):
        op = op.next_op
    return op is later.ops[0]


def _job(nest: Nest) -> Job:
    op, schedule = nest.root, gpu_schedule_of(nest.root.op)
    if schedule.kind == "tiles":
        blocks = math.prod(tile_counts(gemm_of(op), schedule))
        return Job([nest], schedule.threads, lambda _: blocks, partial(emit_tiles, nest=nest, schedule=schedule))
    if schedule.kind == "rows":
        link = Link.of(nest, trips_of(op, thread_loops(op)))
        require_legal(op.op, link, "only a regular op that is not empty has rows")
        assert link is not None
        return _chain_job(Chain([link]))
    needed, emit = point_threads(op, schedule), partial(emit_points, nest=nest, schedule=schedule)
    return Job([nest], schedule.threads, lambda threads: -(-needed // threads), emit, cooperates=False)


def _chain_job(chain: Chain) -> Job:
    schedule = gpu_schedule_of(chain.links[-1].nest.root.op)
    blocks, emit = math.prod(row_blocks(chain, schedule)), partial(emit_rows, chain=chain, schedule=schedule)
    return Job([link.nest for link in chain.links], schedule.threads, lambda _: blocks, emit)


def _chain_of(function: FuncOp, nests: Sequence[Nest]) -> Chain | None:
    """The mark is obeyed only where the buffers allow it. Otherwise each nest gets a launch of its own."""
    count = get(function, ROWS_ATTRIBUTE)
    if count is None or not nests:
        return None
    links = list(filter(None, (Link.of(nest, count) for nest in nests)))
    ops = {op for nest in nests for op in nest.ops}
    local = (x for x in storage_used_by(nests) if producer(x, "memref.alloc"))
    chain = Chain(links, [x for x in local if all(use.operation in ops for use in accesses_of(x))])
    if len(links) == len(nests) and all(map(_follows, nests, nests[1:])) and chain.is_valid:
        return chain
    remark(function, "is not one kernel: its ops do not keep to their own rows")
    return None
