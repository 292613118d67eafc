"""The CPU as a backend."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from glow.runtime.cpu_program import CpuProgram
from glow.targets.backend import CPU, Backend, Bundle, Program
from glow.targets.machine import machine_named

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp


@dataclass(frozen=True)
class CpuBackend(Backend):
    name = CPU
    dynamic_shapes = is_complete = True

    cpu: str = ""
    """Such as "haswell". By default, this machine's."""
    triple: str = ""

    def pipeline(self, opt_level: int) -> str:
        return f"glow-to-llvm{{opt-level={opt_level}{self._machine_options}}}"

    @property
    def _machine_options(self) -> str:
        """Only what the user gave, since IR may say what it is compiled for."""
        if not self.cpu and not self.triple:
            return ""
        machine = machine_named(self.cpu, self.triple)
        given = {"cpu": self.cpu, "triple": self.triple and machine.triple}
        return "".join(f' {option}="{value}"' for option, value in given.items() if value)

    def emit(self, module: ModuleOp) -> Bundle:
        from glow.backends.cpu.backend import emit_bundle

        return emit_bundle(module)

    def load(self, bundle: Bundle, threads: int) -> Program:
        return CpuProgram(bundle, threads)
