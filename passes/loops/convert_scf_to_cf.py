from collections.abc import Callable, Sequence
from dataclasses import dataclass

from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, Region

from glow.dialects.attributes import get
from glow.dialects.branches import Edge, fork, jump, splice
from glow.dialects.emitter import Emitter, Values
from glow.dialects.index import Dim
from glow.dialects.remarks import remark
from glow.dialects.rewriting import replace
from glow.dialects.shapes import as_given, is_unsigned, loop_ranges, segments
from glow.passes.base import FunctionPass
from glow.transforms.editing import terminator_of


@dataclass(frozen=True)
class ConvertScfToCf(FunctionPass):
    """Turns the loops and branches of the scf dialect into blocks and jumps. A parallel loop then runs on one thread.

    An `scf.forall` on tensors stays. So does an op in a region that can have only one block, such as an affine loop's.

        scf.for %i = %c0 to %n step %c1 { ... }
    becomes
        cf.br ^test(%c0)
        ^test(%i): %0 = arith.cmpi slt, %i, %n; cf.cond_br %0, ^body, ^after
        ^body: ...; %1 = arith.addi %i, %c1; cf.br ^test(%1)
    """

    name = "convert-scf-to-cf"

    def run(self, function: FuncOp) -> None:
        block = function.body.first_block
        while block is not None:
            op = next(filter(_is_convertible, block.ops), None)
            if op is None:
                block = block.next_block
            elif op.name in _BRANCHINGS:
                after = block.split_before(op, arg_types=op.result_types)
                _BRANCHINGS[op.name](Emitter(block, op.location), op, after)
                replace(op, after.args)
            else:
                replace(op, _as_serial_loops(op))
        for op in function.walk():
            if op.name in _BRANCHINGS or op.name in _PARALLEL:
                is_nested = op.parent_op() is not function
                remark(
                    op, f"stays: {'the region around it can have only one block' if is_nested else 'it has tensors'}"
                )


def _is_convertible(op: Operation) -> bool:
    return op.name in _BRANCHINGS or op.name == "scf.parallel" or (op.name == "scf.forall" and not op.results)


def _added(block: Block, after: Block) -> Block:
    assert after.parent is not None
    after.parent.insert_block_before(block, after)
    return block


def _moved(region: Region, after: Block, target: Block) -> Block:
    """Moves the region's blocks before `after`, and gives the first. What they yielded now goes to `target`."""
    if not region.blocks:
        return target
    blocks = list(region.blocks)
    region.move_blocks_before(after)
    for last in (block.last_op for block in blocks):
        if last is not None and last.name == "scf.yield":
            jump(Emitter.at(last), Edge(target, last.operands))
            replace(last)
    return blocks[0]


def _for(emit: Emitter, op: Operation, after: Block) -> None:
    start, stop, step, *inits = op.operands
    body, terminator = op.regions[0].block, terminator_of(op)
    test = _added(Block(arg_types=body.arg_types), after)
    for argument, value in zip(body.args, test.args):
        value.name_hint = argument.name_hint
        argument.replace_all_uses_with(value)
        body.erase_arg(argument)
    terminator.operands = [Emitter.at(terminator).pure("arith.addi", [test.args[0], step]), *terminator.operands]
    jump(emit, Edge(test, [start, *inits]))
    inner = Emitter(test, op.location)
    goes_on = inner.compare("ult" if is_unsigned(op) else "slt", test.args[0], stop)
    fork(inner, goes_on, Edge(_moved(op.regions[0], after, test)), Edge(after, test.args[1:]))


def _if(emit: Emitter, op: Operation, after: Block) -> None:
    fork(emit, op.operands[0], *(Edge(_moved(region, after, after)) for region in op.regions))


def _while(emit: Emitter, op: Operation, after: Block) -> None:
    condition = terminator_of(op)
    test = _moved(op.regions[0], after, after)
    body = _moved(op.regions[1], after, test)
    jump(emit, Edge(test, op.operands))
    goes_on, *values = condition.operands
    fork(Emitter.at(condition), goes_on, Edge(body, values), Edge(after, values))
    replace(condition)


def _execute_region(emit: Emitter, op: Operation, after: Block) -> None:
    jump(emit, Edge(_moved(op.regions[0], after, after)))


def _index_switch(emit: Emitter, op: Operation, after: Block) -> None:
    for case, region in zip(get(op, "cases"), op.regions[1:]):
        matches, chosen = emit.compare("eq", op.operands[0], emit.index(case)), _moved(region, after, after)
        otherwise = _added(Block(), after)
        fork(emit, matches, Edge(chosen), Edge(otherwise))
        emit = Emitter(otherwise, op.location)
    jump(emit, Edge(_moved(op.regions[0], after, after)))


def _as_serial_loops(op: Operation) -> Values:
    """Emits a nest of `scf.for` ops before an `scf.parallel` or an `scf.forall`, and moves its body into them."""
    emit, terminator = Emitter.at(op), terminator_of(op)
    ranges: Sequence[Sequence[Dim]]
    if op.name == "scf.forall":
        ranges, carried = loop_ranges(op, as_given), segments(op)[3]
    else:
        *bounds, carried = segments(op)
        ranges = list(zip(*(map(as_given, group) for group in bounds)))
    loops: list[Operation] = []
    for start, stop, step in ranges:
        loop, emit, _ = emit.open_for(start, stop, step, carried)
        for outer in loops[-1:]:
            terminator_of(outer).operands = loop.results
        loops.append(loop)
        carried = loop.regions[0].block.args[1:]
    end = terminator_of(loops[-1]) if loops else op
    terms = splice(op.regions[0].block, [loop.regions[0].block.args[0] for loop in loops], end)
    if op.results:
        end.operands = [splice(x.block, pair, end)[0] for x, pair in zip(terminator.regions, zip(carried, terms))]
    return loops[0].results if loops else ()


_PARALLEL = ("scf.parallel", "scf.forall")
_BRANCHINGS: dict[str, Callable[[Emitter, Operation, Block], None]] = {
    "scf.for": _for,
    "scf.if": _if,
    "scf.while": _while,
    "scf.execute_region": _execute_region,
    "scf.index_switch": _index_switch,
}
