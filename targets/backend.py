"""The contract between the compiler's driver and a backend."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from glow.support.arrays import Array
from glow.support.interface import Interface
from glow.targets.machine import Machine

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp


@dataclass(frozen=True)
class Bundle:
    """A compiled model: what a backend emits, and what the runtime saves, loads and calls."""

    backend: str
    machine: Machine
    interface: Interface
    objects: tuple[bytes, ...]
    weights: Array
    """Bytes: the constants, then the first contents of the state."""
    state_bytes: int
    scratch_bytes: int


class Backend(Protocol):
    def pipeline(self, cpu: str | None, opt_level: int) -> str:
        """The passes that take IR of any stage to what `emit` accepts."""

    def emit(self, module: ModuleOp) -> Bundle:
        """Generates code for a module that has been through the pipeline."""
