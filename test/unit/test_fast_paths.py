"""xDSL behaves the same with Glow's faster methods as without them."""

import subprocess
import sys

SCRIPT = """
import pickle, sys
from typing import Protocol
from xdsl.context import Context
from xdsl.dialects import arith, builtin, cf, func, scf
from xdsl.ir import Operation
from xdsl.parser import Parser

early = arith.NegfOp(arith.ConstantOp(builtin.FloatAttr(1, builtin.f32)))
if sys.argv[1] == "fast":
    from glow.dialects import fast_paths
    fast_paths.install()

print(early.operands[0].owner.name, early.clone().operand_types)
context = Context()
for dialect in (builtin.Builtin, arith.Arith, cf.Cf, func.Func, scf.Scf):
    context.load_dialect(dialect)
module = Parser(context, '''
    func.func @f(%a: f32, %b: f32, %c: i1) -> f32 {
      %unused = "arith.mulf"(%a, %a) : (f32, f32) -> f32
      %0:2 = scf.if %c -> (f32, f32) {
        %sum = arith.addf %a, %b : f32
        scf.yield %sum, %a : f32, f32
      } else {
        scf.yield %b, %b : f32, f32
      }
      scf.if %c { cf.assert %c, "the parser adds this block's terminator" }
      cf.cond_br %c, ^next(%0#0 : f32), ^next(%0#1 : f32)
    ^next(%x: f32):
      func.return %x : f32
    }''').parse_module().clone()

for order in ({}, {"reverse": True}, {"region_first": True}):
    print([op.name for op in module.walk(**order)])
for op in module.walk():
    print(op.name, op.properties, op.location, len(op.successors), op.operands[1:].types, op.results[:1].types)
    print([x and x.name for x in (op.prev_op, op.next_op)], type(op.parent_node), [x.name for x in op.parent.ops]
          if op.parent else "")
    if op.name == "arith.mulf":
        op.detach()
        op.erase()
    elif op.name == "arith.addf":
        op.operands[1] = op.operands[-2]
    for value in op.operands:
        print(type(value.owner), value.type, [(use.operation.name, use.index) for use in value.uses])

add = next(op for op in module.walk() if op.name == "arith.addf")
block, branch = add.parent, add.parent_op()
first, last = arith.NegfOp(add.operands[0]), arith.NegfOp(add.results[0])
block.insert_op_before(first, add)
block.insert_op_before(last, block.last_op)
add.results[0].replace_all_uses_with(first.results[0])
add.operands = [first.results[0], add.operands[1]]
print(first.results[0].name_hint, [(use.operation.name, use.index) for use in first.results[0].uses])
print(len(add.operands), add.operand_types, add.result_types, [x.name for x in reversed(block.ops)])
print(isinstance(add, arith.AddfOp), isinstance(add, arith.NegfOp), issubclass(type(add), Operation))
mistakes = [
    lambda: block.add_op(first),
    lambda: block.insert_op_before(arith.NegfOp(last), branch),
    lambda: branch.parent.parent.block,
    lambda: first.results[0].erase(),
]
for mistake in mistakes:
    try:
        mistake()
    except ValueError as error:
        print(str(error).splitlines()[0])

class Named(Protocol):
    name: str

class Mixed(Operation, Named):
    name = "test.mixed"

module.verify()
print(module)

tensor = builtin.TensorType(builtin.f32, [2, 3])
untouched = pickle.dumps(tensor)
print(hash(tensor) == hash(tensor) == hash(builtin.TensorType(builtin.f32, [2, 3])), pickle.dumps(tensor) == untouched)
"""


def test_building_walking_editing_and_pickling_give_the_same():
    fast, plain = (subprocess.check_output([sys.executable, "-c", SCRIPT, way], text=True) for way in ("fast", "plain"))
    assert fast == plain
    assert "arith.negf %a" in fast and "operation not in current block" in fast and fast.endswith("True True\n")
