"""Places a graph in rows, from its inputs down, in the manner of Sugiyama."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

from glow.apps.inspection.graph import Node

NODE_WIDTH, NODE_HEIGHT, ROW_HEIGHT = 200, 38, 62
LANE_WIDTH, GAP = 2, 30
MAX_PASSAGES, SHORT_SPAN = 1_000_000, 60
"""If all edges together pass more rows than that, only the short ones get lanes, and the others are drawn straight."""
SWEEPS = 4

Point = tuple[float, float]


@dataclass(eq=False)
class _Place:
    """Of a node, or of the lane in which a node's edges pass a row."""

    row: int
    width: float
    x: float = 0
    above: list[_Place] = field(default_factory=list)
    below: list[_Place] = field(default_factory=list)

    @property
    def centre(self) -> Point:
        return round(self.x, 1), self.row * ROW_HEIGHT

    def follow(self, other: _Place) -> None:
        self.above.append(other)
        other.below.append(self)


@dataclass(frozen=True)
class Layout:
    centres: dict[Node, Point]
    routes: dict[tuple[Node, Node], list[Point]]
    """By its source and its target, the centres that an edge passes, theirs included."""


def lay_out(nodes: Sequence[Node]) -> Layout:
    places = {node: _Place(row, NODE_WIDTH) for node, row in _rows(nodes).items()}
    lanes: dict[Node, list[_Place]] = {node: [place] for node, place in places.items()}
    passages = sum(places[node].row - places[source].row for node in nodes for source in node.sources)
    routes, limit = {}, len(nodes) if passages <= MAX_PASSAGES else SHORT_SPAN
    for node in nodes:
        for source in node.sources:
            lane, span = lanes[source], places[node].row - places[source].row
            while len(lane) < span <= limit:
                lane.append(_Place(lane[-1].row + 1, LANE_WIDTH))
                lane[-1].follow(lane[-2])
            if span <= limit:
                places[node].follow(lane[span - 1])
            routes[source, node] = [*lane[: span if span <= limit else 1], places[node]]
    rows: list[list[_Place]] = [[] for _ in range(1 + max((place.row for place in places.values()), default=0))]
    for place in (place for lane in lanes.values() for place in lane):
        rows[place.row].append(place)
    for sweep in range(2 * SWEEPS + 1):
        for row in rows[:: -1 if sweep % 2 else 1]:
            _settle(row, [_wish(place, place.below if sweep % 2 else place.above) for place in row])
    points = {place: place.centre for row in rows for place in row}
    centres = {node: points[place] for node, place in places.items()}
    return Layout(centres, {edge: [points[place] for place in route] for edge, route in routes.items()})


def _rows(nodes: Sequence[Node]) -> dict[Node, int]:
    """As high as can be. What only feeds others, or is fused with its users, then sinks to just above them."""
    rows: dict[Node, int] = {}
    users: dict[Node, list[Node]] = {node: [] for node in nodes}
    for node in nodes:
        rows[node] = 1 + max((rows[source] for source in node.sources), default=-1)
        for source in node.sources:
            users[source].append(node)
    depths = dict(rows)
    for node in reversed(nodes):
        is_fused = node.group is not None and all(user.group is node.group for user in users[node])
        if users[node] and (is_fused or len(users[node]) >= len(node.sources) or depths[node] <= 1):
            rows[node] = min(rows[user] for user in users[node]) - 1
    return rows


def _wish(place: _Place, neighbours: Sequence[_Place]) -> float:
    """Nodes line up with nodes and lanes with lanes, which keeps both straight."""
    alike = [other.x for other in neighbours if other.width == place.width]
    return fmean(alike or [other.x for other in neighbours] or [place.x])


def _settle(row: list[_Place], wishes: list[float]) -> None:
    """Puts each as near its wish as the others allow, by pooling neighbours that would overlap."""
    order = sorted(range(len(row)), key=lambda i: (wishes[i], row[i].x))
    row[:], wishes = [row[i] for i in order], [wishes[i] for i in order]
    offsets, end = [], 0.0
    pools: list[tuple[float, float, int]] = []
    for place, wish in zip(row, wishes):
        offsets.append(end + place.width / 2)
        end += place.width + GAP
        # A lane gives way to a node.
        total, weight, count = (wish - offsets[-1]) * place.width**3, place.width**3, 1
        while pools and pools[-1][0] / pools[-1][1] > total / weight:
            last = pools.pop()
            total, weight, count = total + last[0], weight + last[1], count + last[2]
        pools.append((total, weight, count))
    starts = (total / weight for total, weight, count in pools for _ in range(count))
    for place, start, offset in zip(row, starts, offsets):
        place.x = start + offset
