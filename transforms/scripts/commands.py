"""The ops of a script that find ops, rearrange handles and run other parts of the script."""

import sys
from collections.abc import Sequence
from contextlib import suppress

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Operation
from xdsl.traits import IsolatedFromAbove, SymbolTable

from glow.dialects.attributes import get
from glow.dialects.remarks import remark
from glow.dialects.rewriting import erase_dead_ops, free_values, users
from glow.dialects.structured import Structured
from glow.dialects.text.printer import to_text
from glow.dialects.transform.syntax import FAILURE_MODES, INTERFACES
from glow.transforms.base import require
from glow.transforms.fusion import fuse_consumer, fuse_into_containing_op
from glow.transforms.scripts.interpreter import Interpreter, Payload, ScriptError, blaming, command
from glow.transforms.sharing import eliminate_common_subexpressions
from glow.transforms.simplification import simplify

Handles = list[Payload]

_LOOPS = ("scf.for", "scf.forall", "scf.parallel", "scf.while", "affine.for")


def _ops(payload: Payload) -> list[Operation]:
    require(all(isinstance(item, Operation) for item in payload), "its operand is a parameter, not a handle")
    return payload


@command("structured.match")
def _match(_: Interpreter, op: Operation, operands: Handles) -> Handles:
    """As upstream does, it lists the ops inside another before that one."""
    return [[found for root in _ops(operands[0]) for found in root.walk(region_first=True) if _matches(op, found)]]


def _matches(query: Operation, op: Operation) -> bool:
    given = query.properties
    if "ops" in given and op.name not in get(query, "ops"):
        return False
    attributes = getattr(given.get("op_attrs"), "data", {})
    if any(op.get_attr_or_prop(name) != value for name, value in attributes.items()):
        return False
    if "filter_result_type" in given and op.result_types != (given["filter_result_type"],):
        return False
    types = get(query, "filter_operand_types") or []
    if types and list(op.operand_types) != (types * len(op.operands) if len(types) == 1 else types):
        return False
    return "interface" not in given or _implements(op, INTERFACES[get(query, "interface")])


def _implements(op: Operation, interface: str) -> bool:
    if interface == "LoopLikeInterface":
        return op.name in _LOOPS
    is_linalg = op.name != "memref.copy" and Structured.of(op) is not None
    return is_linalg or (interface == "TilingInterface" and op.name in ("tensor.pad", "linalg.pack", "linalg.unpack"))


@command("split_handle")
def _split(_: Interpreter, op: Operation, operands: Handles) -> Handles:
    (payload,), count, overflow = operands, len(op.results), get(op, "overflow_result")
    if not payload and get(op, "pass_through_empty_handle") is not False:
        return [[] for _ in op.results]
    reason = f"its handle holds {len(payload)} ops, and it has {count} results"
    require(len(payload) <= count or overflow in range(count), reason)
    require(len(payload) >= count or get(op, "fail_on_payload_too_small") is False, reason)
    results = [payload[position : position + 1] for position in range(count)]
    if len(payload) > count:
        results[overflow] += payload[count:]
    return results


@command("merge_handles")
def _merge(_: Interpreter, op: Operation, operands: Handles) -> Handles:
    merged = [item for payload in operands for item in payload]
    return [list(dict.fromkeys(merged)) if "deduplicate" in op.properties else merged]


@command("cast")
def _cast(_: Interpreter, op: Operation, operands: Handles) -> Handles:
    return operands


@command("param.constant")
def _constant(_: Interpreter, op: Operation, operands: Handles) -> Handles:
    return [[op.properties["value"]]]


@command("get_parent_op")
def _parent(_: Interpreter, op: Operation, operands: Handles) -> Handles:
    found = []
    for child in _ops(operands[0]):
        ancestors: list[Operation] = []
        while (parent := (ancestors or [child])[-1].parent_op()) is not None:
            ancestors.append(parent)
        if "op_name" in op.properties:
            ancestors = [parent for parent in ancestors if parent.name == get(op, "op_name")]
        if "isolated_from_above" in op.properties:
            ancestors = [parent for parent in ancestors if parent.has_trait(IsolatedFromAbove)]
        number = get(op, "nth_parent") or 1
        require(
            len(ancestors) >= number or "allow_empty_results" in op.properties, f"'{child.name}' has no such parent"
        )
        found += ancestors[number - 1 : number]
    return [list(dict.fromkeys(found)) if "deduplicate" in op.properties else found]


@command("get_producer_of_operand")
def _producer(_: Interpreter, op: Operation, operands: Handles) -> Handles:
    found = []
    for user in _ops(operands[0]):
        makers = [value.owner for value in user.operands[get(op, "operand_number") :][:1]]
        require(makers and isinstance(makers[0], Operation), f"no op makes that operand of '{user.name}'")
        found += makers
    return [found]


@command("get_consumers_of_result")
def _consumers(_: Interpreter, op: Operation, operands: Handles) -> Handles:
    results = [maker.results[get(op, "result_number") :][:1] for maker in _ops(operands[0])]
    require(all(results), "the op has no such result")
    return [[user for (result,) in results for user in users(result)]]


@command("foreach")
def _foreach(interpreter: Interpreter, op: Operation, operands: Handles) -> Handles:
    is_even = len(set(map(len, operands))) <= 1 or "with_zip_shortest" in op.properties
    require(is_even, "its handles hold different numbers of ops")
    results: Handles = [[] for _ in op.results]
    for items in zip(*operands):
        for result, payload in zip(results, interpreter.run(op.regions[0].block, [[item] for item in items])):
            result += payload
    return results


@command("include", "sequence")
def _include(interpreter: Interpreter, op: Operation, operands: Handles) -> Sequence[Payload]:
    callee = op if op.regions else SymbolTable.lookup_symbol(op, get(op, "target"))
    require(callee is not None and callee.name.startswith("transform."), f"there is no sequence @{get(op, 'target')}")
    assert callee is not None
    suppresses = FAILURE_MODES[get(op, "failure_propagation_mode")] == "suppress"
    with suppress(*([ScriptError] if suppresses else [])):
        return interpreter.run(callee.regions[0].block, operands)
    return [[] for _ in op.results]


@command("structured.fuse_into_containing_op")
def _fuse_producers(interpreter: Interpreter, op: Operation, operands: Handles) -> Handles:
    """A producer goes into each of the containers that uses it, and users go in before what they use."""
    producers, containers = list(dict.fromkeys(_ops(operands[0]))), _ops(operands[1])
    require(containers or not producers, "the handle of the containing op is empty")
    interpreter.consume(op, producers)
    fused: set[Operation] = set()
    while producers:
        needed = {value for other in producers for value in free_values([other])}
        producer = next((x for x in producers if needed.isdisjoint(x.results)), producers[0])
        producers.remove(producer)
        used = [user for result in producer.results for user in users(result)]
        for container in [x for x in containers if any(map(x.is_ancestor, used))] or containers[:1]:
            with blaming(op, producer):
                fused.update(fuse_into_containing_op(producer, container))
    return [[inner for container in containers for inner in container.walk() if inner in fused], containers]


@command("glow.fuse_consumer")
def _fuse_consumer(interpreter: Interpreter, op: Operation, operands: Handles) -> Handles:
    consumers, loops = map(_ops, operands)
    require(len(consumers) == len(loops), "it needs as many loops as consumers")
    interpreter.consume(op, consumers)
    fused = []
    for consumer, loop in zip(consumers, loops):
        with blaming(op, consumer):
            structured = Structured.of(consumer)
            require(structured is not None, "it is not a structured op")
            assert structured is not None
            fused.append(fuse_consumer(structured, loop))
    return [fused]


@command("apply_patterns")
def _apply_patterns(_: Interpreter, op: Operation, operands: Handles) -> Handles:
    """Glow has one set of patterns, which each of the names stands for."""
    for target in _ops(operands[0]):
        if op.regions[0].block.first_op is not None:
            simplify(target)
        if "apply_cse" in op.properties:
            eliminate_common_subexpressions(target)
    return []


@command("apply_dce")
def _apply_dce(_: Interpreter, op: Operation, operands: Handles) -> Handles:
    for target in _ops(operands[0]):
        erase_dead_ops(target)
    return []


@command("apply_registered_pass")
def _apply_pass(interpreter: Interpreter, op: Operation, operands: Handles) -> Handles:
    require(interpreter.run_pass is not None, "a kernel's script cannot run passes")
    assert interpreter.run_pass is not None
    options = " ".join(f"{name}={_option_text(value)}" for name, value in (get(op, "options") or {}).items())
    interpreter.consume(op, _ops(operands[0]))
    for target in operands[0]:
        interpreter.run_pass(f"{get(op, 'pass_name')}{{{options}}}" if options else get(op, "pass_name"), target)
    return operands


def _option_text(value: object) -> str:
    if isinstance(value, list):
        return ",".join(map(_option_text, value))
    return str(value).lower() if isinstance(value, bool) else f'"{value}"' if isinstance(value, str) else str(value)


@command("annotate")
def _annotate(_: Interpreter, op: Operation, operands: Handles) -> Handles:
    for target in _ops(operands[0]):
        target.attributes[get(op, "name")] = UnitAttr()
    return []


@command("debug.emit_remark_at")
def _remark(_: Interpreter, op: Operation, operands: Handles) -> Handles:
    for target in _ops(operands[0]):
        remark(target, get(op, "message"))
    return []


@command("print")
def _print(_: Interpreter, op: Operation, operands: Handles) -> Handles:
    """To standard error, since standard output is for the IR."""
    sys.stderr.write(f"[[[ IR printer: {get(op, 'name') or ''} ]]]\n")
    for target in [target for payload in operands for target in _ops(payload)]:
        sys.stderr.write(to_text(target))
    return []
