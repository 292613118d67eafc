from collections.abc import Hashable
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, SymbolRefAttr
from xdsl.passes import ModulePass

from glow.dialects.attributes import get
from glow.dialects.module import functions, is_kernel
from glow.dialects.rewriting import fingerprint, ops_in, replace


@dataclass(frozen=True)
class MergeKernels(ModulePass):
    """Keeps one of each set of identical kernels, so that it is lowered and compiled once.

    Kernels that differ in a shape, a constant or a schedule stay apart.

        func.call @elementwise(%x)
        func.call @elementwise_1(%y)
    becomes
        func.call @elementwise(%x)
        func.call @elementwise(%y)
    """

    name = "merge-kernels"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        first: dict[Hashable, str] = {}
        merged: dict[str, str] = {}
        for kernel in filter(is_kernel, functions(op)):
            name = kernel.sym_name.data
            if (kept := first.setdefault(fingerprint(kernel, ignored="sym_name"), name)) != name:
                merged[name] = kept
                replace(kernel)
        for call in ops_in(op):
            if call.name == "func.call" and get(call, "callee") in merged:
                call.properties["callee"] = SymbolRefAttr(merged[get(call, "callee")])
