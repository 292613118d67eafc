from dataclasses import dataclass

from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, SSAValue

from glow.analysis.dependences import MemoryAccess, accesses_in, may_conflict
from glow.analysis.overlap import Overlap
from glow.dialects.patterns import apply_patterns
from glow.dialects.rewriting import replace
from glow.passes.base import FunctionPass
from glow.passes.canonical.memref import erase_unread_write

_IN_ORDER = ("affine.for", "affine.if", "scf.for", "scf.if")
"""Their regions run on the current thread, before the next op."""

Known = dict[MemoryAccess, SSAValue]
"""For earlier loads and stores, the value that their element still has."""


@dataclass(frozen=True)
class AffineScalarReplacement(FunctionPass):
    """Replaces an `affine.load` by the value that was last stored to its element or loaded from it.

    It then erases the stores that are overwritten before anything reads them, and the buffers that nothing reads. A
    load stays if an op in between may write its element, as any call may.

        affine.store %0, %t[%i]
        %1 = affine.load %t[%i]
        %2 = arith.addf %1, %1
    becomes
        %2 = arith.addf %0, %0
    """

    name = "affine-scalrep"

    def run(self, function: FuncOp) -> None:
        overlap = Overlap(function)
        for block in function.body.blocks:
            _forward_values(block, {}, overlap)
        for block in list(function.walk_blocks()):
            _erase_overwritten_stores(block, overlap)
        apply_patterns(function, [erase_unread_write])


def _is_same_element(a: MemoryAccess, b: MemoryAccess) -> bool:
    return a.buffer is b.buffer and a.subscripts == b.subscripts


def _forward_values(block: Block, known: Known, overlap: Overlap) -> None:
    for op in list(block.ops):
        accesses = accesses_in(op)
        known = {} if accesses is None else known
        writes = [access for access in accesses or () if access.writes]
        known = {earlier: value for earlier, value in known.items() if not may_conflict([earlier], writes, overlap)}
        if op.name == "affine.store" and accesses:
            known[accesses[0]] = op.operands[0]
        elif op.name == "affine.load" and accesses:
            value = next((value for earlier, value in known.items() if _is_same_element(earlier, accesses[0])), None)
            if value is None:
                known[accesses[0]] = op.results[0]
            else:
                replace(op, [value])
                continue
        for inner in (inner for region in op.regions for inner in region.blocks):
            _forward_values(inner, dict(known) if op.name in _IN_ORDER else {}, overlap)


def _erase_overwritten_stores(block: Block, overlap: Overlap) -> None:
    unread: list[MemoryAccess] = []
    for op in list(block.ops):
        accesses = accesses_in(op)
        if accesses is None:
            unread = []
        elif op.name == "affine.store":
            for earlier in [earlier for earlier in unread if _is_same_element(earlier, accesses[0])]:
                unread.remove(earlier)
                replace(earlier.op)
            unread.append(accesses[0])
        else:
            unread = [store for store in unread if not may_conflict([store], accesses, overlap)]
