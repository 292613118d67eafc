"""The code of a partitioned model: the order in which its pieces run, and the transfers between them.

Values are numbered. The model's inputs come first, and then the results of each step in turn.
"""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass

from glow.runtime.partition_report import PlacedNode, Placement
from glow.support.errors import BundleError
from glow.targets.backend import CPU, Bundle

PARTITIONED = "partitioned"
"""In a bundle, in place of a backend's name."""
PLAN_VERSION = 1


@dataclass(frozen=True)
class Launch:
    piece: int
    backend: str
    operands: tuple[int, ...]


@dataclass(frozen=True)
class Transfer:
    source: str
    destination: str
    operands: tuple[int, ...]


@dataclass(frozen=True)
class Plan:
    steps: tuple[Launch | Transfer, ...]
    outputs: tuple[int, ...]
    nodes: tuple[PlacedNode, ...] = ()

    def encoded(self) -> bytes:
        return json.dumps({"version": PLAN_VERSION, **asdict(self)}).encode()


def plan_of(bundle: Bundle) -> Plan:
    """A bundle of one backend has a plan too, with itself as the only piece."""
    if bundle.backend != PARTITIONED:
        inputs, outputs = len(bundle.interface.inputs), len(bundle.interface.outputs)
        uploads = (Transfer(CPU, bundle.backend, (value,)) for value in range(inputs))
        launch, end = Launch(0, bundle.backend, tuple(range(inputs, 2 * inputs))), 2 * inputs + outputs
        downloads = (Transfer(bundle.backend, CPU, (value,)) for value in range(2 * inputs, end))
        return Plan((*uploads, launch, *downloads), tuple(range(end, end + outputs)))
    try:
        stored = json.loads(bundle.objects[0])
        if stored["version"] > PLAN_VERSION:
            raise BundleError(
                f"the bundle's plan has version {stored['version']}; this Glow reads up to {PLAN_VERSION}"
            )
        steps = ((Launch if "piece" in step else Transfer)(**step) for step in stored["steps"])
        return Plan(tuple(steps), tuple(stored["outputs"]), tuple(PlacedNode(**node) for node in stored["nodes"]))
    except (IndexError, KeyError, TypeError, ValueError):
        raise BundleError("the bundle is damaged: the plan of its pieces is malformed") from None


def placement_of(bundle: Bundle) -> Placement:
    return (
        Placement(bundle.backend, plan_of(bundle).nodes)
        if bundle.pieces
        else Placement(bundle.backend.replace(PARTITIONED, CPU))
    )
