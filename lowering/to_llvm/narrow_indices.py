"""On a 32-bit machine, computes in i32 the i64 values that provably fit: loop counters, and addresses made of them.

An index may hold any 64-bit number, such as the bound of a slice, so the type as a whole cannot shrink. But each i64
takes two registers there, and its division is a library call. This runs on a converted function, before `flatten`.
"""

from collections.abc import Callable
from itertools import product

from xdsl.ir import Operation, SSAValue

from glow.dialects.attributes import get
from glow.dialects.rewriting import replace, retype
from glow.dialects.shapes import constant_int
from glow.dialects.types import I32, I64
from glow.lowering.to_llvm.instructions import LlvmEmitter

Range = tuple[int, int]
"""The least and the greatest value."""
LIMIT = 2**31

_MONOTONIC: dict[str, Callable[[int, int], int]] = {
    "llvm.add": lambda a, b: a + b,
    "llvm.sub": lambda a, b: a - b,
    "llvm.mul": lambda a, b: a * b,
    "llvm.smin": min,
    "llvm.smax": max,
}
"""These take their extremes where their operands do."""


def narrow_indices(function: Operation) -> None:
    narrowed = _Narrowed()
    for op in list(function.walk()):
        if op.name == "scf.for":
            narrowed.loop(op)
        elif op.name in ("llvm.getelementptr", "llvm.icmp"):
            narrowed.reader(op)
        elif op.result_types == (I64,) and not op.regions:
            narrowed.arithmetic(op)


class _Narrowed:
    """Each narrowed value lives on as the extension of its i32 twin, which dies unless something needs 64 bits."""

    def __init__(self) -> None:
        self.twins: dict[SSAValue, SSAValue] = {}
        self.ranges: dict[SSAValue, Range] = {}

    def _extended(self, emit: LlvmEmitter, twin: SSAValue, known: Range) -> SSAValue:
        wide = emit.value("llvm.sext", [twin], I64)
        self.twins[wide], self.ranges[wide] = twin, known
        return wide

    def _has_twins(self, op: Operation) -> bool:
        return all(operand in self.twins for operand in op.operands if operand.type == I64)

    def arithmetic(self, op: Operation) -> None:
        emit, (result,) = LlvmEmitter.at(op), op.results
        if (constant := constant_int(result)) is not None:
            if -LIMIT <= constant < LIMIT:
                self.twins[result], self.ranges[result] = emit.constant(constant, I32), (constant, constant)
        elif self._has_twins(op) and (known := self._range_of(op)) and known[0] >= -LIMIT and known[1] < LIMIT:
            twin = emit.value(op.name, [self.twins.get(x, x) for x in op.operands], I32, **op.properties)
            replace(op, [self._extended(emit, twin, known)])

    def _range_of(self, op: Operation) -> Range | None:
        name = get(op, "intrin") or op.name
        ranges = [self.ranges[operand] for operand in op.operands if operand.type == I64]
        if name in _MONOTONIC:
            corners = [_MONOTONIC[name](a, b) for a, b in product(*ranges)]
            return min(corners), max(corners)
        if name in ("llvm.select", "llvm.freeze"):
            return min(low for low, _ in ranges), max(high for _, high in ranges)
        if name not in ("llvm.udiv", "llvm.urem", "llvm.sdiv", "llvm.srem"):
            return None
        (low, high), (least, greatest) = ranges
        if least < 1 or (low < 0 and name in ("llvm.udiv", "llvm.urem")):
            return None
        if name.endswith("div"):
            return min(low, 0) // least, max(high, 0) // least
        return -(greatest - 1) * (low < 0), greatest - 1

    def reader(self, op: Operation) -> None:
        """An address extends its index anyway, and extension keeps both the signed and the unsigned order."""
        if self._has_twins(op):
            op.operands = [self.twins.get(operand, operand) for operand in op.operands]

    def loop(self, op: Operation) -> None:
        if not all(bound in self.twins for bound in op.operands[:3]):
            return
        (first, _), (_, stop), (least_step, step) = (self.ranges[bound] for bound in op.operands[:3])
        body = op.regions[0].block
        if least_step < 1 or stop + step > LIMIT or body.first_op is None:
            return
        op.operands = [*(self.twins[bound] for bound in op.operands[:3]), *op.operands[3:]]
        uses = list(body.args[0].uses)
        counter = retype(body.args[0], I32)
        wide = self._extended(LlvmEmitter.at(body.first_op), counter, (first, max(first, stop - 1)))
        for use in uses:
            use.operation.operands[use.index] = wide
