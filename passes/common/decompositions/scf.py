"""Regions that only group ops, switches, and loops over unsigned numbers."""

from xdsl.dialects.builtin import ModuleOp, SymbolRefAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation, Region, SSAValue

from glow.dialects.attributes import get
from glow.dialects.emitter import Emitter, Values
from glow.dialects.index import Dim, symbol
from glow.dialects.patterns import Outcome
from glow.dialects.rewriting import SymbolNames, free_values, replace
from glow.dialects.shapes import is_unsigned
from glow.dialects.types import INDEX
from glow.passes.common.decompositions import decomposes


def _inlined(emit: Emitter, region: Region, arguments: Values = ()) -> Values:
    """Copies a region of one block, and gives what it yields."""
    values: dict[SSAValue, SSAValue] = dict(zip(region.block.args, arguments))
    *ops, terminator = region.block.ops
    for op in ops:
        emit.insert(op.clone(values))
    return [values.get(value, value) for value in terminator.operands]


@decomposes("scf.execute_region")
def _region(op: Operation) -> Outcome:
    """A region of several blocks becomes a function."""
    if len(op.regions[0].blocks) == 1:
        return _inlined(Emitter.at(op), op.regions[0])
    module, captured, body = op.get_toplevel_object(), free_values([op]), Region()
    assert isinstance(module, ModuleOp)
    op.regions[0].move_blocks(body)
    arguments = {value: body.blocks[0].insert_arg(value.type, position) for position, value in enumerate(captured)}
    for inner in list(body.walk()):
        inner.operands = [arguments.get(value, value) for value in inner.operands]
        if inner.name == "scf.yield" and inner.parent_region() is body:
            Emitter.at(inner).op("func.return", inner.operands)
            replace(inner)
    name = SymbolNames(module).new("region")
    module.body.block.add_op(FuncOp(name, (body.blocks[0].arg_types, op.result_types), body, "private"))
    return Emitter.at(op).op("func.call", captured, op.result_types, callee=SymbolRefAttr(name)).results


@decomposes("scf.index_switch")
def _switch(op: Operation) -> Outcome:
    def choose(emit: Emitter, cases: list[tuple[int, Region]]) -> Values:
        if not cases:
            return _inlined(emit, op.regions[0])
        (case, region), *rest = cases
        matches = emit.compare("eq", op.operands[0], emit.index(case))
        return emit.branch(matches, lambda then: _inlined(then, region), lambda otherwise: choose(otherwise, rest))

    return choose(Emitter.at(op), list(zip(get(op, "cases"), op.regions[1:])))


@decomposes("scf.for", when=is_unsigned)
def _unsigned_loop(op: Operation) -> Outcome:
    """It counts its passes from 0 instead."""
    emit, (start, stop, step, *carried) = Emitter.at(op), op.operands

    def cast(emit: Emitter, value: SSAValue, type: Attribute) -> SSAValue:
        return value if value.type == type else emit.pure("arith.index_castui", [value], type)

    def iteration(inner: Emitter, number: Dim, values: Values) -> Values:
        distance = inner.pure("arith.muli", [cast(inner, inner.index(number), step.type), step])
        return _inlined(inner, op.regions[0], [inner.pure("arith.addi", [start, distance]), *values])

    length = emit.pure("arith.subi", [emit.pure("arith.maxui", [start, stop]), start])
    count = cast(emit, emit.pure("arith.ceildivui", [length, step]), INDEX)
    return emit.loop(0, symbol(count, nonnegative=True), iteration, carried)
