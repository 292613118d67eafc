from collections import defaultdict
from dataclasses import dataclass, field

from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, OpResult, SSAValue, Use

from glow.dialects.affine import identity
from glow.dialects.index import Shape, product
from glow.dialects.remarks import remark
from glow.dialects.rewriting import blocks_in, erase_dead_ops, replace
from glow.dialects.structured import Access, Structured, Tracer
from glow.dialects.types import bit_width
from glow.passes.base import FunctionPass
from glow.transforms.rebuilding import (
    can_be_epilogue,
    inner_loop,
    is_bijective,
    rebuild,
    rewritable,
    rewritable_producer,
)

MAX_FUSED_OPS = 64
"""In one op. More would spill registers, and save no more memory traffic to speak of."""

Origins = dict[Operation, Operation]
"""By elementwise op, the contraction whose epilogue it could be part of: the latest that leads to it alone."""


@dataclass(frozen=True)
class FuseElementwise(FunctionPass):
    """Computes an elementwise op inside the op that uses it, so that its result is never stored.

    No arithmetic is ever repeated: the producer stays if its result is broadcast, is needed by two ops that remain
    apart, or feeds a contraction. Transposes that keep the last axis, broadcasts and fills go into every user.

        %0 = linalg.generic ins(%x) { math.exp }
        %1 = linalg.generic ins(%0, %y) { arith.addf }
    becomes
        %1 = linalg.generic ins(%x, %y) { math.exp; arith.addf }
    """

    name = "fuse-elementwise"

    def run(self, function: FuncOp) -> None:
        for block in blocks_in(function):
            for group in _groups(block):
                if group.members:
                    _fuse(group)
        erase_dead_ops(function)


@dataclass(eq=False)
class _Group:
    """An op that stays, and the producers that will be computed inside it."""

    root: Structured
    members: dict[Operation, Structured] = field(default_factory=dict)


def _groups(block: Block) -> list[_Group]:
    """Decides from the last op to the first, so that each op's users have been placed before it is."""
    groups: list[_Group] = []
    reads: dict[Operation, list[tuple[_Group, Access]]] = defaultdict(list)
    """By producer: each read of its result, in the loops of the group's root."""
    placed: dict[Operation, Structured] = {}

    origins = _origins(block)

    def is_placed_read(use: Use) -> bool:
        return use.operation in placed and use.index < len(placed[use.operation].inputs)

    for op in map(rewritable, reversed(list(block.ops))):
        if op is None:
            continue
        sites = list(dict.fromkeys(reads.pop(op.op, [])))
        only_read = all(map(is_placed_read, op.op.results[0].uses))
        obstacle = _obstacle(op, sites, only_read, origins)
        if obstacle and sites and op.is_elementwise:
            remark(op.op, f"not fused into its user: {obstacle}")
        fuses = obstacle is None
        points: list[tuple[_Group, Shape]] = []
        for group, access in sites if fuses else ():
            group.members[op.op] = op
            points.append((group, tuple(op.point_writing(access.subscripts))))
        if not (fuses and only_read):
            groups.append(_Group(op))
            points.append((groups[-1], identity(len(op.extents))))
        placed[op.op] = op
        for group, point in points:
            for access in op.read_inputs:
                if isinstance(access.value, OpResult):
                    reads[access.value.op].append((group, access.at(point)))
    return groups


def _is_free(op: Structured) -> bool:
    """Whether reading through the op costs no more than reading its result."""
    inner = inner_loop(op)
    return op.only_moves_data and all(
        inner is None or inner not in access.loops or access.is_contiguous_in(inner) for access in op.read_inputs
    )


def _obstacle(op: Structured, sites: list[tuple[_Group, Access]], only_read: bool, origins: Origins) -> str | None:
    """Why the op cannot be computed inside the groups that read it."""
    if any(len(group.members) >= MAX_FUSED_OPS for group, _ in sites):
        return f"that has {MAX_FUSED_OPS} ops in it already"
    if _is_free(op):
        return None
    if not op.is_elementwise:
        return "it is not elementwise"
    if not only_read or len(sites) != 1:
        return "its result is needed in more than one place"
    root, read = sites[0][0].root, sites[0][1]
    if root.is_contraction:
        return "that is a contraction, which reads each element many times"
    if not is_bijective(read, root) and product(op.extents) != product(root.extents):
        return "that does not read each element exactly once"
    # An op that could be a contraction's epilogue only moves on into one that can be that too.
    sources = (rewritable_producer(access.value) for access in op.read_inputs)
    if any(source is not None and source.is_contraction for source in sources) and not can_be_epilogue(root, read):
        return "it does more good as the epilogue of the contraction before it"
    origin = origins.get(op.op)
    if origin is not None and origin is not origins.get(root.op) and _bits(op.op) < _bits(origin):
        return "as the epilogue of the contraction before it, it has less to store"
    return None


def _bits(op: Operation) -> int:
    return bit_width(op.results[0].type)


def _origins(block: Block) -> Origins:
    origins: Origins = {}
    positions = {op: position for position, op in enumerate(block.ops)}
    for op in filter(None, map(rewritable, block.ops)):
        if op.is_contraction:
            origins[op.op] = op.op
        elif op.is_elementwise:
            private = (x.value.op for x in op.read_inputs if isinstance(x.value, OpResult) and x.value.has_one_use())
            if found := [origins[source] for source in private if source in origins]:
                origins[op.op] = max(found, key=positions.__getitem__)
    return origins


def _fuse(group: _Group) -> None:
    computed: dict[Access, SSAValue] = {}

    def read(tracer: Tracer, access: Access) -> SSAValue:
        member = group.members.get(access.value.op) if isinstance(access.value, OpResult) else None
        if member is None:
            return tracer.read(access)
        if access not in computed:
            point = member.point_writing(access.subscripts)
            (computed[access],) = member.evaluate(tracer.body, point, lambda inner: read(tracer, inner))
        return computed[access]

    replace(group.root.op, [rebuild(group.root, read)])
