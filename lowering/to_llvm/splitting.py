"""Cuts a function with many branches into parts that it calls, since LLVM's time grows faster than a function's length.

It works on a converted function whose control flow is still structured, before `flatten`.
"""

from collections.abc import Sequence

from xdsl.dialects import llvm
from xdsl.ir import Block, Operation, OpResult, Region, SSAValue

from glow.dialects.rewriting import ancestor_in, free_values
from glow.lowering.to_llvm.converter import Program, result_type
from glow.lowering.to_llvm.instructions import LlvmEmitter

BRANCHING = ("cf.assert", "scf.for", "scf.if", "scf.while")
LONG_BLOCK = 256
"""A block with fewer branching ops stays whole. A kernel's loops have a few dozen."""
PART = 48
"""The branching ops of one part."""


def split_function(program: Program, function: llvm.FuncOp) -> None:
    """Adds the parts to the program."""
    for block in list(function.body.blocks):
        _split_block(program, function, block)


def _split_block(program: Program, function: llvm.FuncOp, block: Block) -> int:
    """Gives the number of branching ops that are left in it, at any depth."""
    branches: dict[Operation, int] = {}
    for op in block.ops:
        branches[op] = int(op.name in BRANCHING)
        for region in op.regions:
            branches[op] += sum(_split_block(program, function, inner) for inner in region.blocks)
    left = sum(branches.values())
    if left < LONG_BLOCK:
        return left
    run: list[Operation] = []
    taken = 0
    for op in list(block.ops)[:-1]:
        is_fixed_slot = op.name == "llvm.alloca" and _is_literal(op.operands[0])
        if is_fixed_slot or any(map(_is_literal, op.results)):
            continue
        if any(inner.name == "llvm.alloca" for inner in op.walk()):
            # Its memory must outlive a part, and it may use the results of the run so far.
            run, taken = [], 0
            continue
        run.append(op)
        taken += branches[op]
        if taken >= PART:
            _outline(program, function, run)
            left -= taken - 1
            run, taken = [], 0
    return left


def _is_literal(value: SSAValue) -> bool:
    return isinstance(value, OpResult) and value.op.name.startswith("llvm.mlir.")


def _outline(program: Program, function: llvm.FuncOp, run: Sequence[Operation]) -> None:
    """Moves the ops to a function of their own, and calls that in the place of the last."""
    block, following, context = run[-1].parent, run[-1].next_op, function.body.blocks[0].args[0]
    assert block is not None and following is not None
    needed, members = free_values(run), set(run)
    arguments = list(dict.fromkeys([context, *(value for value in needed if not _is_literal(value))]))
    part = LlvmEmitter(Block(arg_types=[value.type for value in arguments]), run[0].location)
    inside: dict[SSAValue, SSAValue] = dict(zip(arguments, part.block.args))
    for value in needed:
        if isinstance(value, OpResult) and _is_literal(value):
            inside[value] = part.insert(value.op.clone()).results[0]
    later_uses = [
        (result, use)
        for op in run
        for result in op.results
        for use in result.uses
        if ancestor_in(block, use.operation) not in members
    ]
    results = list(dict.fromkeys(result for result, _ in later_uses))

    for op in run:
        op.detach()
        part.insert(op)
        for inner in op.walk():
            for position, operand in enumerate(inner.operands):
                if operand in inside:
                    inner.operands[position] = inside[operand]
    part.return_all(results)
    name, types = program.names.new(f"{function.sym_name.data}_part"), [result.type for result in results]
    record = result_type(types)
    program.add_function(name, part.block.arg_types, record, Region(part.block)).location = run[0].location

    emit = LlvmEmitter.at(following)
    returned = emit.call(name, arguments, [record] if record else [])
    if any(op.name == "cf.assert" for op in part.block.walk()):
        emit.propagate_failure(context)
    outside = dict(zip(results, emit.unpacked(returned, types)))
    for result, use in later_uses:
        use.operation.operands[use.index] = outside[result]
