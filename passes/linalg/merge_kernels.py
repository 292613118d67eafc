from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, SymbolRefAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from glow.analysis.kernels import Calls
from glow.analysis.order import depth_first
from glow.dialects.attributes import get
from glow.dialects.emitter import Emitter
from glow.dialects.module import KERNEL_NAME_ATTRIBUTE, functions, is_kernel
from glow.dialects.rewriting import blocks_in, fingerprint, ops_in, replace, update_signature, users
from glow.dialects.structured import Structured
from glow.dialects.types import F32, I8, I32
from glow.transforms.editing import sort_ops

INDIFFERENT = {f"arith.{name}" for name in ("addf", "subf", "mulf", "addi", "subi", "cmpf", "select")} | {
    "tensor.yield"
}
"""These are as fast with a variable as with a constant."""


@dataclass(frozen=True)
class MergeKernels(ModulePass):
    """Keeps one of each set of identical kernels, so that every later pass sees it once.

    Kernels stay apart if they differ in a shape, a constant, a schedule or in which arguments are constants. The
    exception is those with an integer contraction, since each quantized layer has scales and zero points of its own:
    there these become arguments. A call remembers the name that its kernel had, so that a script can still use that.

        func.call @first(%x)
        func.call @second(%y)
    becomes
        func.call @first(%x)
        func.call @first(%y) {glow.kernel_name = "second"}
    """

    name = "merge-kernels"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        calls, groups = Calls(op), defaultdict[Hashable, list[FuncOp]](list)
        for kernel in _in_order_of_use(op):
            sort_ops(kernel)
            constants = tuple(bool(calls.constants_behind(argument)) for argument in kernel.args)
            groups[constants, fingerprint(kernel, "sym_name", set(_parameters(kernel)))].append(kernel)
        for kernels in groups.values():
            if len(kernels) > 1:
                _merge(kernels, list(map(calls.of, kernels)))


def _in_order_of_use(module: ModuleOp) -> list[FuncOp]:
    kernels = {function.sym_name.data: function for function in functions(module) if is_kernel(function)}
    blocks = [block for function in functions(module) if not is_kernel(function) for block in blocks_in(function)]
    names = (get(op, "callee") for block in blocks for op in depth_first(block) if op.name == "func.call")
    return [kernels[name] for name in dict.fromkeys((*names, *kernels)) if name in kernels]


def _parameters(kernel: FuncOp) -> list[Operation]:
    """The constants that may become arguments."""
    if not any(op is not None and op.integer_types for op in map(Structured.of, ops_in(kernel))):
        return []
    constants = (op for op in kernel.walk() if op.name == "arith.constant" and op.result_types[0] in (F32, I32, I8))
    return [op for op in constants if INDIFFERENT.issuperset(user.name for user in users(op.results[0]))]


def _merge(kernels: Sequence[FuncOp], calls: Sequence[Sequence[Operation]]) -> None:
    kept, *others = kernels
    for constants in zip(*map(_parameters, kernels)):
        if len({constant.properties["value"] for constant in constants}) > 1:
            for constant, own_calls in zip(constants, calls):
                for call in own_calls:
                    call.operands = [*call.operands, *Emitter.at(call).insert(constant.clone()).results]
            replace(constants[0], [kept.body.block.insert_arg(constants[0].result_types[0], len(kept.args))])
    update_signature(kept)
    for kernel, own_calls in zip(others, calls[1:]):
        for call in own_calls:
            call.attributes.setdefault(KERNEL_NAME_ATTRIBUTE, kernel.sym_name)
            call.properties["callee"] = SymbolRefAttr(kept.sym_name)
        replace(kernel)
