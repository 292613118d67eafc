from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from glow.analysis.symbols import is_public, modules_in, references
from glow.dialects.affine_values import MAP_OPERANDS
from glow.dialects.attributes import get
from glow.dialects.branches import Edge, jump, splice
from glow.dialects.emitter import Emitter
from glow.dialects.module import functions, is_kernel
from glow.dialects.remarks import remark
from glow.dialects.rewriting import replace
from glow.passes.common.canonicalize import Canonicalize

_NEEDING_SYMBOLS = {
    "affine.for",
    "affine.if",
    "affine.parallel",
    *(name for name, first in MAP_OPERANDS.items() if first),
}


@dataclass(frozen=True)
class Inline(ModulePass):
    """Replaces each call by the body of its function, erases the private functions that lose their last caller, and
    canonicalizes unless `default-pipeline` is empty.

    A function that is recursive, is a kernel or has `no_inline` stays. One with several blocks, or with affine loops or
    accesses, is inlined only directly into another function, and not into a loop or a branch.

        func.func private @twice(%x: f32) -> f32 { %0 = arith.addf %x, %x; return %0 }
        %1 = func.call @twice(%y)
    becomes
        %1 = arith.addf %y, %y
    """

    name = "inline"

    default_pipeline: Literal["canonicalize", ""] = "canonicalize"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for module in modules_in(op):
            _inline_calls(module)
        if self.default_pipeline:
            Canonicalize().run(op)


def _inline_calls(module: ModuleOp) -> None:
    named = {function.sym_name.data: function for function in functions(module)}
    callees = {function: {callee for _, callee in _calls_in(function, named)} for function in named.values()}
    reached = {function: _reachable(function, callees) for function in callees}
    inlined = set()
    # A function reaches more than any function that it calls, so those are finished before it.
    for function in sorted(reached, key=lambda function: len(reached[function] | {function})):
        for call, callee in list(_calls_in(function, named)):
            if obstacle := "its function is recursive" if callee in reached[callee] else _obstacle(call, callee):
                remark(call, f"is not inlined: {obstacle}")
            else:
                _inline(call, callee)
                inlined.add(callee)
    for function in sorted(inlined, key=lambda function: -len(reached[function])):
        if not is_public(function) and not any(function.sym_name.data in references(op) for op in module.walk()):
            replace(function)


def _calls_in(function: FuncOp, named: Mapping[str, FuncOp]) -> Iterator[tuple[Operation, FuncOp]]:
    for op in function.walk():
        if op.name == "func.call" and get(op, "callee") in named:
            yield op, named[get(op, "callee")]


def _reachable(function: FuncOp, callees: Mapping[FuncOp, set[FuncOp]]) -> set[FuncOp]:
    found, waiting = set(), list(callees[function])
    while waiting:
        if (callee := waiting.pop()) not in found:
            found.add(callee)
            waiting += callees[callee]
    return found


def _obstacle(call: Operation, callee: FuncOp) -> str | None:
    if any(op.get_attr_or_prop("no_inline") is not None for op in (call, callee)):
        return "it or its function has no_inline"
    if is_kernel(callee):
        return "its function is a kernel, which is scheduled as a whole"
    if isinstance(call.parent_op(), FuncOp):
        return None
    if not _is_straight(callee):
        return "its function has several blocks, and the region around it can have only one"
    if any(op.name in _NEEDING_SYMBOLS for op in callee.walk()):
        return "the symbols of its function's affine ops would no longer be valid"
    return None


def _is_straight(function: FuncOp) -> bool:
    last = function.body.blocks[0].last_op
    return len(function.body.blocks) == 1 and last is not None and last.name == "func.return"


def _inline(call: Operation, callee: FuncOp) -> None:
    body = callee.body.clone()
    if _is_straight(callee):
        results = splice(body.block, call.operands, call)
        body.drop_all_references()
        return replace(call, results)
    before = call.parent
    assert before is not None and before.parent is not None
    after = before.split_before(call, arg_types=call.result_types)
    jump(Emitter(before, call.location), Edge(body.blocks[0], call.operands))
    for block in body.blocks:
        if (last := block.last_op) is not None and last.name == "func.return":
            jump(Emitter.at(last), Edge(after, last.operands))
            replace(last)
    body.move_blocks_before(after)
    return replace(call, after.args)
