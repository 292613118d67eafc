"""Turns the numbers of a `glow.gpu_schedule` into a transform script.

With `points`, each thread has a tile of its own. With `tiles` and `rows` a block has one, and its vectors hold all that
the block's threads work on at once. `distribute_vectors` later gives each thread its share.
"""

from collections.abc import Sequence

from xdsl.ir import SSAValue

from glow.analysis.addresses import by_stride, stride_in, trips_of
from glow.analysis.chains import Chain, Link
from glow.analysis.gemm import Gemm
from glow.analysis.nests import Nest
from glow.backends.gpu.schedules.heuristics import RUN, VECTOR_BYTES, mma_of
from glow.dialects.attributes import get
from glow.dialects.extensions.gpu import BlockMappingAttr, ThreadMappingAttr
from glow.dialects.gpu_schedule import GpuSchedule, gpu_schedule_of
from glow.dialects.structured import Structured
from glow.dialects.sums import BLOCK_TERMS, PRODUCT_BLOCK_TERMS
from glow.dialects.types import element_bytes
from glow.targets.gpu import Gpu
from glow.targets.tensor_cores import GROUPS, MEMBERS
from glow.transforms.gpu.points import linear_mapping
from glow.transforms.scripts.building import LABEL_ATTRIBUTE, Group, Member, Script

BATCH, ROW, COLUMN, DEPTH = range(4)
"""The loops that `group_loops` leaves."""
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
        if items > 1 and root.combiner and trips_of(root, root.reduction_loops[-1:]) <= MAX_UNROLLED:
            steps.popitem()
    (threads,) = group.tile(sizes, "threads", in_parallel=True, mapping=linear_mapping(ThreadMappingAttr, len(sizes)))
    script.op("glow.set_block_size", [threads], threads=schedule.threads)
    if loops := _vectorized(group, steps):
        _keep_sums_in_registers(script, root, loops[0])


def write_tiles(script: Script, nest: Nest, gemm: Gemm, schedule: GpuSchedule, gpu: Gpu) -> None:
    """A block computes one tile of a matmul or a convolution."""
    group = _grouped(script, nest, (*gemm.batch, *gemm.rows), gemm.columns, gemm.depth, gemm.sizes[0])
    _tile_blocks(group, gemm.sizes[0], {ROW: schedule.rows, COLUMN: schedule.columns}, schedule.threads)
    _multiply(group, gemm, schedule, gpu)


def write_rows(script: Script, chain: Chain, gpu: Gpu) -> None:
    """A block runs all the links of a chain on a few rows. Each row has some neighbouring threads, its lanes."""
    schedule, batches = gpu_schedule_of(chain.links[-1].nest.root.op), chain.count // chain.group
    lanes, groups = schedule.threads // schedule.rows, []
    for link in chain.links:
        columns = link.rest_loops if link.rest_loops else None
        groups.append(_grouped(script, link.nest, link.row_loops, columns, link.depth_loops, batches))
    blocks = _tile_blocks(groups[-1], batches, {ROW: schedule.rows}, schedule.threads)
    for group in reversed(groups[:-1]):
        # With one slice for all its users, a result is computed once.
        script.op("apply_cse", [blocks])
        operands = [group.last.handle, blocks]
        fused, blocks = script.op("structured.fuse_into_containing_op", operands, group.last.label, "blocks")
        group.update(-1, fused)
        blocks = group.fuse_into(blocks, "blocks")
    for link, group in zip(chain.links, groups):
        own = gpu_schedule_of(link.nest.root.op)
        if own.kind == "tiles" and link.gemm is not None:
            group.tile({COLUMN: own.columns}, "columns")
            _multiply(group, link.gemm, own, gpu)
        elif link.is_cooperative:
            (loop,) = _vectorized(group, {DEPTH: lanes}, {ROW: schedule.rows, DEPTH: lanes})
            _keep_sums_in_registers(script, link.nest.root, loop, lanes)
        else:
            _map_row(group, link, schedule.rows, lanes)


def _grouped(
    script: Script,
    nest: Nest,
    rows: Sequence[int],
    columns: Sequence[int] | None,
    depth: Sequence[int],
    batches: int = 1,
) -> Group:
    root = nest.root
    labels = [get(x.op, LABEL_ATTRIBUTE) if x else "" for x in (nest.init, root, nest.epilogue)]
    labels = [labels[0] or "start", labels[1], labels[2] or "none"]
    attributes: dict[str, object] = {"rows": rows, "depth": depth}
    if columns is not None:
        attributes["columns"] = columns
    if batches > 1:
        attributes["batches"] = batches
    handles = script.op("glow.group_loops", [script.match(labels[1], script.root)], *labels, **attributes)
    parallel = (BATCH, ROW) if columns is None else (BATCH, ROW, COLUMN)
    loops = (parallel, (*parallel, DEPTH) if depth else parallel, parallel)
    init, own, epilogue = map(Member, labels, handles, loops)
    before = [init] if root.reads_output and root.op.results else []
    return Group(script, [*before, own, *([epilogue] if nest.epilogue else [])], len(before))


def _tile_blocks(group: Group, batches: int, sizes: dict[int, int], threads: int) -> SSAValue:
    sizes = {BATCH: 1, **sizes} if batches > 1 else sizes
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
            sizes, _ = member.per_loop({BATCH: 1, **lengths})
            group.script.op("structured.vectorize", [member.handle], static_vector_sizes=sizes)
    return loops


def _keep_sums_in_registers(script: Script, root: Structured, loop: SSAValue, lanes: int = 1) -> None:
    script.op("loop.hoist_loop_invariant_subsets", [loop])
    if lanes > 1:
        script.op("glow.reduce_after_loop", [loop])
    if root.sums_floats and trips_of(root, root.reduction_loops) > lanes * BLOCK_TERMS:
        script.op("glow.sum_in_blocks", [loop])


def _map_row(group: Group, link: Link, rows: int, lanes: int) -> None:
    """Each lane computes elements of its own, and runs their reductions itself."""
    group.tile({COLUMN: lanes}, "columns")
    steps = {DEPTH: 1} if link.depth_loops else {}
    for loop in _vectorized(group, steps, {ROW: rows, COLUMN: lanes, DEPTH: 1}):
        _keep_sums_in_registers(group.script, link.nest.root, loop)


def _multiply(group: Group, gemm: Gemm, schedule: GpuSchedule, gpu: Gpu) -> None:
    """The factors go through shared memory. While the block multiplies one pair of tiles, it loads the next."""
    script, s = group.script, schedule
    (loop,) = _vectorized(group, {DEPTH: s.depth}, {ROW: s.rows, COLUMN: s.columns, DEPTH: s.depth})
    script.op("loop.hoist_loop_invariant_subsets", [loop])
    (product,) = script.op("structured.match", [loop], "product", ops=["vector.contract"])
    mma = mma_of(gemm, gpu) if s.tensor_cores else None
    options = {"padding": RUN}
    if mma is not None:
        # With 16 bytes of padding, the 8 lines that a warp reads at once lie in different banks.
        options = {"step": mma.depth, "depth_last": True, "padding": mma.depth // 2}
    data, weights, product = script.op("glow.promote_factors", [product], "data", "weights", "product", **options)
    script.op("glow.set_layout", [data], **_copy_layout(gemm, 0, s))
    script.op("glow.set_layout", [weights], **_copy_layout(gemm, 1, s))
    threads = s.rows // s.thread_rows, s.columns // s.thread_columns
    if mma is None:
        # Beyond a run, the rows and columns of threads take turns, so that a warp's loads have no gaps.
        script.op(
            "glow.set_layout", [product], threads=threads, runs=[min(s.thread_rows, RUN), min(s.thread_columns, RUN)]
        )
    else:
        script.op("glow.use_tensor_cores", [product], warps=[threads[0] // GROUPS, threads[1] // MEMBERS])
    if gemm.sizes[3] > s.depth:
        (loop,) = script.op("loop.pipeline", [loop], "steps")
    if gemm.op.sums_floats and gemm.sizes[3] > PRODUCT_BLOCK_TERMS:
        script.op("glow.sum_in_blocks", [loop], terms=PRODUCT_BLOCK_TERMS)


def _copy_layout(gemm: Gemm, side: int, schedule: GpuSchedule) -> dict[str, Sequence[int]]:
    """For the data's tile or the weights'. Runs, and neighbouring threads, follow the axis that is contiguous."""
    line_loops, lines = ((gemm.rows, schedule.rows), (gemm.columns, schedule.columns))[side]
    follows_lines = bool(line_loops) and stride_in(gemm.operands[side], line_loops[-1]) == 1
    loops, along, across = (line_loops, lines, schedule.depth) if follows_lines else (gemm.depth, schedule.depth, lines)
    run = VECTOR_BYTES // element_bytes(gemm.operand_types[side])
    while run > 1 and (trips_of(gemm.op, loops[-1:]) % run or along % run or along * across < run * schedule.threads):
        run //= 2
    neighbours = min(along // run, schedule.threads)
    threads, runs = [min(schedule.threads // neighbours, across), neighbours], [1, run]
    # The data's vector has its lines first, and the weights' has them last.
    if follows_lines == (side == 1):
        return {"threads": threads, "runs": runs}
    return {"threads": threads[::-1], "runs": runs[::-1], "order": [1, 0]}
