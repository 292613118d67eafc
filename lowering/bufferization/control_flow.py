"""Tensors that pass through `scf.if`, `scf.for`, `scf.forall` and `scf.while`.

A tensor that is updated in place, or has a static shape, stays in one buffer outside the op, and is no longer passed.
Any other travels as an allocation that its receiver owns, so no iteration leaves memory behind.
"""

from collections.abc import Callable, Collection, Mapping, Sequence

from xdsl.ir import Attribute, Block, Operation, SSAValue

from glow.analysis.aliasing import root_of
from glow.dialects import shaped
from glow.dialects.attributes import get
from glow.dialects.emitter import Emitter, segment_sizes
from glow.dialects.locations import located
from glow.dialects.rewriting import replace, replace_uses, retype
from glow.dialects.shapes import FOR_BOUNDS, loop_arguments, loop_inits, only_updates
from glow.dialects.types import element_type, is_row_major, is_static, is_tensor, static_sizes
from glow.lowering.bufferization.ownership import Ownership, uncast, whole
from glow.lowering.bufferization.tensor_ops import buffer_type, copy_of, is_inserted_already, update
from glow.support.errors import UnsupportedError
from glow.transforms.editing import set_results

ConvertBlock = Callable[[Block], None]


def select_by_branching(op: Operation) -> None:
    condition, chosen, otherwise = op.operands
    if is_tensor(condition.type):
        raise UnsupportedError(located(op, "with a tensor as its condition is not supported; use linalg"))
    replace(op, Emitter.at(op).branch(condition, lambda _: [chosen], lambda _: [otherwise]))


def convert_if(op: Operation, owners: Ownership, convert: ConvertBlock) -> None:
    for region in op.regions:
        convert(region.block)
    yields = [_terminator(region.block) for region in op.regions]
    emit, kept = Emitter.at(op), []
    tensors = [result for result in op.results if is_tensor(result.type)]
    for result in list(tensors):
        first, second = (uncast(terminator.operands[result.index]) for terminator in yields)
        if first is second:
            replace_uses(result, _as_type(emit, first, result.type))
            tensors.remove(result)
    for result in op.results:
        if result in tensors and is_static(result.type):
            buffer = shaped.allocate(emit, static_sizes(result.type), element_type(result.type))
            for terminator in yields:
                Emitter.at(terminator).op("memref.copy", [terminator.operands[result.index], buffer])
            replace_uses(result, buffer)
        elif result in tensors or not is_tensor(result.type):
            kept.append(result.index)
    for terminator in yields:
        terminator.operands = [terminator.operands[position] for position in kept]
        _yield_owned(terminator, [op.results[position].type for position in kept], owners)
    _rebuild(op, op.operands, kept, owners)


def convert_loop(op: Operation, owners: Ownership, convert: ConvertBlock) -> None:
    is_while = op.name == "scf.while"
    if is_while and not _passes_state_on(op):
        return _convert_general_while(op, owners, convert)
    body, skipped = op.regions[-1].block, 0 if is_while else FOR_BOUNDS
    types = op.result_types
    tensors = [position for position, type in enumerate(types) if is_tensor(type)]
    inits = list(op.operands[skipped:])
    is_free = _free_operands(op, inits, tensors, owners)
    updated = [position for position in tensors if not is_while and only_updates(op, position)]
    arguments = {}
    for position in tensors:
        argument = body.args[position - len(types)]
        if position in updated:
            arguments[position] = _borrow(argument, inits[position] if is_free[position] else None, owners)
        else:
            arguments[position] = _receive(argument, owners)
    convert(body)

    terminator = _terminator(body)
    yielded = list(terminator.operands)
    unmoved = [p for p in tensors if (whole if is_static(types[p]) else uncast)(yielded[p]) is arguments[p]]
    fixed = [position for position in tensors if position in (*unmoved, *updated) or is_static(types[position])]
    for position in fixed:
        owners.forget(arguments[position])
    kept = [position for position in range(len(types)) if position not in fixed]
    terminator.operands = [yielded[position] for position in kept]
    _yield_owned(terminator, [types[position] for position in kept], owners)
    _copy_back(terminator, {arguments[p]: yielded[p] for p in fixed if p not in unmoved})

    emit = Emitter.at(op)
    for position in tensors:
        if position in kept:
            inits[position] = _as_type(emit, owners.hand_on(op, inits[position], is_free[position]), types[position])
            continue
        buffer = _as_type(
            emit, inits[position] if is_free[position] else copy_of(emit, inits[position]), types[position]
        )
        replace_uses(arguments[position], buffer)
        replace_uses(op.results[position], buffer)
    _keep_arguments(body, len(types), kept)
    if is_while:
        test = op.regions[0].block
        condition = _terminator(test)
        condition.operands = [condition.operands[0], *(test.args[position] for position in kept)]
        _keep_arguments(test, len(types), kept)
        for argument in test.args:
            retype(argument, buffer_type(argument.type))
    _rebuild(op, [*op.operands[:skipped], *(inits[position] for position in kept)], kept, owners)


def convert_forall(op: Operation, owners: Ownership, convert: ConvertBlock) -> None:
    """The iterations share one buffer for each tensor, and write their slices straight into it."""
    body, inits = op.regions[0].block, list(loop_inits(op))
    is_free = _free_operands(op, inits, list(range(len(inits))), owners)
    arguments = [_borrow(x, inits[p] if is_free[p] else None, owners) for p, x in enumerate(loop_arguments(op))]
    inserts = list(_terminator(body).regions[0].block.ops)
    for insert in inserts:
        insert.detach()
        Emitter.at(_terminator(body)).insert(insert)
    convert(body)
    for insert in inserts:
        if not is_inserted_already(insert):
            update(Emitter.at(insert), insert, insert.operands[1])
        replace(insert)
    emit, results = Emitter.at(op), list(op.results)
    for position, (argument, result) in enumerate(zip(arguments, results)):
        buffer = _as_type(emit, inits[position] if is_free[position] else copy_of(emit, inits[position]), result.type)
        for value in (argument, result):
            replace_uses(value, buffer)
        body.erase_arg(argument)  # type: ignore[arg-type]
    op.properties["operandSegmentSizes"] = segment_sizes(*get(op, "operandSegmentSizes")[:-1], 0)
    op.operands = op.operands[: len(op.operands) - len(inits)]
    set_results(op, [])


def _passes_state_on(loop: Operation) -> bool:
    """Whether the test of an `scf.while` hands its arguments to the body as they are, and touches no tensor."""
    test = loop.regions[0].block
    *ops, condition = test.ops
    values = (value for op in ops for inner in op.walk() for value in (*inner.operands, *inner.results))
    return tuple(condition.operands[1:]) == test.args and not any(is_tensor(value.type) for value in values)


def _convert_general_while(op: Operation, owners: Ownership, convert: ConvertBlock) -> None:
    test, body = (region.block for region in op.regions)
    types, inits = test.arg_types, list(op.operands)
    tensors = [position for position, type in enumerate(types) if is_tensor(type)]
    is_free = _free_operands(op, inits, tensors, owners)
    for block, passed in ((test, (_terminator(test).operands[0].type, *op.result_types)), (body, types)):
        for argument in block.args:
            if is_tensor(argument.type):
                owners.receive(retype(argument, buffer_type(argument.type)))
        convert(block)
        _yield_owned(_terminator(block), passed, owners)
    for position in tensors:
        owned = owners.hand_on(op, inits[position], is_free[position])
        inits[position] = _as_type(Emitter.at(op), owned, types[position])
    _rebuild(op, inits, range(len(op.results)), owners)


def _free_operands(op: Operation, inits: Sequence[SSAValue], tensors: list[int], owners: Ownership) -> dict[int, bool]:
    """Which initial values the loop may work in. Ask before the body, which may read them, is converted."""
    roots = [root_of(value) for value in inits]
    return {p: roots.count(roots[p]) == 1 and owners.may_overwrite(op, inits[p]) for p in tensors}


def _receive(argument: SSAValue, owners: Ownership) -> SSAValue:
    buffer = retype(argument, buffer_type(argument.type))
    (owners.borrow if is_static(buffer.type) else owners.receive)(buffer)
    return buffer


def _borrow(argument: SSAValue, buffer: SSAValue | None, owners: Ownership) -> SSAValue:
    """For a tensor that a loop updates in this buffer, which may be a strided view, or else in a copy."""
    is_strided = buffer is not None and not is_row_major(buffer.type)
    argument = retype(argument, buffer.type if buffer is not None and is_strided else buffer_type(argument.type))
    owners.borrow(argument)
    if is_strided:
        owners.slices.add(argument)
    return argument


def _copy_back(terminator: Operation, values: Mapping[SSAValue, SSAValue]) -> None:
    """Stores an iteration's values in the fixed buffers. One that lies in such a buffer itself is saved first."""
    emit = Emitter.at(terminator)
    saved = [copy_of(emit, value) if root_of(value) in values else value for value in values.values()]
    for value, buffer in zip(saved, values):
        emit.op("memref.copy", [value, buffer])


def _yield_owned(terminator: Operation, types: Sequence[Attribute], owners: Ownership) -> None:
    emit = Emitter.at(terminator)
    terminator.operands = [
        _as_type(emit, owners.hand_on(terminator, value, owners.may_overwrite(terminator, value)), type)
        if is_tensor(type)
        else value
        for value, type in zip(terminator.operands, types)
    ]


def _as_type(emit: Emitter, buffer: SSAValue, type: Attribute) -> SSAValue:
    """The buffer with the static sizes of a tensor's type. A strided view stays as it is."""
    return shaped.cast(emit, buffer, buffer_type(type)) if is_row_major(buffer.type) else buffer


def _keep_arguments(block: Block, carried: int, kept: Collection[int]) -> None:
    for position, argument in enumerate(block.args[len(block.args) - carried :]):
        if position not in kept:
            block.erase_arg(argument)


def _rebuild(op: Operation, operands: Sequence[SSAValue], kept: Sequence[int], owners: Ownership) -> None:
    """Replaces an op by one with only the results at these positions, which own their buffers."""
    blocks = [region.detach_block(region.block) for region in op.regions]
    new = Emitter.at(op).op(op.name, operands, [buffer_type(op.results[p].type) for p in kept], *blocks)
    new.attributes.update(op.attributes)
    owners.rename(op, new)
    for position, result in zip(kept, new.results):
        if is_tensor(op.results[position].type):
            owners.receive(result)
        replace_uses(op.results[position], result)
    replace(op)


def _terminator(block: Block) -> Operation:
    assert block.last_op is not None
    return block.last_op
