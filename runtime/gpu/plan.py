"""The launch plan: what the host does in a run, whichever API it uses. It is the first object of a bundle, as JSON."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from glow.support.errors import BundleError, RunError
from glow.support.interface import Interface

PLAN_VERSION = 2
WEIGHTS, ARENA = "weights", "arena"


@dataclass(frozen=True)
class Tensor:
    name: str
    """For messages."""
    memory: str | int
    """The weights, the arena, or during a run a block of the pool."""
    offset: int
    size: int
    """In bytes."""

    def part(self, offset: int, size: int) -> Tensor:
        return Tensor(self.name, self.memory, self.offset + offset, size)


Operand = int | Tensor | str
"""A scalar's bits, a tensor, or the name of a register that holds one of those during a run."""


@dataclass(frozen=True)
class Kernel:
    name: str
    threads: int
    shared_bytes: int
    loop_steps: int
    """Of all the loops that one thread runs, at most."""
    dynamic_shared_bytes: int = 0
    """The part of its shared memory that a launch has to ask for. Code of version 1 declares all of it itself."""
    starts_early: bool = False
    """Whether it waits for the launch before it by itself, and so may start before that has ended."""


@dataclass(frozen=True)
class Launch:
    kernel: int
    grid: tuple[Any, ...]
    arguments: tuple[Operand, ...]
    bytes_moved: int
    """In its tensors of static size."""


@dataclass(frozen=True)
class Step:
    """Anything else that the host does. docs/gpu-compiler.md lists the ops."""

    op: str
    operands: tuple[Operand, ...]
    results: tuple[str, ...] = ()
    text: str = ""
    bodies: tuple[Body, ...] = ()


@dataclass(frozen=True)
class Body:
    arguments: tuple[str, ...]
    steps: tuple[Step | Launch, ...]
    results: tuple[Operand, ...]

    def walk(self) -> Iterator[Step | Launch | Body]:
        yield self
        for step in self.steps:
            yield step
            if isinstance(step, Step):
                yield from (part for body in step.bodies for part in body.walk())


@dataclass(frozen=True)
class Port:
    """An input or an output. An input's registers get their values from the call."""

    storage: Operand
    shape: tuple[Operand, ...]


@dataclass(frozen=True)
class Check:
    """The run has failed if the flag's byte is 0 at its end."""

    flag: Tensor
    message: str


@dataclass(frozen=True)
class Plan:
    arch: str
    arena_bytes: int
    """For the tensors of static size, inputs and outputs included."""
    kernels: tuple[Kernel, ...]
    body: Body
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    checks: tuple[Check, ...]

    @property
    def launches(self) -> list[Launch]:
        return [step for step in self.body.walk() if isinstance(step, Launch)]

    @property
    def tensors(self) -> list[Tensor]:
        """Those that have fixed places."""
        found = [port.storage for port in (*self.inputs, *self.outputs)]
        for part in self.body.walk():
            found += (
                part.operands if isinstance(part, Step) else part.results if isinstance(part, Body) else part.arguments
            )
        return [*(x for x in found if isinstance(x, Tensor)), *(check.flag for check in self.checks)]

    def out_of_memory(self, device: str, weights: int, free: int | None = None) -> RunError:
        largest = max(self.tensors, key=lambda tensor: tensor.size, default=None)
        culprit = f" Its largest tensor is {largest.name}, of {largest.size:,} bytes." if largest else ""
        return RunError(
            f"too little memory on {device}: the model needs {weights:,} bytes for its weights and "
            f"{self.arena_bytes:,} to work in{'' if free is None else f', and {free:,} are free'}.{culprit} "
            "Free some memory, or use a smaller batch or f16 weights"
        )

    def encoded(self) -> bytes:
        return json.dumps({"version": PLAN_VERSION, **asdict(self)}).encode()

    @staticmethod
    def decoded(text: bytes, interface: Interface) -> Plan:
        try:
            stored = json.loads(text)
            version = stored.pop("version")
            if version not in range(1, PLAN_VERSION + 1):
                raise BundleError(f"the launch plan has version {version}; this Glow reads up to {PLAN_VERSION}")
            plan: Plan = _decoded(_from_version_1(stored, interface) if version == 1 else stored)
            return plan
        except (AttributeError, KeyError, TypeError, ValueError):
            raise BundleError("the bundle's launch plan is damaged") from None


def statistics_of(launches: list[Launch]) -> dict[str, float]:
    """A tensor of dynamic size counts whole."""
    tensors = [x for launch in launches for x in launch.arguments if isinstance(x, Tensor)]
    dynamic = sum(tensor.size for tensor in tensors if tensor.memory not in (WEIGHTS, ARENA))
    return {"launches": len(launches), "bytes_moved": dynamic + sum(launch.bytes_moved for launch in launches)}


_KINDS = {
    "memory": Tensor,
    "threads": Kernel,
    "grid": Launch,
    "op": Step,
    "steps": Body,
    "storage": Port,
    "flag": Check,
    "arch": Plan,
}
"""By a key that only this kind of object has."""


def _decoded(stored: Any) -> Any:
    if isinstance(stored, list):
        return tuple(map(_decoded, stored))
    if isinstance(stored, dict):
        (key,) = stored.keys() & _KINDS.keys()
        return _KINDS[key](**{name: _decoded(value) for name, value in stored.items()})
    return stored


def _from_version_1(stored: dict[str, Any], interface: Interface) -> dict[str, Any]:
    """It had only launches and static shapes."""
    stored["body"] = {"arguments": [], "steps": stored.pop("launches"), "results": []}
    for key, infos in (("inputs", interface.inputs), ("outputs", interface.outputs)):
        stored[key] = [{"storage": tensor, "shape": list(info.shape)} for tensor, info in zip(stored[key], infos)]
    return stored
