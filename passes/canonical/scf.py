"""Folds of the scf dialect. Results that nothing needs are removed in dead_values.py."""

from xdsl.ir import Operation, Region, SSAValue

from glow.dialects.attributes import get
from glow.dialects.branches import splice
from glow.dialects.emitter import Emitter
from glow.dialects.patterns import Outcome, pattern
from glow.dialects.rewriting import is_pure
from glow.dialects.shapes import constant_int, is_unsigned, loop_arguments, loop_inits
from glow.dialects.types import element_type
from glow.transforms.editing import is_defined_in, terminator_of

_REPEATING = ("scf.for", "scf.forall", "scf.parallel", "affine.for", "affine.parallel")


def inline_region(region: Region, op: Operation) -> list[SSAValue]:
    """Gives what it yields. The `else` region of an op without results may have no block."""
    return splice(region.block, (), op) if region.blocks else []


@pattern(*_REPEATING, "scf.if", "affine.if", "scf.index_switch")
def erase_idle_op(op: Operation) -> Outcome:
    return [] if not op.results and is_pure(op) else None


@pattern("scf.for")
def inline_short_loop(loop: Operation) -> Outcome:
    if loop.operands[0] is loop.operands[1]:
        return loop_inits(loop)
    start, stop, step = map(constant_int, loop.operands[:3])
    if start is None or stop is None or (is_unsigned(loop) and min(start, stop) < 0):
        return None
    if stop <= start:
        return loop_inits(loop)
    if step is None or stop - start > step:
        return None
    return splice(loop.regions[0].block, [loop.operands[0], *loop_inits(loop)], loop)


@pattern("scf.for", "affine.for")
def forward_unchanged_values(loop: Operation) -> Outcome:
    replaced: dict[SSAValue, SSAValue] = {}
    carried = zip(loop_inits(loop), loop_arguments(loop), terminator_of(loop).operands, loop.results)
    for init, argument, yielded, result in carried:
        if yielded in (init, argument):
            replaced |= {value: init for value in (argument, result) if value.first_use}
    return replaced or None


@pattern("scf.for")
def forward_outer_values(loop: Operation) -> Outcome:
    """A loop that takes a step and yields a value from outside gives that value."""
    start, stop = map(constant_int, loop.operands[:2])
    if start is None or stop is None or not 0 <= start < stop:
        return None
    pairs = zip(loop.results, terminator_of(loop).operands)
    return {result: value for result, value in pairs if result.first_use and not is_defined_in(value, loop)} or None


@pattern("scf.if")
def take_known_branch(op: Operation) -> Outcome:
    condition = constant_int(op.operands[0])
    return None if condition is None else inline_region(op.regions[0 if condition else 1], op)


@pattern("scf.if")
def select_outer_values(op: Operation) -> Outcome:
    """A result for which both branches yield a value from outside needs no branch."""
    replaced: dict[SSAValue, SSAValue] = {}
    for result in [result for result in op.results if result.first_use]:
        chosen, otherwise = (terminator_of(op, region).operands[result.index] for region in range(2))
        is_scalar = element_type(result.type) is result.type
        if chosen is otherwise:
            replaced[result] = chosen
        elif is_scalar and not is_defined_in(chosen, op) and not is_defined_in(otherwise, op):
            replaced[result] = Emitter.at(op).select(op.operands[0], chosen, otherwise)
    return replaced or None


@pattern("scf.index_switch")
def take_known_case(op: Operation) -> Outcome:
    flag = constant_int(op.operands[0])
    if flag is None:
        return None
    return inline_region(dict(zip(get(op, "cases"), op.regions[1:])).get(flag, op.regions[0]), op)


@pattern("scf.execute_region")
def inline_single_block(op: Operation) -> Outcome:
    is_plain = len(op.regions[0].blocks) == 1 and terminator_of(op).name == "scf.yield"
    return inline_region(op.regions[0], op) if is_plain and op.get_attr_or_prop("no_inline") is None else None


@pattern("scf.while")
def inline_failing_test(op: Operation) -> Outcome:
    if constant_int(terminator_of(op).operands[0]) != 0:
        return None
    return splice(op.regions[0].block, op.operands, op)[1:]


PATTERNS = (
    *(erase_idle_op, inline_short_loop, forward_unchanged_values, take_known_branch, select_outer_values),
    *(forward_outer_values, take_known_case, inline_single_block, inline_failing_test),
)
