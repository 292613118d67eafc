"""The contract between the compiler's driver and a backend."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from glow.support.arrays import Array
from glow.support.errors import BundleError
from glow.support.interface import Interface
from glow.targets.abi import ENTRY_SYMBOL
from glow.targets.deployment import Deployment
from glow.targets.machine import Machine, host, host_features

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
    deployment: Deployment | None = None

    @property
    def entry_symbol(self) -> str:
        """A deployed bundle's symbols start with its name, so that several link into one program."""
        return f"{self.deployment.name}_run" if self.deployment else ENTRY_SYMBOL


def require_runnable(bundle: Bundle) -> None:
    machine = bundle.machine
    if bundle.backend != "cpu" or machine.triple != host().triple:
        raise BundleError(f"the model was compiled for {bundle.backend} on {machine.triple}, not for this machine")
    if missing := [feature for feature in machine.features if feature not in host_features()]:
        raise BundleError(f"the model was compiled for {machine.cpu}, and this CPU lacks {', '.join(missing)}")


class Backend(Protocol):
    def pipeline(self, cpu: str | None, opt_level: int) -> str:
        """The passes that take IR of any stage to what `emit` accepts."""

    def emit(self, module: ModuleOp) -> Bundle:
        """Generates code for a module that has been through the pipeline."""
