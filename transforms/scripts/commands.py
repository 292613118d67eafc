"""The ops of a script that find ops, rearrange handles and run other parts of the script."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Attribute, Operation
from xdsl.traits import IsolatedFromAbove, SymbolTable

from glow.dialects.attributes import get
from glow.dialects.remarks import remark
from glow.dialects.rewriting import erase_dead_ops, free_values, users
from glow.dialects.shapes import ALL_LOOPS
from glow.dialects.structured import Structured
from glow.dialects.text.printer import to_text
from glow.dialects.transform.syntax import FAILURE_MODES, INTERFACES
from glow.transforms.base import Refused, require, require_structured
from glow.transforms.fusion import fuse_consumer, fuse_into_containing_op
from glow.transforms.scripts.interpreter import Interpreter, Payload, blaming, command, ops_of
from glow.transforms.sharing import eliminate_common_subexpressions
from glow.transforms.simplification import simplify

Handles = list[Payload]


@command("structured.match")
def _match(
    _: Interpreter,
    op: Operation,
    operands: Handles,
    ops: Sequence[str] | None = None,
    interface: int | None = None,
    op_attrs: Mapping[str, Any] | None = None,
    filter_result_type: Attribute | None = None,
    filter_operand_types: Sequence[Attribute] = (),
) -> Handles:
    """As upstream does, it lists the ops inside another before that one."""
    found = [inner for root in ops_of(operands[0]) for inner in root.walk(region_first=True)]
    if ops is not None:
        found = [x for x in found if x.name in ops]
    if interface is not None:
        found = [x for x in found if _implements(x, INTERFACES[interface])]
    for name, value in (op_attrs or {}).items():
        found = [x for x in found if x.get_attr_or_prop(name) is not None and get(x, name) == value]
    if filter_result_type is not None:
        found = [x for x in found if x.result_types == (filter_result_type,)]
    if len(filter_operand_types) == 1:
        found = [x for x in found if set(x.operand_types) <= set(filter_operand_types)]
    elif filter_operand_types:
        found = [x for x in found if list(x.operand_types) == filter_operand_types]
    return [found]


def _implements(op: Operation, interface: str) -> bool:
    if interface == "LoopLikeInterface":
        return op.name in ALL_LOOPS
    if op.name in ("tensor.pad", "linalg.pack", "linalg.unpack"):
        return interface == "TilingInterface"
    return op.name != "memref.copy" and Structured.of(op) is not None


@command("split_handle")
def _split(
    _: Interpreter,
    op: Operation,
    operands: Handles,
    overflow_result: int | None = None,
    pass_through_empty_handle: bool = True,
    fail_on_payload_too_small: bool = True,
) -> Handles:
    (payload,), count = operands, len(op.results)
    results = [payload[position : position + 1] for position in range(count)]
    reason = f"its handle holds {len(payload)} ops, and it has {count} results"
    if len(payload) > count:
        require(overflow_result in range(count), reason)
        results[overflow_result or 0] += payload[count:]
    elif len(payload) < count and fail_on_payload_too_small:
        require(not payload and pass_through_empty_handle, reason)
    return results


@command("merge_handles")
def _merge(_: Interpreter, op: Operation, operands: Handles, deduplicate: bool = False) -> Handles:
    merged = [item for payload in operands for item in payload]
    return [list(dict.fromkeys(merged)) if deduplicate else merged]


@command("cast")
def _cast(_: Interpreter, op: Operation, operands: Handles) -> Handles:
    return operands


@command("param.constant")
def _constant(_: Interpreter, op: Operation, operands: Handles, value: object) -> Handles:
    return [[op.properties["value"]]]


@command("get_parent_op")
def _parent(
    _: Interpreter,
    op: Operation,
    operands: Handles,
    op_name: str | None = None,
    isolated_from_above: bool = False,
    nth_parent: int = 1,
    allow_empty_results: bool = False,
    deduplicate: bool = False,
) -> Handles:
    found = []
    for child in ops_of(operands[0]):
        parents = [parent for parent in _ancestors(child) if op_name in (None, parent.name)]
        if isolated_from_above:
            parents = [parent for parent in parents if parent.has_trait(IsolatedFromAbove)]
        require(0 < nth_parent <= len(parents) or allow_empty_results, f"'{child.name}' has no such parent")
        found += parents[nth_parent - 1 : nth_parent]
    return [list(dict.fromkeys(found)) if deduplicate else found]


def _ancestors(op: Operation) -> list[Operation]:
    parent = op.parent_op()
    return [] if parent is None else [parent, *_ancestors(parent)]


@command("get_producer_of_operand")
def _producer(_: Interpreter, op: Operation, operands: Handles, operand_number: int) -> Handles:
    found = []
    for user in ops_of(operands[0]):
        require(operand_number in range(len(user.operands)), f"'{user.name}' has no such operand")
        found.append(user.operands[operand_number].owner)
        require(isinstance(found[-1], Operation), f"no op makes that operand of '{user.name}'")
    return [found]


@command("get_consumers_of_result")
def _consumers(_: Interpreter, op: Operation, operands: Handles, result_number: int) -> Handles:
    found = []
    for maker in ops_of(operands[0]):
        require(result_number in range(len(maker.results)), f"'{maker.name}' has no such result")
        found += users(maker.results[result_number])
    return [found]


@command("foreach")
def _foreach(interpreter: Interpreter, op: Operation, operands: Handles, with_zip_shortest: bool = False) -> Handles:
    require(len(set(map(len, operands))) <= 1 or with_zip_shortest, "its handles hold different numbers of ops")
    results: Handles = [[] for _ in op.results]
    for items in zip(*operands):
        yielded = interpreter.run(op.regions[0].block, [[item] for item in items])
        for result, payload in zip(results, yielded):
            result += payload
    return results


@command("include", "sequence")
def _include(
    interpreter: Interpreter, op: Operation, operands: Handles, failure_propagation_mode: int, target: str = ""
) -> Handles:
    callee = op if op.regions else SymbolTable.lookup_symbol(op, target)
    if callee is None or callee.dialect_name() != "transform":
        raise Refused(f"there is no sequence @{target}")
    suppress = FAILURE_MODES[failure_propagation_mode] == "suppress"
    return interpreter.run(callee.regions[0].block, operands, suppress=suppress)


@command("structured.fuse_into_containing_op")
def _fuse_producers(interpreter: Interpreter, op: Operation, operands: Handles) -> Handles:
    """A producer goes into each of the containers that uses it, and users go in before what they use."""
    producers, containers = list(dict.fromkeys(ops_of(operands[0]))), ops_of(operands[1])
    require(containers or not producers, "the handle of the containing op is empty")
    interpreter.consume(op, producers)
    fused: set[Operation] = set()
    while producers:
        needed = {value for other in producers for value in free_values([other])}
        producer = next((x for x in producers if needed.isdisjoint(x.results)), producers[0])
        producers.remove(producer)
        following = [user for result in producer.results for user in users(result)]
        using = [container for container in containers if any(map(container.is_ancestor, following))]
        for container in using or containers[:1]:
            with blaming(op, producer):
                fused.update(fuse_into_containing_op(producer, container))
    return [[inner for container in containers for inner in container.walk() if inner in fused], containers]


@command("glow.fuse_consumer")
def _fuse_consumer(interpreter: Interpreter, op: Operation, operands: Handles) -> Handles:
    consumers, loops = map(ops_of, operands)
    require(len(consumers) == len(loops), "it needs as many loops as consumers")
    interpreter.consume(op, consumers)
    fused = []
    for consumer, loop in zip(consumers, loops):
        with blaming(op, consumer):
            fused.append(fuse_consumer(require_structured(consumer), loop))
    return [fused]


@command("apply_patterns")
def _apply_patterns(
    _: Interpreter,
    op: Operation,
    operands: Handles,
    apply_cse: bool = False,
    max_iterations: int = -1,
    max_num_rewrites: int = -1,
) -> Handles:
    """Glow has one set of patterns, which each of the names stands for. It runs until none applies."""
    for target in ops_of(operands[0]):
        if op.regions[0].block.first_op is not None:
            simplify(target)
        if apply_cse:
            eliminate_common_subexpressions(target)
    return []


@command("apply_dce")
def _apply_dce(_: Interpreter, op: Operation, operands: Handles) -> Handles:
    for target in ops_of(operands[0]):
        erase_dead_ops(target)
    return []


@command("apply_registered_pass")
def _apply_pass(
    interpreter: Interpreter, op: Operation, operands: Handles, pass_name: str, options: Mapping[str, Any] | None = None
) -> Handles:
    if interpreter.run_pass is None:
        raise Refused("a kernel's script cannot run passes")
    settings = " ".join(f"{name}={_option_text(value)}" for name, value in (options or {}).items())
    interpreter.consume(op, ops_of(operands[0]))
    for target in operands[0]:
        interpreter.run_pass(f"{pass_name}{{{settings}}}" if settings else pass_name, target)
    return operands


def _option_text(value: object) -> str:
    match value:
        case list():
            return ",".join(map(_option_text, value))
        case str():
            return f'"{value}"'
    return str(value).lower()


@command("annotate")
def _annotate(_: Interpreter, op: Operation, operands: Handles, name: str) -> Handles:
    for target in ops_of(operands[0]):
        target.attributes[name] = UnitAttr()
    return []


@command("debug.emit_remark_at")
def _remark(_: Interpreter, op: Operation, operands: Handles, message: str) -> Handles:
    for target in ops_of(operands[0]):
        remark(target, message)
    return []


@command("print")
def _print(_: Interpreter, op: Operation, operands: Handles, name: str = "") -> Handles:
    """To standard error, since standard output is for the IR."""
    sys.stderr.write(f"[[[ IR printer: {name} ]]]\n")
    for target in [target for payload in operands for target in ops_of(payload)]:
        sys.stderr.write(to_text(target))
    return []
