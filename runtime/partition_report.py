"""What went to which backend, and why."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from glow.targets.backend import CPU

PINNED = "pinned"


@dataclass(frozen=True)
class PlacedNode:
    name: str
    operator: str
    backend: str
    piece: int
    reason: str
    """Why it is not on the first target, or "pinned". Otherwise, empty."""


@dataclass(frozen=True)
class Placement:
    """Printing it gives the report. A model that one backend took whole, without the partitioner, lists no nodes."""

    backend: str
    nodes: Sequence[PlacedNode] = ()

    @property
    def fallen_back(self) -> list[PlacedNode]:
        """The nodes that are on the CPU because no target took them."""
        return [node for node in self.nodes if node.backend == CPU and node.reason not in ("", PINNED)]

    def __str__(self) -> str:
        if not self.nodes:
            return f"the whole model runs on {self.backend}"
        rows = [("piece", "backend", "operator", "node", "why")]
        rows += [(str(node.piece), node.backend, node.operator, node.name, node.reason) for node in self.nodes]
        widths = [max(len(row[column]) for row in rows) for column in range(len(rows[0]))]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        for backend, count in Counter(node.backend for node in self.nodes).items():
            pieces = len({node.piece for node in self.nodes if node.backend == backend})
            lines.append(f"{backend}: {count} node{'s' * (count != 1)} in {pieces} piece{'s' * (pieces != 1)}")
        return "\n".join(lines)
