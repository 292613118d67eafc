"""The verifier is skipped after a pass that has changed nothing, so every kind of change must be noticed."""

import pytest

from glow.dialects.attributes import to_attribute
from glow.dialects.context import new_context
from glow.dialects.rewriting import retype
from glow.dialects.text.parser import parse_module
from glow.dialects.types import F64
from glow.passes.manager.snapshot import Snapshot

TEXT = """
func.func @f(%a: f32, %b: f32, %unused: f32) -> f32 {
  %0 = arith.addf %a, %b : f32
  %1 = arith.mulf %0, %b : f32
  cf.br ^next
^next:
  cf.br ^last
^last:
  func.return %1 : f32
}"""


def move_first(add, multiply):
    multiply.detach()
    add.parent.insert_op_before(multiply, add)


def move_to_next_block(add, multiply):
    branch = multiply.next_op
    branch.detach()
    following = add.parent.next_block
    following.insert_op_before(branch, following.first_op)


EDITS = {
    "operand": lambda add, _: add.operands.__setitem__(0, add.operands[1]),
    "result type": lambda add, _: retype(add.results[0], F64),
    "argument type": lambda add, _: retype(add.parent.args[2], F64),
    "attribute": lambda add, _: add.attributes.update(note=to_attribute(1)),
    "property": lambda add, _: add.properties.update(fastmath=3),
    "property as attribute": lambda add, _: add.attributes.update(fastmath=add.properties.pop("fastmath")),
    "successor": lambda add, multiply: setattr(multiply.next_op, "successors", [add.parent]),
    "order": move_first,
    "block": move_to_next_block,
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_is_noticed_once(edit):
    module, snapshot = parse_module(new_context(), TEXT), Snapshot()
    assert snapshot.renew(module) and not snapshot.renew(module)
    EDITS[edit](*(op for op in module.walk() if op.name.startswith("arith.")))
    assert snapshot.renew(module) and not snapshot.renew(module)
