import pytest

from glow.dialects.context import new_context
from glow.dialects.emitter import Emitter
from glow.dialects.patterns import CHANGED_IN_PLACE, Declined, apply_patterns, pattern
from glow.dialects.remarks import listening
from glow.dialects.rewriting import ops_in, users
from glow.dialects.shapes import producer
from glow.dialects.text.parser import parse_module
from glow.dialects.verifier import verify
from glow.support.errors import IRError


def rewritten(body, *patterns, **options):
    """The names of the ops that remain of a function of %x and %c that returns %y, and the remarks."""
    module = parse_module(new_context(), f"func.func @f(%x: f32, %c: i1) -> f32 {{ {body} \n return %y : f32 }}")
    function, remarks = module.body.block.first_op, []
    with listening(lambda diagnostic: remarks.append(diagnostic.message)):
        apply_patterns(function, patterns, **options)
    verify(module)
    return [op.name.partition(".")[2] for op in ops_in(function) if op.results], remarks


@pattern("arith.negf")
def cancel_negations(outer):
    inner = producer(outer.operands[0], "arith.negf")
    if inner is None:
        return None
    if not inner.results[0].has_one_use():
        raise Declined("stays: its operand has another user")
    return inner.operands[0]


@pattern("arith.subf")
def expand_subtraction(op):
    emit = Emitter.at(op)
    return emit.pure("arith.addf", [op.operands[0], emit.pure("arith.negf", [op.operands[1]])])


NEGATIONS = "%0 = arith.negf %x : f32  %1 = arith.negf %0 : f32"


def test_a_replaced_op_takes_its_dead_producers_with_it():
    assert rewritten(f"{NEGATIONS}  %y = math.exp %1 : f32", cancel_negations) == (["exp"], [])


def test_ops_that_were_dead_before_stop_no_pattern():
    assert rewritten(f"{NEGATIONS}  %2 = math.sin %0 : f32  %y = math.exp %1 : f32", cancel_negations) == (["exp"], [])


def test_new_ops_are_visited_unless_that_is_turned_off():
    body = "%0 = arith.negf %x : f32  %y = arith.subf %x, %0 : f32"
    assert rewritten(body, cancel_negations, expand_subtraction) == (["addf"], [])
    assert rewritten(body, cancel_negations, expand_subtraction, visit_new_ops=False) == (["negf", "negf", "addf"], [])


def test_regions_are_entered():
    branches = f"{{ {NEGATIONS}  scf.yield %1 : f32 }} else {{ scf.yield %x : f32 }}"
    assert rewritten(f"%y = scf.if %c -> (f32) {branches}", cancel_negations) == (["if"], [])


def test_a_reason_becomes_a_remark():
    names, remarks = rewritten(f"{NEGATIONS}  %y = arith.mulf %0, %1 : f32", cancel_negations)
    assert names == ["negf", "negf", "mulf"]
    assert remarks == ["'arith.negf' stays: its operand has another user"]


def test_an_op_is_tried_again_once_it_is_the_only_user_and_its_reason_is_forgotten():
    second_operand = pattern("arith.mulf")(lambda op: op.operands[1])
    assert rewritten(f"{NEGATIONS}  %y = arith.mulf %0, %1 : f32", cancel_negations, second_operand) == ([], [])


def test_what_was_emitted_in_vain_is_erased_at_once():
    @pattern("arith.negf")
    def give_up(op):
        Emitter.at(op).pure("math.sin", op.operands)

    assert rewritten(f"{NEGATIONS}  %y = math.exp %1 : f32", give_up, cancel_negations) == (["exp"], [])


def test_a_pattern_may_edit_its_op():
    @pattern("math.absf")
    def ignore_sign(op):
        if negation := producer(op.operands[0], "arith.negf"):
            op.operands = negation.operands
            return CHANGED_IN_PLACE

    assert rewritten(f"{NEGATIONS}  %y = math.absf %1 : f32", ignore_sign) == (["absf"], [])


def test_a_pattern_may_replace_the_results_of_other_ops():
    @pattern("math.log")
    def cancel_exponentials(op):
        return {user.results[0]: op.operands[0] for user in users(op.results[0]) if user.name == "math.exp"} or None

    body = "%0 = arith.negf %x : f32  %1 = math.log %0 : f32  %2 = math.exp %1 : f32  %y = arith.negf %2 : f32"
    assert rewritten(body, cancel_exponentials, cancel_negations) == ([], [])


def test_a_view_chooses_the_ops_and_is_what_the_pattern_gets():
    unwrap = pattern(lambda op: op.operands[0] if op.name == "arith.negf" else None)(lambda operand: operand)
    assert rewritten(f"{NEGATIONS}  %y = math.exp %1 : f32", unwrap) == (["exp"], [])


def test_patterns_that_never_end_are_an_error():
    copy = pattern("math.exp")(lambda op: Emitter.at(op).pure(op.name, op.operands))
    with pytest.raises(IRError, match=r"'math\.exp' is rewritten without end"):
        rewritten("%y = math.exp %x : f32", copy)
