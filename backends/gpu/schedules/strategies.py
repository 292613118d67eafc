"""Turns the numbers of a `glow.gpu_schedule` into a transform script.

With `points`, each thread has a tile of its own. With `tiles` and `rows` a block has one, and its vectors hold all that
the block's threads work on at once. `distribute_vectors` later gives each thread its share.
"""

import math
from collections.abc import Sequence

from xdsl.ir import SSAValue

from glow.analysis.addresses import by_stride, trips_of
from glow.analysis.chains import Chain, Link
from glow.analysis.gemm import Gemm
from glow.analysis.nests import Nest
from glow.analysis.typical_sizes import typical
from glow.backends.gpu.schedules.heuristics import THREADS
from glow.backends.gpu.schedules.products import Product
from glow.backends.gpu.schedules.staged_products import RUN, deal_sums, run_of_sums, stage
from glow.dialects.attributes import get
from glow.dialects.extensions.gpu import BlockMappingAttr, ThreadMappingAttr
from glow.dialects.gpu_schedule import GpuSchedule, gpu_schedule_of
from glow.dialects.index import Dim, bounds
from glow.dialects.structured import Structured
from glow.dialects.sums import BLOCK_TERMS
from glow.dialects.types import element_bytes
from glow.targets.gpu import Gpu
from glow.transforms.gpu.points import linear_mapping
from glow.transforms.scripts.building import LABEL_ATTRIBUTE, Group, Member, Script

BATCH, ROW, COLUMN, DEPTH, PART = range(5)
"""The loops that `group_loops` leaves, and the one that `split_among_blocks` adds."""
MAX_UNROLLED = 7
"""The width of a window. Unrolled, a thread's points share the elements in which their windows overlap."""


def write_points(script: Script, nest: Nest, schedule: GpuSchedule) -> None:
    """Neighbouring threads take neighbouring elements of the output, so that their accesses coalesce."""
    root = nest.root
    parallel, items = by_stride(nest.written, root.parallel_loops), schedule.items
    if not parallel or (root.op.results and root.reads_output and nest.init is None):
        group = _grouped(script, nest, parallel, None, root.reduction_loops)
        sizes, steps = {ROW: 1}, {DEPTH: 1} if root.reduction_loops else {}
    else:
        group, steps = Group.matching(script, nest), dict.fromkeys(root.reduction_loops, 1)
        sizes = {position: items if position == schedule.item_loop else 1 for position in parallel}
        sizes[parallel[-1]] *= schedule.run
        if (
            items * schedule.run > 1
            and root.combiner
            and bounds(root.extents[root.reduction_loops[-1]])[1] <= MAX_UNROLLED
        ):
            steps.popitem()
    (threads,) = group.tile(sizes, "threads", in_parallel=True, mapping=linear_mapping(ThreadMappingAttr, len(sizes)))
    script.op("glow.set_block_size", [threads], threads=schedule.threads)
    if loops := _vectorized(group, steps):
        _keep_sums_in_registers(script, root, loops[0])


def write_tiles(script: Script, nest: Nest, gemm: Gemm, schedule: GpuSchedule, gpu: Gpu) -> None:
    """A block computes one tile of a matmul or a convolution. Its factors go through shared memory."""
    s, product, (batches, _, columns, depth) = schedule, Product.of_gemm(gemm, gpu), gemm.sizes
    group = _grouped(script, nest, (*gemm.batch, *gemm.rows), gemm.columns, gemm.depth, gemm.batch)
    group = _split(group, s.splits, math.gcd(columns, RUN) if isinstance(columns, int) else 1)
    least, most = bounds(depth // s.splits)
    _tile_blocks(group, batches, _in_order(gemm, {ROW: s.rows, COLUMN: s.columns}), s.threads)
    (loop,) = _vectorized(group, {DEPTH: s.depth}, {ROW: s.rows, COLUMN: s.columns, DEPTH: s.depth})
    script.op("loop.hoist_loop_invariant_subsets", [loop])
    (contraction,) = script.op("structured.match", [loop], "product", ops=["vector.contract"])
    width = element_bytes(nest.written.value.type) if s.splits == 1 else product.sum_bytes
    run = run_of_sums(product, s, columns, width)
    deal_sums(script, stage(script, contraction, product, s, run).product, product, s, run)
    if most > s.depth and s.stages > 1:
        script.op("glow.copy_asynchronously", [loop], stages=s.stages)
    elif most > s.depth and least > 0:
        (loop,) = script.op("loop.pipeline", [loop], "steps")
    terms = product.block_terms(s.tensor_cores)
    if gemm.op.sums_floats and most > terms * s.slices:
        script.op("glow.sum_in_blocks", [loop], terms=terms)


def _in_order(gemm: Gemm, sizes: dict[int, int]) -> dict[int, int]:
    """Neighbouring blocks share a tile of the larger factor, which the cache then need not hold whole."""
    _, rows, columns, _ = map(typical, gemm.sizes)
    return dict(reversed(sizes.items())) if columns > rows else sizes


def write_rows(script: Script, chain: Chain) -> None:
    """A block runs all the links of a chain on a few rows. Each row has some lanes, and a thread a run of them."""
    schedule = gpu_schedule_of(chain.links[-1].nest.root.op)
    lanes, groups = schedule.threads // schedule.rows * schedule.run, []
    for link in chain.links:
        columns = link.rest_loops if link.rest_loops else None
        groups.append(_grouped(script, link.nest, link.row_loops, columns, link.depth_loops))
    groups[-1] = _split(groups[-1], schedule.splits, 1)
    blocks = _tile_blocks(groups[-1], 1, {ROW: schedule.rows}, schedule.threads)
    for group in reversed(groups[:-1]):
        # With one slice for all its users, a result is computed once.
        script.op("apply_cse", [blocks])
        operands = [group.last.handle, blocks]
        fused, blocks = script.op("structured.fuse_into_containing_op", operands, group.last.label, "blocks")
        group.update(-1, fused)
        blocks = group.fuse_into(blocks, "blocks")
    for link, group in zip(chain.links, groups):
        if link.is_cooperative:
            (loop,) = _vectorized(group, {DEPTH: lanes}, {ROW: schedule.rows, DEPTH: lanes})
            _keep_sums_in_registers(script, link.nest.root, loop, lanes)
        else:
            _map_row(group, link, schedule.rows, lanes)


def _split(group: Group, parts: int, items: int) -> Group:
    """Gives the ops that compute the parts of a sum. A second launch adds those up, with the init and the epilogue."""
    if parts == 1:
        return group
    script, root = group.script, group.root
    handles = script.op("glow.split_among_blocks", [root.handle], "start", root.label, "total", parts=parts)
    group.members[group.root_position] = Member("total", handles[2], root.loops)
    sizes = {BATCH: 1, ROW: 1, **({COLUMN: items} if COLUMN in root.loops else {})}
    (threads,) = group.tile(sizes, "threads", in_parallel=True, mapping=linear_mapping(ThreadMappingAttr, len(sizes)))
    script.op("glow.set_block_size", [threads], threads=THREADS)
    group.vectorize()
    members = [Member("start", handles[0], (PART, *sizes)), Member(root.label, handles[1], (PART, *root.loops))]
    return Group(script, members, 1)


def _grouped(
    script: Script,
    nest: Nest,
    rows: Sequence[int],
    columns: Sequence[int] | None,
    depth: Sequence[int],
    batch: Sequence[int] = (),
) -> Group:
    root = nest.root
    labels = [get(x.op, LABEL_ATTRIBUTE) if x else "" for x in (nest.init, root, nest.epilogue)]
    labels = [labels[0] or "start", labels[1], labels[2] or "none"]
    attributes: dict[str, object] = {"rows": rows, "depth": depth}
    if columns is not None:
        attributes["columns"] = columns
    if batch and not isinstance(trips_of(root, rows), int):
        attributes["batch_loops"] = len(batch)
    elif (batches := trips_of(root, batch)) != 1:
        attributes["batches"] = batches
    handles = script.op("glow.group_loops", [script.match(labels[1], script.root)], *labels, **attributes)
    parallel = (BATCH, ROW) if columns is None else (BATCH, ROW, COLUMN)
    loops = (parallel, (*parallel, DEPTH) if depth else parallel, parallel)
    init, own, epilogue = map(Member, labels, handles, loops)
    before = [init] if root.reads_output and root.op.results else []
    return Group(script, [*before, own, *([epilogue] if nest.epilogue else [])], len(before))


def _tile_blocks(group: Group, batches: Dim, sizes: dict[int, int], threads: int) -> SSAValue:
    sizes = {BATCH: 1, **sizes} if batches != 1 else sizes
    sizes = {PART: 1, **sizes} if PART in group.root.loops else sizes
    (blocks,) = group.tile(sizes, "blocks", in_parallel=True, mapping=linear_mapping(BlockMappingAttr, len(sizes)))
    group.script.op("glow.set_block_size", [blocks], threads=threads)
    return blocks


def _vectorized(group: Group, steps: dict[int, int], lengths: dict[int, int] | None = None) -> Sequence[SSAValue]:
    """Tiles the root's reductions, and gives those loops. With `lengths`, a short tile has whole vectors too."""
    root = group.apart()[group.root_position]
    loops = root.tile(steps, "steps")
    group.update(group.root_position, root.root.handle)
    if lengths is None:
        group.vectorize()
    else:
        for member in group.members:
            sizes, _ = member.per_loop({PART: 1, BATCH: 1, **lengths})
            group.script.op("structured.vectorize", [member.handle], static_vector_sizes=sizes)
    return loops


def _keep_sums_in_registers(script: Script, root: Structured, loop: SSAValue, lanes: int = 1) -> None:
    script.op("loop.hoist_loop_invariant_subsets", [loop])
    if lanes > 1:
        script.op("glow.reduce_after_loop", [loop])
    if root.sums_floats and bounds(trips_of(root, root.reduction_loops))[1] > lanes * BLOCK_TERMS:
        script.op("glow.sum_in_blocks", [loop])


def _map_row(group: Group, link: Link, rows: int, lanes: int) -> None:
    """Each lane computes elements of its own, and runs their reductions itself."""
    group.tile({COLUMN: lanes}, "columns")
    steps = {DEPTH: 1} if link.depth_loops else {}
    for loop in _vectorized(group, steps, {ROW: rows, COLUMN: lanes, DEPTH: 1}):
        _keep_sums_in_registers(group.script, link.nest.root, loop)
