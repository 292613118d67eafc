"""How values pass through loops, branches and calls."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue

from glow.analysis.symbols import is_public, references
from glow.dialects.branches import BRANCHES, edges_of
from glow.dialects.module import ENTRY_NAME, functions
from glow.dialects.rewriting import returns_of
from glow.dialects.shapes import loop_arguments

Operand = tuple[Operation, int]
"""An op, and the position of one of its operands."""

_CHOICES = ("scf.if", "affine.if", "scf.index_switch", "scf.execute_region")


@dataclass(frozen=True, eq=False)
class Channel:
    """Block arguments and results that only ever hold what one of the `sources` gave them."""

    sources: Sequence[Operand]
    values: Sequence[SSAValue]


def local_channels(root: Operation) -> Iterator[Channel]:
    """Those of the loops, branches and blocks inside an op."""
    for block in root.walk_blocks():
        yield from _of_block(block)
        for op in block.ops:
            yield from _of_op(op)


def _of_block(block: Block) -> Iterator[Channel]:
    branches = list(dict.fromkeys(use.operation for use in block.uses))
    if not branches or any(op.name not in BRANCHES for op in branches):
        return
    firsts: list[Operand] = []
    for op in branches:
        position = len(op.operands)
        for edge in reversed(edges_of(op)):
            position -= len(edge.values)
            if edge.target is block:
                firsts.append((op, position))
    for argument in block.args:
        yield Channel([(op, first + argument.index) for op, first in firsts], [argument])


def _of_op(op: Operation) -> Iterator[Channel]:
    ends = [block.last_op for region in op.regions for block in region.blocks if block.last_op]
    if op.name in ("scf.for", "affine.for"):
        first = len(op.operands) - len(op.results)
        for argument, result in zip(loop_arguments(op), op.results):
            yield Channel([(op, first + result.index), (ends[0], result.index)], [argument, result])
    elif op.name == "scf.while":
        test, body = (region.block for region in op.regions)
        for argument in test.args:
            yield Channel([(op, argument.index), (ends[1], argument.index)], [argument])
        for argument, result in zip(body.args, op.results):
            yield Channel([(ends[0], 1 + result.index)], [argument, result])
    elif op.name in _CHOICES:
        for result in op.results:
            yield Channel([(end, result.index) for end in ends if end.name.endswith(".yield")], [result])


def closed_functions(module: ModuleOp) -> dict[FuncOp, list[Operation]]:
    """The functions whose callers are all known, with their calls."""
    users: dict[str, list[Operation]] = defaultdict(list)
    for op in module.walk():
        for name in references(op):
            users[name].append(op)
    closed = {}
    for function in functions(module):
        calls = users[function.sym_name.data]
        is_hidden = not is_public(function) and function.sym_name.data != ENTRY_NAME
        if is_hidden and calls and all(op.name == "func.call" and _module_of(op) is module for op in calls):
            closed[function] = calls
    return closed


def _module_of(op: Operation | None) -> Operation | None:
    return op if op is None or isinstance(op, ModuleOp) else _module_of(op.parent_op())


def call_channels(function: FuncOp, calls: Sequence[Operation]) -> tuple[list[Channel], list[Channel]]:
    """Those of a closed function's arguments, and those of its results."""
    returns = list(returns_of(function))
    arguments = [Channel([(call, argument.index) for call in calls], [argument]) for argument in function.args]
    results = [
        Channel([(op, position) for op in returns], [call.results[position] for call in calls])
        for position in range(len(function.function_type.outputs))
    ]
    return arguments, results
