"""Compiles IR of any stage with the sanitizer's checks, through the plain lowering. A kernel is compiled only once."""

from collections.abc import Hashable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, StringAttr, SymbolRefAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Region
from xdsl.passes import ModulePass

from glow.analysis.kernels import Calls
from glow.backends.cpu.backend import emit_bundle
from glow.backends.cpu.pipelines import PLAIN
from glow.backends.llvm.codegen import ask_worker, request_for
from glow.backends.llvm.modules import to_llvm_ir
from glow.dialects.model_info import DEPLOYMENT_ATTRIBUTE
from glow.dialects.module import TARGET_ATTRIBUTE, entry_function, functions, is_kernel, machine_of, read_interface
from glow.dialects.remarks import listening
from glow.dialects.rewriting import fingerprint, ops_in
from glow.passes.manager.registry import PASSES
from glow.passes.manager.runner import PassManager
from glow.passes.sanitizer.hooks import record_sites
from glow.targets.abi import GeneratorField
from glow.targets.bundle import Bundle
from glow.targets.machine import usable_cores

TO_MEMREFS = (*PLAIN["onnx"], *PLAIN["linalg"], *PLAIN["memref"])
# Without plan-memory, each buffer has addresses of its own.
TO_LLVM = (
    "instrument-races",
    "instrument-lifetimes",
    "convert-linalg-to-loops",
    "instrument-bounds",
    "lower-vector-tiles",
    "instrument-reads",
    "parallelize-loops",
    "convert-to-llvm",
    "instrument-accesses",
)
LOWERINGS = (*PLAIN["memref"], *(name for name in TO_LLVM if not name.startswith("instrument-")))


def is_lowering(step: ModulePass) -> bool:
    """Whether compiling a module runs this very pass on it."""
    return step.name in LOWERINGS and step == PASSES[step.name]()()


@dataclass(frozen=True)
class _Kernel:
    name: str
    code: Future[bytes]


class InstrumentedCompiler:
    def __init__(self, context: Context, is_exact: bool = False) -> None:
        """Exact code checks each load by itself. It is slower, and names the very op that is at fault."""
        self._to_llvm = [name for name in TO_LLVM if not (is_exact and name == "instrument-reads")]
        self._manager = PassManager(context, verify_each=False)
        self._kernels: dict[Hashable, _Kernel] = {}
        self._by_function: dict[str, _Kernel] = {}
        """Those of the last module."""
        self._last: tuple[Hashable, Bundle] | None = None

    def compile(self, module: ModuleOp) -> Bundle:
        """Gives the last bundle again if the code is the same."""
        module = module.clone()
        module.attributes.pop(DEPLOYMENT_ATTRIBUTE, None)
        if read_interface(module) is None:
            entry_function(module)
        record_sites(module)
        drop_schedules(module)
        with listening(lambda _: None), ThreadPoolExecutor(usable_cores()) as generating:
            self._run(TO_MEMREFS, module)
            kernels = self._take_kernels(module, generating)
            key = fingerprint(module)
            if self._last is None or self._last[0] != key:
                self._run(self._to_llvm, module)
                callers = with_fixed_seed(emit_bundle(module))
                objects = (*callers.objects, *(kernel.code.result() for kernel in kernels))
                self._last = key, replace(callers, objects=objects)
        return self._last[1]

    def follow(self, module: ModuleOp) -> None:
        """After a pass that `is_lowering`, the code of each kernel stands for what the pass made of it."""
        for function in functions(module):
            if (kernel := self._by_function.get(function.sym_name.data)) is not None:
                self._kernels[_key(function)] = kernel

    def _run(self, names: Sequence[str], module: ModuleOp) -> None:
        self._manager.run([PASSES[name]()() for name in names], module)

    def _take_kernels(self, module: ModuleOp, generating: ThreadPoolExecutor) -> list[_Kernel]:
        """Leaves a declaration in place of each kernel that can be compiled by itself."""
        calls, self._by_function = Calls(module), {}
        for function in functions(module):
            if not is_kernel(function) or not calls.of(function) or _names_symbols(function):
                continue
            key, own_name = _key(function), function.sym_name.data
            known = self._kernels.get(key)
            name = known.name if known else f"checked.{len(self._kernels)}"
            for call in calls.of(function):
                call.properties["callee"] = SymbolRefAttr(name)
            function.detach()
            if known not in self._by_function.values():
                declaration = FuncOp(name, function.function_type, Region(), "private")
                declaration.attributes.update(function.attributes)
                module.body.block.add_op(declaration)
            if known is None:
                function.sym_name, function.sym_visibility = StringAttr(name), StringAttr("private")
                alone = ModuleOp([function], {TARGET_ATTRIBUTE: module.attributes[TARGET_ATTRIBUTE]})
                self._run(self._to_llvm, alone)
                request = request_for([to_llvm_ir(alone)], machine_of(alone), None)
                self._kernels[key] = _Kernel(name, generating.submit(ask_worker, request))
            self._by_function[own_name] = self._kernels[key]
        return list(dict.fromkeys(self._by_function.values()))


def drop_schedules(module: ModuleOp) -> None:
    """They and their labels do not change what an op computes, so they must not make it seem new."""
    for op in ops_in(module):
        if op.name.startswith("linalg."):
            op.attributes = {key: value for key, value in op.attributes.items() if not key.startswith("glow.")}


def _key(kernel: FuncOp) -> Hashable:
    return fingerprint(kernel, ignored="sym_name")


def _names_symbols(function: FuncOp) -> bool:
    return any(type(value) is SymbolRefAttr for op in function.walk() for value in op.properties.values())


def with_fixed_seed(bundle: Bundle) -> Bundle:
    """Random operators without a seed must draw the same numbers after every pass."""
    if bundle.generator_offset is not None:
        state = bundle.weights[bundle.weights.size - bundle.state_bytes :]
        state[bundle.generator_offset :][: 8 * len(GeneratorField)].view(np.int64)[GeneratorField.HAS_SEED] = 1
    return replace(bundle, pieces=tuple(map(with_fixed_seed, bundle.pieces)))
