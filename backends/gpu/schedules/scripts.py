"""Which strategy each nest of a function gets."""

from collections.abc import Sequence

from xdsl.dialects.func import FuncOp

from glow.analysis.addresses import trips_of
from glow.analysis.chains import Chain, Link, readers_of
from glow.analysis.gemm import Gemm
from glow.analysis.nests import Nest, nests_among
from glow.analysis.order import depth_first
from glow.backends.gpu.schedules.attention import scheduled_attention, write_attention
from glow.backends.gpu.schedules.legality import checked_schedule
from glow.backends.gpu.schedules.strategies import write_points, write_rows, write_tiles
from glow.dialects.attributes import get
from glow.dialects.gpu_schedule import GPU_SCHEDULE_ATTRIBUTE, ROWS_ATTRIBUTE, gpu_schedule_of
from glow.dialects.index import Expr
from glow.dialects.remarks import remark
from glow.lowering.to_gpu.host import host_blocks
from glow.lowering.to_gpu.requirements import obstacle
from glow.targets.gpu import Gpu
from glow.transforms.gpu.grouping import can_group
from glow.transforms.scripts.building import LABEL_ATTRIBUTE, Script, label_ops, nests_in


def host_nests(function: FuncOp) -> list[Nest]:
    """Those that are in no loop of a kernel yet."""
    return [nest for block in host_blocks(function) for nest in nests_among(depth_first(block))]


def labelled_nests(function: FuncOp, gpu: Gpu) -> list[Nest]:
    """Those that a script can find by their labels."""
    return [*host_nests(function), *(nest for x in scheduled_attention(function, gpu) for nest in nests_in(x.loop))]


def default_script(function: FuncOp, gpu: Gpu) -> Script:
    """The function's ops get labels. An op for which the script has nothing later gets a thread for each point."""
    script, nests = Script(), host_nests(function)
    label_ops(labelled_nests(function, gpu))
    for attention in scheduled_attention(function, gpu):
        write_attention(script, attention, get(attention.scores.op, LABEL_ATTRIBUTE))
    nests = [nest for nest in nests if _is_scheduled(nest, gpu)]
    chains = _chains_among(nests)
    chained = {link.nest.root.op for chain in chains for link in chain.links}
    for chain in chains:
        write_rows(script, chain)
    for nest in nests:
        if nest.root.op not in chained:
            _write_nest(script, nest, gpu)
    script.canonicalize()
    return script


def _is_scheduled(nest: Nest, gpu: Gpu) -> bool:
    root = nest.root
    if GPU_SCHEDULE_ATTRIBUTE not in root.op.attributes or any(obstacle(op, gpu) for op in nest.ops):
        return False
    checked_schedule(root, gpu)
    return root.is_regular and 0 not in root.extents


def _write_nest(script: Script, nest: Nest, gpu: Gpu) -> None:
    root, schedule = nest.root, gpu_schedule_of(nest.root.op)
    gemm = Gemm.of(root) if schedule.kind == "tiles" else None
    link = Link.of(nest, trips_of(root, root.parallel_loops)) if schedule.kind == "rows" else None
    if gemm is not None and can_group(root, (*gemm.batch, *gemm.rows, *gemm.columns)):
        write_tiles(script, nest, gemm, schedule, gpu)
    elif link is not None and can_group(root, link.row_loops):
        write_rows(script, Chain([link]))
    elif schedule.kind != "points":
        remark(root.op, f"gets a thread for each point: {schedule.kind} need an output whose rows lie side by side")
    elif root.op.results or schedule.items * schedule.run > 1:
        write_points(script, nest, schedule)


def _chains_among(nests: Sequence[Nest]) -> list[Chain]:
    """`glow.gpu_rows` is obeyed only where the subscripts allow it. Otherwise each nest gets a launch of its own."""
    chains: list[Chain] = []
    links = [_marked_link(nest) for nest in nests]
    for link in reversed(list(filter(None, links))):
        (result,), readers = link.nest.last.op.results, readers_of(link.nest.last.op.results[0])
        for position, chain in enumerate(chains):
            if chain.count == link.count and readers <= chain.ops:
                longer = Chain([link, *chain.links], [result, *chain.temporaries])
                if longer.is_valid:
                    chains[position] = longer
                    break
                remark(link.nest.root.op, "is not in one launch with its users: they do not keep to their own rows")
        else:
            chains.append(Chain([link]))
    return [chain for chain in reversed(chains) if len(chain.links) > 1]


def _marked_link(nest: Nest) -> Link | None:
    count = get(nest.root.op, ROWS_ATTRIBUTE)
    if isinstance(count, list) and all(position in nest.root.parallel_loops for position in count):
        count = trips_of(nest.root, count)
    schedule = gpu_schedule_of(nest.root.op)
    is_marked = isinstance(count, int | Expr) and schedule.kind == "rows" and schedule.splits == 1
    return Link.of(nest, count) if is_marked and nest.root.op.results else None
