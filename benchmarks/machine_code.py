"""Reads what the code generator makes of a model: the innermost loops of its assembly, and the size of its code."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import llvmlite.binding as llvm
from xdsl.dialects.builtin import ModuleOp

from glow.backends.llvm import worker
from glow.backends.llvm.modules import to_llvm_ir
from glow.backends.registry import all_passes
from glow.dialects.module import machine_of
from glow.passes.manager.pipeline_parser import parse_pipeline
from glow.passes.manager.plugins import load_plugins
from glow.passes.manager.runner import PassManager
from glow.sources import read_source
from glow.support.garbage import collection_paused
from glow.targets.machine import Machine, relocation_model_for

Shapes = Mapping[str, Sequence[int]] | None

MULTIPLY_ADDS = {
    "x86_64": r"vfn?m(add|sub)\d+ps|vpdp\w+|v?pmadd\w+",
    "aarch64": r"(fml[as]|[su]dot|[su]mlal2?|mla)\s+v\d+\.\d",
    "riscv64": r"v(fn?m(acc|add|sac|sub)|w?macc\w*|madd)\.v[vfx]",
    "arm": r"v(fm|ml)[as]\.f32|sml[as]\w+|mla",
    "wasm32": r"f32x4\.(mul|relaxed_madd)|i32x4\.(dot|mul|extmul|relaxed_dot)\w*",
}
"""By architecture, the widest that it has. Plain WebAssembly multiplies and adds in two instructions."""
SCALAR_MULTIPLY_ADDS = {"aarch64": r"fmadd\s+s", "riscv64": r"fmadd\.s", "wasm32": r"f32\.mul"}


@dataclass(frozen=True)
class Loop:
    function: str
    text: str
    machine: Machine

    def count(self, pattern: str) -> int:
        return len(re.findall(rf"^\s+(?:{pattern})", self.text, re.MULTILINE))

    @property
    def multiply_adds(self) -> int:
        return self.count(MULTIPLY_ADDS[str(self.machine.architecture)])

    @property
    def is_scalar(self) -> bool:
        """It multiplies and adds floats one at a time, although the machine has vectors."""
        pattern = SCALAR_MULTIPLY_ADDS.get(str(self.machine.architecture))
        return pattern is not None and self.count(pattern) > self.multiply_adds

    @property
    def spills(self) -> int:
        """LLVM notes each store and load of a register that did not fit. WebAssembly leaves that to the engine."""
        return len(re.findall(r"-byte (?:Folded )?(?:Spill|Reload)", self.text))


SYMBOL = r'"?\w[\w./-]*"?'


def lowered(source: Any, shapes: Shapes, cpu: str, pipeline: str = "glow-to-llvm") -> ModuleOp:
    context = load_plugins().new_context()
    with collection_paused():
        module = read_source(context, source, shapes)
        machine_of(module, cpu)
        PassManager(context, verify_each=False).run(parse_pipeline(pipeline, all_passes()), module)
    return module


def assembly_of(module: ModuleOp) -> str:
    """As the worker compiles it, but with LLVM's comments."""
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = machine_of(module)
    generator = worker.target_machine(machine.triple, machine.features, relocation_model_for(machine))
    generator.set_asm_verbosity(True)
    with (
        llvm.create_context() as context,
        worker.prepare(context, generator, [to_llvm_ir(module)], None) as parsed,
        worker.scheduled_for(machine.triple),
    ):
        return str(generator.emit_assembly(parsed))


def inner_loops(module: ModuleOp) -> list[Loop]:
    """Those that multiply and add."""
    function, blocks, innermost = "", defaultdict[str, str](str), {}
    for block in re.split(rf"\n(?=\.LBB\w+:|\S+ %bb\.\d+:|{SYMBOL}:)", assembly_of(module)):
        if start := re.match(rf"({SYMBOL}):", block):
            function = start[1]
        if "Inner Loop Header" in block and (label := re.match(r"\.L(\w+)", block)):
            innermost[label[1]] = function
            blocks[label[1]] += block + "\n"
        elif header := re.search(r"in Loop: Header=(\w+)", block):
            blocks[header[1]] += block + "\n"
    loops = (Loop(name, blocks[label], machine_of(module)) for label, name in innermost.items())
    return [loop for loop in loops if loop.multiply_adds or loop.is_scalar]
