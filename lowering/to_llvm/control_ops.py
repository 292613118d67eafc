"""Calls, branches and loops. Structured control flow stays structured here, on LLVM types, until `flatten`."""

from collections.abc import Sequence
from dataclasses import replace

from xdsl.ir import Attribute, Block, Operation, OpResult, Region, SSAValue

from glow.dialects.attributes import get, integer
from glow.dialects.emitter import Values, segment_sizes
from glow.dialects.index import Dim, ceildiv, counter, delinearize, maximum, product, symbol
from glow.dialects.locations import located
from glow.dialects.rewriting import free_values
from glow.dialects.shapes import segments
from glow.dialects.types import I8, I64, INDEX, element_bytes, is_vector
from glow.lowering.to_llvm.converter import Converter, Lowered, converts, flat_types, result_type
from glow.lowering.to_llvm.foreign_calls import call_foreign
from glow.lowering.to_llvm.instructions import POINTER, LlvmEmitter, lane_count
from glow.support.arrays import ALIGNMENT, align
from glow.support.errors import UnsupportedError
from glow.targets.abi import ContextField


def call_function(
    to: Converter, emit: LlvmEmitter, name: str, arguments: Values, types: Sequence[Attribute]
) -> list[Lowered]:
    hidden = [to.context, *to.memories] if name in to.program.symbols else []
    if name in to.program.apart:
        hidden[-1] = emit.advance(hidden[-1], I8, to.program.scratch_bytes)
    returned = result_type(types)
    results = emit.call(to.program.symbols.get(name, name), [*hidden, *arguments], [returned] if returned else [])
    if name in to.program.may_fail:
        emit.propagate_failure(to.context)
    return to.unpack(emit.unpacked(results, flat_types(types)), types)


@converts("func.call")
def _call(to: Converter, emit: LlvmEmitter, op: Operation) -> Sequence[Lowered]:
    if (callee := to.program.declared.get(get(op, "callee"))) is not None:
        return call_foreign(to, emit, callee, op.operands)
    return call_function(to, emit, get(op, "callee"), to.pack(emit, op.operands), op.result_types)


@converts("func.return")
def _return(to: Converter, emit: LlvmEmitter, op: Operation) -> None:
    emit.return_all(to.pack(emit, op.operands))


@converts("cf.assert")
def _assert(to: Converter, emit: LlvmEmitter, op: Operation) -> None:
    to.require(emit, to.value(emit, op.operands[0]), get(op, "msg"))


@converts("cf.br", "cf.cond_br")
def _branch(to: Converter, emit: LlvmEmitter, op: Operation) -> None:
    to.checkpoint(emit, op)
    groups = [to.pack(emit, group) for group in (segments(op) if op.name == "cf.cond_br" else [op.operands])]
    counts = {"operandSegmentSizes": segment_sizes(*map(len, groups))} if op.name == "cf.cond_br" else {}
    branch = emit.op(op.name.replace("cf", "llvm"), [value for group in groups for value in group], **counts)
    branch.successors = [to.blocks[successor] for successor in op.successors]


@converts("arith.select")
def _select(to: Converter, emit: LlvmEmitter, op: Operation) -> Sequence[Lowered]:
    condition, pairs = to.value(emit, op.operands[0]), zip(*(to.pack(emit, [value]) for value in op.operands[1:]))
    return to.unpack([emit.select(condition, a, b) for a, b in pairs], op.result_types)


@converts("scf.for")
def _for(to: Converter, emit: LlvmEmitter, op: Operation) -> Sequence[Lowered]:
    body, operands = op.regions[0].block, to.pack(emit, op.operands)
    inner = emit.nested(flat_types(body.arg_types))
    to.bind(body.args, inner.block.args)
    if body.args[0].type == INDEX:
        to.values[body.args[0]] = counter(inner.block.args[0], *to.dims(op.operands[:3]))
    to.checkpoint(inner, op)
    inner.op("scf.yield", to.convert_body(inner, body))
    return to.unpack(emit.op("scf.for", operands, flat_types(op.result_types), inner.block).results, op.result_types)


def _converted_region(to: Converter, emit: LlvmEmitter, region: Region) -> Block:
    if len(region.blocks) > 1:
        assert region.parent is not None
        raise UnsupportedError(located(region.parent, "with several blocks is not supported"))
    inner = emit.nested(flat_types(region.block.arg_types) if region.blocks else ())
    if not region.blocks:
        inner.op("scf.yield")
        return inner.block
    to.bind(region.block.args, inner.block.args)
    assert region.parent is not None and region.block.last_op is not None
    if region is region.parent.regions[-1]:
        to.checkpoint(inner, region.parent)
    inner.op(region.block.last_op.name, to.convert_body(inner, region.block))
    return inner.block


@converts("scf.if", "scf.while")
def _with_regions(to: Converter, emit: LlvmEmitter, op: Operation) -> Sequence[Lowered]:
    operands, blocks = to.pack(emit, op.operands), [_converted_region(to, emit, region) for region in op.regions]
    return to.unpack(emit.op(op.name, operands, flat_types(op.result_types), *blocks).results, op.result_types)


@converts("memref.alloca_scope")
def _inline(to: Converter, emit: LlvmEmitter, op: Operation) -> Sequence[Lowered]:
    return to.unpack(to.convert_body(emit, op.regions[0].block), op.result_types)


@converts("scf.parallel")
def _parallel(to: Converter, emit: LlvmEmitter, op: Operation) -> Sequence[Lowered]:
    """It runs on the current thread if it reduces, prints, has atomics or is inside another, or there is no other."""
    lower, upper, steps = (to.dims(group) for group in segments(op)[:3])
    counts = [maximum(ceildiv(stop - start, step), 0) for start, stop, step in zip(lower, upper, steps)]
    *ops, terminator = op.regions[0].block.ops

    def iteration(within: Converter, inner: LlvmEmitter, counters: Sequence[Dim], carried: Values) -> Values:
        within.values.update(zip(op.regions[0].block.args, (a + i * b for a, i, b in zip(lower, counters, steps))))
        within.convert(inner, ops)
        totals: list[SSAValue] = []
        for total, term, region in zip(carried, terminator.operands, terminator.regions):
            within.bind(region.block.args, [total, within.value(inner, term)])
            totals += within.convert_body(inner, region.block)
        return totals

    is_ordered = to.name in to.program.with_atomics or any(inner.name == "vector.print" for inner in op.walk())
    if op.results or is_ordered or to.is_task or not to.program.machine.has_threads:
        return emit.loops(counts, lambda *rest: iteration(to, *rest), to.pack(emit, segments(op)[3]))

    task = LlvmEmitter(Block(arg_types=[POINTER, POINTER, I64, I64]), op.location)
    context, closure, begin, end = task.block.args
    within = replace(to, entry=task, context=context, is_task=True)
    task.loop(symbol(begin), symbol(end), lambda inner, i, _: iteration(within, inner, delinearize(i, counts), ()))
    task.op("llvm.return")
    record = _capture(to, emit, task.block, closure)
    name = to.program.names.new(f"{to.program.symbols[to.name]}_task")
    to.program.add_function(name, task.block.arg_types, None, Region(task.block)).location = op.location

    run, pool = (to.context_field(emit, field) for field in (ContextField.PARALLEL_FOR, ContextField.POOL))
    emit.call(run, [pool, emit.address_of(name), to.context, record, emit.index(product(counts))])
    if to.name in to.program.may_fail:
        emit.propagate_failure(to.context)
    return []


def _words(type: Attribute) -> int:
    return -(-lane_count(type) * element_bytes(type) // 8) if is_vector(type) else 1


def _capture(to: Converter, emit: LlvmEmitter, body: Block, closure: SSAValue) -> SSAValue:
    """Stores the outer values that a task uses in a record, and has the task load them from there."""
    assert body.first_op is not None
    prologue = LlvmEmitter.at(body.first_op)
    outer = [value for value in free_values(body.ops) if value not in body.args]
    slots = {value: _words(value.type) for value in outer if not _is_constant(value)}
    # It has its cache lines to itself, since the caller writes to its stack while the other threads read the record.
    words = to.entry.index(align(8 * sum(slots.values())) // 8)
    record = to.entry.value("llvm.alloca", [words], POINTER, elem_type=I64, alignment=integer(ALIGNMENT))
    inside: dict[SSAValue, SSAValue] = {}
    offset = 0
    for value in outer:
        if value not in slots:
            _make_again(prologue, value, inside)
        else:
            emit.store(value, emit.advance(record, I64, offset))
            inside[value] = prologue.load(prologue.advance(closure, I64, offset), value.type)
            offset += slots[value]
    for op in body.walk():
        if not inside.keys().isdisjoint(op.operands):
            op.operands = [inside.get(operand, operand) for operand in op.operands]
    return record


def _is_constant(value: SSAValue) -> bool:
    """A literal, or a vector of them."""
    if not isinstance(value, OpResult):
        return False
    builds_vector = value.op.name in ("llvm.insertelement", "llvm.shufflevector")
    return not value.op.operands or (builds_vector and all(map(_is_constant, set(value.op.operands))))


def _make_again(emit: LlvmEmitter, constant: SSAValue, copies: dict[SSAValue, SSAValue]) -> None:
    assert isinstance(constant, OpResult)
    if constant not in copies:
        for operand in constant.op.operands:
            _make_again(emit, operand, copies)
        emit.insert(constant.op.clone(copies))
