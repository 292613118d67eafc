"""The code generation worker. For each line of JSON on standard input, it prints an object file as a line of hex."""

import gc
import json
import runpy
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import llvmlite.binding as llvm

PRIVATE_PREFIX = "glow."
"""No C identifier has a dot, so no exported name can clash with a kernel's."""


def target_machine(triple: str, features: Sequence[str], relocation_model: str) -> llvm.TargetMachine:
    is_wasm = triple.startswith("wasm")
    code_model = "default" if is_wasm else "small"
    if "windows" in triple:
        # LLVM's JIT may put code and constants any distance apart there. Windows relocates absolute addresses itself.
        code_model, relocation_model = "large", "static"
    return llvm.Target.from_triple(triple).create_target_machine(
        # A named CPU would bring in extensions beyond those listed, as WebAssembly's default one does too. Each
        # function names the CPU to tune for instead.
        cpu="mvp" if is_wasm else "",
        features=",".join(f"+{feature}" for feature in features),
        opt=2,
        reloc=relocation_model,
        codemodel=code_model,
        abiname="lp64d" if triple.startswith("riscv") else "",
    )


def prepare(
    context: llvm.ContextRef, machine: llvm.TargetMachine, modules: Sequence[str], exports: Mapping[str, str] | None
) -> llvm.ModuleRef:
    """Links the modules into one that is ready for code generation."""
    linked, *others = parsed = [llvm.parse_assembly(module, context) for module in modules]
    for module in parsed:
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
    for module in others:
        linked.link_in(module)
    linked.verify()
    # The IR is already tiled and vectorised. LLVM's own pipeline would take as long again and gain nothing.
    passes = llvm.create_new_module_pass_manager()
    if exports is not None:
        _export_only(linked, exports)
        passes.add_global_dead_code_eliminate_pass()
    passes.add_simplify_cfg_pass()
    passes.run(linked, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=2)))
    return linked


def _export_only(module: llvm.ModuleRef, exports: Mapping[str, str]) -> None:
    defined = [(x, x.name) for x in (*module.functions, *module.global_variables) if not x.is_declaration]
    for value, name in defined:
        value.name = PRIVATE_PREFIX + name
        if name not in exports and value.linkage.name == "external":
            value.linkage = "internal"
    for value, name in defined:
        if name in exports:
            value.name = exports[name]


@contextmanager
def scheduled_for(triple: str) -> Iterator[None]:
    """On Cortex-M, LLVM would move a tile's loads ahead of its arithmetic until they spill. The option is global."""
    llvm.set_option("glow", f"-pre-RA-sched={'source' if triple.startswith('thumb') else 'default'}")
    try:
        yield
    finally:
        llvm.set_option("glow", "-pre-RA-sched=default")


def compile_object(
    modules: list[str],
    exports: dict[str, str] | None,
    triple: str,
    features: list[str],
    relocation_model: str,
    late_functions: dict[str, str],
) -> bytes:
    machine = target_machine(triple, features, relocation_model)
    with llvm.create_context() as context, prepare(context, machine, modules, exports) as module, scheduled_for(triple):
        # Nothing calls them yet, so `prepare` would have dropped them.
        for name, text in late_functions.items():
            module.link_in(llvm.parse_assembly(text, context))
            module.get_function(name).linkage = "internal"
        return bytes(machine.emit_object(module))


def _function_for(request: dict[str, Any]) -> Any:
    """A request may name a script, which loads quickly, or a function in a module of Glow."""
    if "script" in request:
        return runpy.run_path(request.pop("script"))["compile_object"]
    if "module" in request:
        sys.path[:] = request.pop("path")
        return getattr(import_module(request.pop("module")), request.pop("function"))
    return compile_object


def main() -> None:
    # Only a request leaves cycles behind, and they are freed once it has its answer.
    gc.disable()
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    for line in sys.stdin:
        try:
            request = json.loads(line)
            print(_function_for(request)(**request).hex(), flush=True)
        except RuntimeError as error:
            sys.exit(str(error))
        gc.collect(0)


if __name__ == "__main__":
    main()
