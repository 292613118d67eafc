"""The code generation worker. For each line of JSON on standard input, it prints an object file as a line of hex."""

import json
import sys

import llvmlite.binding as llvm


def compile_module(module: str, triple: str, features: list[str], relocation_model: str) -> bytes:
    # A named CPU would bring in extensions beyond those listed. Each function names the CPU to tune for instead.
    enabled = ",".join(f"+{feature}" for feature in features)
    machine = llvm.Target.from_triple(triple).create_target_machine(
        # WebAssembly's "generic" has extensions of its own, which older linkers and engines refuse.
        cpu="mvp" if triple.startswith("wasm") else "",
        features=enabled,
        opt=2,
        reloc=relocation_model,
        codemodel="default" if triple.startswith("wasm") else "small",
        abiname="lp64d" if triple.startswith("riscv") else "",
    )
    with llvm.create_context() as context, llvm.parse_assembly(module, context) as parsed:
        parsed.triple, parsed.data_layout = triple, str(machine.target_data)
        parsed.verify()
        # The IR is already tiled and vectorised. LLVM's own pipeline would take as long again and gain nothing.
        passes = llvm.create_new_module_pass_manager()
        passes.add_simplify_cfg_pass()
        passes.run(parsed, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=2)))
        return bytes(machine.emit_object(parsed))


def main() -> None:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    for line in sys.stdin:
        try:
            print(compile_module(**json.loads(line)).hex(), flush=True)
        except RuntimeError as error:
            sys.exit(str(error))


if __name__ == "__main__":
    main()
