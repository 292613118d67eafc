"""What a branch or a terminator hands on must have the types that its receiver takes."""

from collections.abc import Sequence
from itertools import islice

from xdsl.dialects import cf
from xdsl.ir import Attribute, Block, Operation, SSAValue

from glow.dialects.attributes import get
from glow.dialects.checks import checks
from glow.dialects.extensions.common import require
from glow.dialects.shapes import constant_int, segments


def _require_types(given: Sequence[Attribute], taken: Sequence[Attribute], what: str) -> None:
    if tuple(given) != tuple(taken):
        shown = (", ".join(map(str, types)) for types in (given, taken))
        require(False, "{} ({}), where ({}) is expected", what, *shown)


def _require_yield(block: Block, types: Sequence[Attribute]) -> None:
    assert block.last_op is not None
    require(block.last_op.name == "scf.yield", "expected its body to end in scf.yield")
    _require_types(block.last_op.operand_types, types, "it yields")


@checks("scf.for")
def _for(op: Operation) -> None:
    _require_types(op.result_types, op.operand_types[3:], "its results are")


@checks("scf.if", "scf.execute_region", "scf.index_switch")
def _regions(op: Operation) -> None:
    for region in op.regions:
        require(region.blocks or not op.results, "it has results, so it needs an else")
        require(not region.blocks or not region.blocks[0].args, "its regions take no arguments")
        for block in region.blocks:
            if block.last_op is not None and block.last_op.name == "scf.yield":
                _require_yield(block, op.result_types)


@checks("scf.while")
def _while(op: Operation) -> None:
    before, after = (region.block for region in op.regions)
    assert before.last_op is not None
    require(before.last_op.name == "scf.condition", "expected its first region to end in scf.condition")
    _require_types(before.arg_types, op.operand_types, "its first region takes")
    _require_types(before.last_op.operand_types[1:], op.result_types, "its condition passes on")
    _require_types(after.arg_types, op.result_types, "its second region takes")
    _require_yield(after, op.operand_types)


@checks("scf.parallel")
def _parallel(op: Operation) -> None:
    steps = [constant_int(step) for step in segments(op)[2]]
    require(steps, "expected at least one counter")
    require(all(step is None or step > 0 for step in steps), "a step must be positive")


def branch_arguments(op: Operation) -> list[Sequence[SSAValue]]:
    """What a branch of the cf dialect passes to each of its successors."""
    if isinstance(op, cf.SwitchOp):
        values = iter(op.case_operands)
        return [op.default_operands, *(list(islice(values, count)) for count in get(op, "case_operand_segments"))]
    return segments(op)[1:] if op.name == "cf.cond_br" else [op.operands]


@checks("cf.br", "cf.cond_br", "cf.switch")
def _branch(op: Operation) -> None:
    for successor, values in zip(op.successors, branch_arguments(op), strict=True):
        require(successor.prev_block is not None, "it branches to the first block of its region")
        _require_types([value.type for value in values], successor.arg_types, "it passes")
