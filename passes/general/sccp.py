from collections import defaultdict
from dataclasses import dataclass

from xdsl.dialects.builtin import IntegerAttr, UnitAttr
from xdsl.ir import Attribute, Block, Operation, OpResult, SSAValue

from glow.analysis.channels import Channel, Operand, call_channels, closed_functions, local_channels
from glow.analysis.symbols import modules_in
from glow.dialects.branches import edges_of
from glow.dialects.emitter import Emitter
from glow.dialects.rewriting import erase_dead_ops, free_values
from glow.passes.base import OperationPass
from glow.passes.canonical.constants import attribute_of, evaluated, gather_constants, has_fixed_body

VARYING = UnitAttr()
"""What is known of a value that may be more than one constant."""


@dataclass(frozen=True)
class Sccp(OperationPass):
    """Replaces the values that are constant on every path that can run, through loops, branches and private functions.

    It leaves the control flow as it is, for `canonicalize`. The arguments of a public function may be anything.

        %0 = scf.for ... iter_args(%x = %c1) { %1 = arith.muli %x, %x; scf.yield %1 }
        return %0
    becomes
        return %c1
    """

    name = "sccp"

    def run(self, root: Operation) -> None:
        for value, constant in _Propagation(root).solve().items():
            place = value.op if isinstance(value, OpResult) else value.owner.first_op  # type: ignore[union-attr]
            is_new = constant is not VARYING and value.first_use and attribute_of(value) is None
            if is_new and place is not None and not has_fixed_body(place.parent_op() or place):
                value.replace_all_uses_with(Emitter.at(place).value("arith.constant", (), value.type, value=constant))
        erase_dead_ops(root)
        gather_constants(root)


class _Propagation:
    """It starts from the hope that no block runs and every value is constant, and gives that up where it must."""

    def __init__(self, root: Operation) -> None:
        closed = {
            function: calls for module in modules_in(root) for function, calls in closed_functions(module).items()
        }
        passed = (channel for item in closed.items() for group in call_channels(*item) for channel in group)
        channels = [*local_channels(root), *passed]
        self.channels: dict[Operand, Channel] = {source: channel for channel in channels for source in channel.sources}
        self.received = {value for channel in channels for value in channel.values}
        self.closed = set(closed)
        self.callees: dict[Operation, list[Block]] = defaultdict(list)
        for function, calls in closed.items():
            for call in calls:
                self.callees[call].append(function.body.blocks[0])
        self.known: dict[SSAValue, Attribute] = dict.fromkeys(free_values([root]), VARYING)
        self.reached: set[Block] = set()
        self.waiting: list[Operation] = [root]

    def solve(self) -> dict[SSAValue, Attribute]:
        while self.waiting:
            self._visit(self.waiting.pop())
        return self.known

    def _visit(self, op: Operation) -> None:
        if any(operand not in self.known for operand in op.operands):
            return
        operands = [self.known[operand] for operand in op.operands]
        blocks, positions = self._taken(op, operands)
        for block in blocks:
            self._reach(block)
        for position in positions:
            if (channel := self.channels.get((op, position))) is not None:
                for value in channel.values:
                    self._join(value, operands[position])
        for result in op.results:
            if result not in self.received:
                self._join(result, attribute_of(result) or _computed(op, operands) or VARYING)

    def _taken(self, op: Operation, operands: list[Attribute]) -> tuple[list[Block], range]:
        """The blocks that the op may start, and the positions of the operands that it may pass on."""
        everything, truth = range(len(operands)), _truth(operands[0]) if operands else None
        if op.name == "cf.cond_br" and truth is not None:
            then, otherwise = edges_of(op)
            split = 1 + len(then.values)
            return ([then.target], everything[:split]) if truth else ([otherwise.target], everything[split:])
        regions = [op.regions[0 if truth else 1]] if op.name == "scf.if" and truth is not None else op.regions
        entries = [region.blocks[0] for region in regions if region.blocks and op not in self.closed]
        return [*entries, *op.successors, *self.callees.get(op, ())], everything

    def _reach(self, block: Block) -> None:
        if block not in self.reached:
            self.reached.add(block)
            self.waiting += reversed(block.ops)
            for argument in block.args:
                if argument not in self.received:
                    self._join(argument, VARYING)

    def _join(self, value: SSAValue, constant: Attribute) -> None:
        old = self.known.get(value)
        if old is not VARYING and old != constant:
            self.known[value] = constant if old is None else VARYING
            self.waiting += (use.operation for use in value.uses if use.operation.parent in self.reached)


def _truth(constant: Attribute) -> bool | None:
    return bool(constant.value.data) if isinstance(constant, IntegerAttr) else None


def _computed(op: Operation, operands: list[Attribute]) -> Attribute | None:
    if op.name == "arith.select" and (truth := _truth(operands[0])) is not None:
        return operands[1 if truth else 2]
    return evaluated(op, operands)
