"""Stops passing on the values that nothing needs, even those that only feed themselves around a loop."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import accumulate, pairwise

from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue

from glow.analysis.channels import Channel
from glow.dialects.attributes import get
from glow.dialects.emitter import segment_sizes
from glow.dialects.rewriting import is_removable, replace
from glow.transforms.editing import set_results


def remove_dead_channels(root: Operation, channels: Collection[Channel]) -> set[Channel]:
    """Erases the values of those that lead nowhere, with their sources and what only fed them. Gives those channels."""
    ops = list(root.walk())[1:]
    removable = {op for op in ops if not op.regions and is_removable(op) and not _is_in_body(op)}
    live = _live_values(ops, removable, channels)
    dead = {channel for channel in channels if live.isdisjoint(channel.values)}
    if not dead:
        return dead
    dropped: dict[Operation, set[int]] = defaultdict(set)
    for op, position in (source for channel in dead for source in channel.sources):
        dropped[op].add(position)
    for op, positions in dropped.items():
        _drop_operands(op, positions)
    unneeded = [op for op in removable if live.isdisjoint(op.results)]
    for op in unneeded:
        op.operands = []
    for op in unneeded:
        replace(op)
    for value in (value for channel in dead for value in channel.values):
        if isinstance(value, BlockArgument):
            value.block.erase_arg(value)
        elif isinstance(value, OpResult):
            set_results(value.op, [result for result in value.op.results if result is not value])
    return dead


def _is_in_body(op: Operation) -> bool:
    """The body of a named linalg op or of a mask has a fixed form."""
    parent = op.parent_op()
    return parent is not None and parent.dialect_name() in ("linalg", "vector")


def _live_values(
    ops: Iterable[Operation], removable: Collection[Operation], channels: Iterable[Channel]
) -> set[SSAValue]:
    channel_of = {value: channel for channel in channels for value in channel.values}
    passed = {source for channel in channels for source in channel.sources}
    waiting = [
        operand
        for op in ops
        if op not in removable
        for position, operand in enumerate(op.operands)
        if (op, position) not in passed
    ]
    live: set[SSAValue] = set()
    while waiting:
        value = waiting.pop()
        if value in live:
            continue
        live.add(value)
        if value in channel_of:
            waiting += (op.operands[position] for op, position in channel_of[value].sources)
        elif isinstance(value, OpResult) and value.op in removable:
            waiting += value.op.operands
    return live


def _drop_operands(op: Operation, positions: Collection[int]) -> None:
    if (counts := get(op, "operandSegmentSizes")) is not None:
        groups = (range(*span) for span in pairwise(accumulate(counts, initial=0)))
        op.properties["operandSegmentSizes"] = segment_sizes(*(len(set(group) - set(positions)) for group in groups))
    op.operands = [operand for position, operand in enumerate(op.operands) if position not in positions]
