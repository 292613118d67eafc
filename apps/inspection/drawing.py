"""Writes a graph as a page that can be searched and zoomed, and as DOT."""

from __future__ import annotations

from collections.abc import Sequence
from importlib.resources import files
from itertools import pairwise

from glow.apps.inspection.graph import Group, Node, groups_of
from glow.apps.inspection.layout import NODE_HEIGHT, NODE_WIDTH, Layout, Point, lay_out
from glow.apps.inspection.markup import Markup, page, tag
from glow.support.text import ending

LINE_CHARACTERS = 30
HALO = 7
SLACK = 2
"""An edge does not bend for so few pixels."""
COLOURS = 4
"""Of the fused groups, which take them in turn."""
DOT_FILLS = {"end": "#e5e7eb", "heavy": "#bfdbfe", "moving": "#f3f4f6", "plain": "#ffffff"}
DOT_CHARACTERS = 200


def graph_page(nodes: Sequence[Node], title: str, facts: Sequence[tuple[str, str]]) -> str:
    layout, groups, numbers = lay_out(nodes), groups_of(nodes), {node: i for i, node in enumerate(nodes)}
    halos = [_halo(group, members, layout, i) for i, (group, members) in enumerate(groups.items())]
    edges = [
        tag("path", d=_curve(route), data_source=numbers[source], data_target=numbers[target])
        for (source, target), route in layout.routes.items()
    ]
    boxes = [_box(node, layout.centres[node], node.group in groups) for node in nodes]
    layers = [tag("g", parts, id=name) for name, parts in (("groups", halos), ("edges", edges), ("nodes", boxes))]
    buttons = (("out", "\u2212", "Zoom out"), ("in", "+", "Zoom in"), ("fit", "Fit", "Show the whole graph"))
    side = [
        tag("h1", title),
        tag("input", type="search", id="search", placeholder="Find a name, operator or shape", aria_label="Search"),
        tag("p", id="count", class_="muted", aria_live="polite"),
        tag("ol", id="results"),
        tag("section", id="details"),
        tag("dl", [(tag("dt", key), tag("dd", value)) for key, value in facts]),
        tag(
            "p",
            f"{len(nodes):,} nodes. Each of the {len(groups):,} coloured bands is one fused kernel.",
            class_="muted",
        ),
        tag("p", "Drag or use the arrow keys to move, and the wheel to zoom. Press / to search.", class_="muted"),
    ]
    view = [
        tag("svg", tag("g", layers, id="world"), id="view", tabindex=0, aria_label="The graph"),
        tag("div", [tag("button", text, id=name, title=hint) for name, text, hint in buttons], id="zoom"),
    ]
    style, script = (files(__package__).joinpath(name).read_text() for name in ("graph.css", "graph.js"))
    return page(title, [tag("aside", side), tag("main", view)], style, script)


def _box(node: Node, centre: Point, is_fused: bool) -> Markup:
    details = [node.type, *([f"fused into {node.group.name}"] if node.group and is_fused else []), *node.details]
    operator = ending(node.operator, LINE_CHARACTERS - 6)
    shape = "\u00d7".join(node.type.partition("[")[2].partition("]")[0].split(", "))
    shape = shape if len(shape) + len(operator) * 1.3 < LINE_CHARACTERS + 2 else ""
    left, right = -NODE_WIDTH // 2 + 8, NODE_WIDTH // 2 - 8
    parts = [
        tag("rect", x=-NODE_WIDTH // 2, y=-NODE_HEIGHT // 2, width=NODE_WIDTH, height=NODE_HEIGHT, rx=6),
        tag("text", operator, x=left, y=-3, class_="operator"),
        tag("text", shape, x=right, y=-3, class_="shape"),
        tag("text", ending(node.name, LINE_CHARACTERS), x=left, y=12),
    ]
    texts = {"data_operator": node.operator, "data_name": node.name, "data_details": "\n".join(details)}
    return tag("g", parts, transform=f"translate({centre[0]} {centre[1]})", class_=node.kind, **texts)


def _curve(route: Sequence[Point]) -> str:
    """It bends only between the rows, so it passes no node."""
    reach, (x, y) = NODE_HEIGHT // 2, route[0]
    path = f"M{x} {y}"
    for (_, y), (next_x, next_y) in pairwise(route):
        if abs(next_x - x) > SLACK:
            path += f"V{y + reach}C{x} {(y + next_y) / 2} {next_x} {(y + next_y) / 2} {next_x} {next_y - reach}"
            x = next_x
    return f"{path}V{route[-1][1] - reach}"


def _halo(group: Group, members: Sequence[Node], layout: Layout, number: int) -> Markup:
    width, height = NODE_WIDTH + 2 * HALO, NODE_HEIGHT + 2 * HALO
    corners = ((x - width / 2, y - height / 2) for x, y in map(layout.centres.__getitem__, members))
    inner = (layout.routes[source, node] for node in members for source in node.sources if source.group is group)
    parts = [tag("rect", x=round(x, 1), y=y, width=width, height=height, rx=11) for x, y in corners]
    for route in inner:
        is_straight = (
            len(route) == 2 and abs(route[0][0] - route[1][0]) <= SLACK and route[1][1] - route[0][1] < 2 * height
        )
        parts.append(tag("path", d=_curve(route), stroke_width=width if is_straight else 4 * HALO))
    return tag("g", tag("title", group.name), parts, class_=f"colour{number % COLOURS}")


def graph_dot(nodes: Sequence[Node], title: str) -> str:
    """Nodes go by their numbers, so a name is only ever inside a label."""
    numbers, groups = {node: i for i, node in enumerate(nodes)}, groups_of(nodes)
    lines = ["digraph model {", f"  label={_quoted(title)}; labelloc=t;"]
    lines.append('  node [shape=box, style="rounded,filled", fontname="sans-serif", fontsize=10];')
    for node, number in numbers.items():
        label = _quoted(*filter(None, (node.operator, node.name, node.type)))
        lines.append(f'  n{number} [label={label}, fillcolor="{DOT_FILLS[node.kind]}"];')
    for number, (group, members) in enumerate(groups.items()):
        listed = " ".join(f"n{numbers[node]};" for node in members)
        lines.append(f"  subgraph cluster_{number} {{ label={_quoted(group.name)}; style=dashed; {listed} }}")
    lines += [f"  n{numbers[source]} -> n{number};" for node, number in numbers.items() for source in node.sources]
    return "\n".join([*lines, "}\n"])


def _quoted(*lines: str) -> str:
    """In a label, Graphviz reads both backslash escapes and HTML's entities."""
    escaped = (ending(x, DOT_CHARACTERS).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for x in lines)
    return '"' + "\\n".join(escaped) + '"'
