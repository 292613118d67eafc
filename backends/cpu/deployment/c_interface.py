"""What a bundle's object, header and example must agree on."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import islice

from glow.backends.cpu.deployment.stamp import Stamp
from glow.support.errors import PipelineError, UnsupportedError
from glow.support.interface import TensorInfo
from glow.targets.bundle import Bundle
from glow.targets.c_names import tensor_identifiers
from glow.targets.deployment import Deployment, Layout, layout_of
from glow.targets.machine import Machine

MAX_RANK = 16
"""How many sizes a GlowTensor has room for."""


class Status(IntEnum):
    """What an entry point returns."""

    SUCCESS = 0
    FAILURE = 1
    UNSUPPORTED_CPU = 2


@dataclass(frozen=True)
class CTensor:
    """An input or an output. A sequence or an optional is several."""

    info: TensorInfo
    identifier: str
    position: int
    """Among the inputs, or among the outputs."""
    aliases: tuple[str, ...]


@dataclass(frozen=True)
class CInterface:
    bundle: Bundle
    machine: Machine
    deployment: Deployment
    allocates: bool
    """Whether the model's own code needs a heap."""
    stamp: Stamp | None
    """A model without weights has none."""

    def __post_init__(self) -> None:
        if self.deployment.threads > 1 and not self.machine.has_threads:
            raise PipelineError(f"{self.machine.triple} has no operating system, so it cannot have threads")
        for tensor in self.tensors if self.layout is None else ():
            if (rank := len(tensor.info.shape)) > MAX_RANK:
                raise UnsupportedError(f"'{tensor.info.name}' has rank {rank}; a GlowTensor holds {MAX_RANK} sizes")

    @property
    def name(self) -> str:
        return self.deployment.name

    def macro(self, name: str) -> str:
        return f"{self.name.upper()}_{name}"

    @cached_property
    def layout(self) -> Layout | None:
        """With one, the entry point is pytorch/glow's. Without, it is NAME_run."""
        return layout_of(self.bundle.interface)

    @cached_property
    def tensors(self) -> list[CTensor]:
        flat = self.bundle.interface.flattened
        numbered = [*enumerate(flat.inputs), *enumerate(flat.outputs)]
        names = [*(info.name for _, info in numbered), *(alias for _, info in numbered for alias in info.aliases)]
        identifiers = tensor_identifiers(self.name, names)
        aliases = iter(identifiers[len(numbered) :])
        return [
            CTensor(info, identifier, position, tuple(islice(aliases, len(info.aliases))))
            for (position, info), identifier in zip(numbered, identifiers)
        ]

    @property
    def inputs(self) -> list[CTensor]:
        return self.tensors[: len(self.bundle.interface.flattened.inputs)]

    @property
    def outputs(self) -> list[CTensor]:
        return self.tensors[len(self.inputs) :]

    @property
    def has_config(self) -> bool:
        return self.deployment.api == "dynamic"
