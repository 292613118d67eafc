from collections import defaultdict
from dataclasses import dataclass, field

from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, SSAValue, Use

from glow.analysis.nests import can_be_epilogue, inner_loop, is_bijective
from glow.analysis.order import by_depth
from glow.dialects.affine import identity
from glow.dialects.index import Shape, product
from glow.dialects.remarks import remark
from glow.dialects.rewriting import blocks_in, erase_dead_ops, replace
from glow.dialects.structured import Access, Structured, Tracer
from glow.dialects.tracing import remembering_traces
from glow.dialects.types import bit_width
from glow.passes.base import FunctionPass
from glow.transforms.rebuilding import rebuild, rewritable

MAX_FUSED_OPS = 64
"""In one op. More would spill registers, and save no more memory traffic to speak of."""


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

    @remembering_traces()
    def run(self, function: FuncOp) -> None:
        for block in blocks_in(function):
            for group in _Planner(block).groups():
                if group.members:
                    _fuse(group)
        erase_dead_ops(function)


@dataclass(eq=False)
class _Group:
    """An op that stays, and the producers that will be computed inside it, by their results."""

    root: Structured
    members: dict[SSAValue, Structured] = field(default_factory=dict)


@dataclass(frozen=True)
class _Read:
    """Where a group reads a value, in the loops of its root."""

    group: _Group
    access: Access


class _Planner:
    def __init__(self, block: Block) -> None:
        ops = filter(None, map(rewritable, by_depth(block)))
        self.ops: dict[SSAValue, Structured] = {op.op.results[0]: op for op in ops}
        self.input_counts = {op.op: len(op.inputs) for op in self.ops.values()}
        self.contractions = _contractions_before(self.ops)

    def groups(self) -> list[_Group]:
        """Decides from the deepest op to the shallowest, so that each op's users have been placed before it is."""
        groups: list[_Group] = []
        reads: dict[SSAValue, list[_Read]] = defaultdict(list)
        for result, op in reversed(self.ops.items()):
            own_reads = list(dict.fromkeys(reads.pop(result, [])))
            is_only_read = all(map(self._is_read, result.uses))
            obstacle = self._obstacle(op, own_reads, is_only_read)
            points: list[tuple[_Group, Shape]] = []
            if obstacle is None:
                for read in own_reads:
                    read.group.members[result] = op
                    points.append((read.group, tuple(op.point_writing(read.access.subscripts))))
            elif own_reads and op.is_elementwise:
                remark(op.op, f"not fused into its user: {obstacle}")
            if obstacle is not None or not is_only_read:
                groups.append(_Group(op))
                points.append((groups[-1], identity(len(op.extents))))
            for group, point in points:
                for access in op.read_inputs:
                    reads[access.value].append(_Read(group, access.at(point)))
        return groups

    def _is_read(self, use: Use) -> bool:
        """Whether it is an input of one of the block's structured ops."""
        return use.index < self.input_counts.get(use.operation, 0)

    def _obstacle(self, op: Structured, reads: list[_Read], is_only_read: bool) -> str | None:
        """Why the op cannot be computed inside the groups that read it."""
        if any(len(read.group.members) >= MAX_FUSED_OPS for read in reads):
            return f"that has {MAX_FUSED_OPS} ops in it already"
        if _is_free(op):
            return None
        if not op.is_elementwise:
            return "it is not elementwise"
        if not is_only_read or len(reads) != 1:
            return "its result is needed in more than one place"
        root = reads[0].group.root
        access = reads[0].access
        if root.is_contraction:
            return "that is a contraction, which reads each element many times"
        if not is_bijective(access, root) and product(op.extents) != product(root.extents):
            return "that does not read each element exactly once"
        # An op that could be a contraction's epilogue only moves on into one that can be that too.
        if self._reads_contraction(op) and not can_be_epilogue(root, access):
            return "it does more good as the epilogue of the contraction before it"
        result = op.op.results[0]
        contraction = self.contractions.get(result)
        if contraction is None or contraction is self.contractions.get(root.op.results[0]):
            return None
        stays_epilogue = root.op.results[0] not in self.contractions and can_be_epilogue(root, access)
        if bit_width(result.type) < bit_width(contraction.type) and not stays_epilogue:
            return "as the epilogue of the contraction before it, it has less to store"
        return None

    def _reads_contraction(self, op: Structured) -> bool:
        return any(self.contractions.get(access.value) is access.value for access in op.read_inputs)


def _is_free(op: Structured) -> bool:
    """Whether reading through the op costs no more than reading its result."""
    if not op.only_moves_data:
        return False
    inner = inner_loop(op)
    return all(access.is_contiguous_in(inner) for access in op.read_inputs if inner in access.loops)


def _contractions_before(ops: dict[SSAValue, Structured]) -> dict[SSAValue, SSAValue]:
    """By the result of an op, that of the contraction whose epilogue it could be part of.

    Of the contractions that lead to the op alone, that is the deepest. The ops come in the order of their depths.
    """
    ranks = {result: rank for rank, result in enumerate(ops)}
    contractions: dict[SSAValue, SSAValue] = {}
    for result, op in ops.items():
        if op.is_contraction:
            contractions[result] = result
        elif op.is_elementwise:
            private = [access.value for access in op.read_inputs if access.value.has_one_use()]
            found = [contractions[value] for value in private if value in contractions]
            if found:
                contractions[result] = max(found, key=ranks.__getitem__)
    return contractions


def _fuse(group: _Group) -> None:
    computed: dict[Access, SSAValue] = {}

    def read(tracer: Tracer, access: Access) -> SSAValue:
        member = group.members.get(access.value)
        if member is None:
            return tracer.read(access)
        if access not in computed:
            point = member.point_writing(access.subscripts)
            (computed[access],) = member.evaluate(tracer.body, point, lambda inner: read(tracer, inner))
        return computed[access]

    replace(group.root.op, [rebuild(group.root, read)])
