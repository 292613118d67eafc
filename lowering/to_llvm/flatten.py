"""Turns the structured control flow of a converted function into blocks and branches.

Here a `cf.assert` stands for an early return. Its message is the name of the global to record as the error, if any.
"""

from functools import cached_property

from xdsl.dialects import llvm
from xdsl.ir import Block, Operation, SSAValue

from glow.dialects.attributes import get
from glow.dialects.emitter import Values, segment_sizes
from glow.dialects.rewriting import replace
from glow.dialects.shapes import constant_int
from glow.dialects.types import I32
from glow.lowering.to_llvm.instructions import LlvmEmitter
from glow.targets.abi import ContextField

FAILURE = 1
"""The status of a run that failed. Only the entry point's callers look at a failed function's result."""


def flatten(function: llvm.FuncOp) -> None:
    flattener = _Flattener(function)
    for block in list(function.body.blocks):
        flattener.current = block
        flattener.append(block)


class _Flattener:
    def __init__(self, function: llvm.FuncOp) -> None:
        self.function = function
        self.current = function.body.blocks[0]
        self.context = self.current.args[0]

    def append(self, block: Block) -> Values:
        """Moves a block's ops to the end of the current one. Gives the operands of its scf terminator, if any."""
        ops = list(block.ops)
        for op in ops:
            block.detach_op(op)
        for op in ops:
            if op.name in ("scf.yield", "scf.condition"):
                operands = list(op.operands)
                op.erase()
                return operands
            self.current.add_op(op)
            if op.name.startswith(("scf.", "cf.")):
                results = getattr(self, "_" + op.name.partition(".")[2])(op)
                replace(op, results)
        return ()

    def _start(self, block: Block) -> None:
        self.function.body.insert_block_after(block, self.current)
        self.current = block

    def _inline(self, body: Block, arguments: Values = ()) -> Values:
        for argument, value in zip(body.args, arguments):
            argument.replace_all_uses_with(value)
        return self.append(body)

    def _jump(self, op: Operation, target: Block, values: Values) -> None:
        LlvmEmitter(self.current, op.location).op("llvm.br", values).successors = [target]

    def _fork(self, op: Operation, condition: SSAValue, *edges: tuple[Block, Values]) -> None:
        (then, first), (otherwise, second) = edges
        counts = segment_sizes(1, len(first), len(second))
        branch = LlvmEmitter(self.current, op.location).op(
            "llvm.cond_br", [condition, *first, *second], operandSegmentSizes=counts
        )
        branch.successors = [then, otherwise]

    def _for(self, op: Operation) -> Values:
        """The test is at the bottom, with another on the way in unless the bounds show that it is needless."""
        start, stop, step, *carried = op.operands
        body, after = Block(arg_types=op.regions[0].block.arg_types), Block(arg_types=op.result_types)
        first, limit = constant_int(start), constant_int(stop)
        if first is not None and limit is not None and first < limit:
            self._jump(op, body, [start, *carried])
        else:
            enters = LlvmEmitter(self.current, op.location).compare("slt", start, stop)
            self._fork(op, enters, (body, [start, *carried]), (after, carried))
        self._start(body)
        yielded = self._inline(op.regions[0].block, body.args)
        emit = LlvmEmitter(self.current, op.location)
        following = emit.pure("llvm.add", [body.args[0], step])
        self._fork(op, emit.compare("slt", following, stop), (body, [following, *yielded]), (after, yielded))
        self._start(after)
        return after.args

    def _if(self, op: Operation) -> Values:
        branches, after = [Block(), Block()], Block(arg_types=op.result_types)
        self._fork(op, op.operands[0], *((branch, ()) for branch in branches))
        for branch, region in zip(branches, op.regions):
            self._start(branch)
            self._jump(op, after, self._inline(region.block))
        self._start(after)
        return after.args

    def _while(self, op: Operation) -> Values:
        test, body, after = Block(arg_types=op.operand_types), Block(), Block()
        self._jump(op, test, op.operands)
        self._start(test)
        condition, *forwarded = self._inline(op.regions[0].block, test.args)
        self._fork(op, condition, (body, ()), (after, ()))
        self._start(body)
        self._jump(op, test, self._inline(op.regions[1].block, forwarded))
        self._start(after)
        return forwarded

    def _assert(self, op: Operation) -> Values:
        message, after = get(op, "msg"), Block()
        failed = Block() if message else self._exit
        self._fork(op, op.operands[0], (after, ()), (failed, ()))
        if message:
            self._start(failed)
            emit = LlvmEmitter(failed, op.location)
            emit.store(emit.address_of(message), emit.field(self.context, ContextField.ERROR))
            self._jump(op, self._exit, ())
        self._start(after)
        return ()

    @cached_property
    def _exit(self) -> Block:
        """Where every failed check ends."""
        emit, result = LlvmEmitter(Block(), self.function.location), self.function.function_type.output
        if isinstance(result, llvm.LLVMVoidType):
            emit.op("llvm.return")
        else:
            emit.op("llvm.return", [emit.constant(FAILURE, result) if result == I32 else emit.poison(result)])
        self.function.body.add_block(emit.block)
        return emit.block
