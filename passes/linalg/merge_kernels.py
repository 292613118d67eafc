from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, SymbolRefAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from glow.dialects.attributes import get
from glow.dialects.emitter import Emitter
from glow.dialects.module import functions, is_kernel
from glow.dialects.rewriting import fingerprint, ops_in, replace, update_signature, users
from glow.dialects.structured import Structured
from glow.dialects.types import F32, I8, I32

INDIFFERENT = {f"arith.{name}" for name in ("addf", "subf", "mulf", "addi", "subi", "cmpf", "select")} | {
    "tensor.yield"
}
"""These are as fast with a variable as with a constant."""


@dataclass(frozen=True)
class MergeKernels(ModulePass):
    """Keeps one of each set of identical kernels, so that it is lowered and compiled once.

    Kernels that differ in a shape, a constant or a schedule stay apart. The exception is those with an integer
    contraction, since each quantized layer has scales and zero points of its own: there these become arguments.

        func.call @elementwise(%x)
        func.call @elementwise_1(%y)
    becomes
        func.call @elementwise(%x)
        func.call @elementwise(%y)
    """

    name = "merge-kernels"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        calls: dict[str, list[Operation]] = defaultdict(list)
        for call in (call for call in ops_in(op) if call.name == "func.call"):
            calls[get(call, "callee")].append(call)
        groups: dict[Hashable, list[FuncOp]] = defaultdict(list)
        for kernel in filter(is_kernel, functions(op)):
            groups[fingerprint(kernel, "sym_name", set(_parameters(kernel)))].append(kernel)
        for kernels in groups.values():
            if len(kernels) > 1:
                _merge(kernels, [calls[kernel.sym_name.data] for kernel in kernels])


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
            call.properties["callee"] = SymbolRefAttr(kept.sym_name)
        replace(kernel)
