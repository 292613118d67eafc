"""The findings as one page that needs no other file, and runs no script."""

from importlib.resources import files

import numpy as np

from glow.apps.inspection.markup import Markup, page, tag
from glow.apps.validation.charts import histogram, layer_chart, pictures
from glow.apps.validation.findings import Findings
from glow.apps.validation.localising import Layers
from glow.apps.validation.summary import Table, conclusions, layer_table, setting, tables, unreadable_table
from glow.support.arrays import Array

DRAWN_OUTPUTS = 12
"""A decoder has an output for every layer's cache. Only the worst are drawn."""


def report_page(findings: Findings) -> str:
    verdict, title = findings.verdict, " against ".join(model.path.name for model in findings.models)
    body: list[object] = [
        tag("h1", tag("span", verdict.name, class_=f"badge {verdict}"), title),
        tag("dl", [(tag("dt", key), tag("dd", value)) for key, value in setting(findings)]),
        tag("ul", [tag("li", line) for line in conclusions(findings)], class_=f"conclusions {verdict}"),
        [tag("p", f"Note: {note}", class_="muted") for note in findings.notes],
    ]
    outputs, *others = tables(findings)
    body.append(_table(outputs))
    if findings.layers and findings.layers.compared:
        body += _layers(findings, findings.layers)
    body += map(_table, [*others, *unreadable_table(findings)])
    a, b = findings.example
    worst = sorted(a.keys() & b.keys(), key=lambda name: (-findings.tolerance.error(findings.outputs[name]), name))
    sample = f", for the sample {findings.worst[0].name}" if findings.worst else ""
    body += [_values(f"Output '{name}'{sample}", a[name], b[name]) for name in worst[:DRAWN_OUTPUTS]]
    return page(f"{verdict.name}: {title}", tag("main", body), files(__package__).joinpath("report.css").read_text())


def _layers(findings: Findings, layers: Layers) -> list[object]:
    legend = (
        f"The {findings.tolerance.measure} of each layer that both sides show, in the model's order. "
        "The dashed lines are the limits. 'Added' is how far a layer's error exceeds that of its inputs."
    )
    parts: list[object] = [tag("h2", "Error by layer"), tag("p", legend, class_="muted")]
    parts += [layer_chart(layers, findings.tolerance), _table(layer_table(layers), "layer")]
    seen = layers.divergence.seen if layers.divergence else None
    shown = seen or max(layers.compared, key=lambda entry: entry.added)
    if shown.layer.value is not None and shown.error:
        title = f"{'The first layer that diverges' if seen else 'The layer that adds most'}, {shown.layer}"
        parts.append(_values(title, *[shown.layer.value, shown.other_value][:: -1 if layers.side else 1]))
    return parts


def _table(table: Table, anchor: str | None = None) -> list[Markup]:
    def cells(name: str, row: list[str]) -> list[Markup]:
        return [tag(name, cell, class_="number" if i in table.numbers else None) for i, cell in enumerate(row)]

    heading, *rows = table.rows
    body = [tag("tr", cells("td", row), id=anchor and f"{anchor}{i}") for i, row in enumerate(rows)]
    content = tag("table", tag("thead", tag("tr", cells("th", heading))), tag("tbody", body))
    return [tag("h2", table.title), tag("div", content, class_="scroll")]


def _values(title: str, a: Array, b: Array) -> list[Markup]:
    charts = [histogram("Values of A (blue) and B (amber), counted on a log scale", [a, b])]
    if a.shape == b.shape:
        with np.errstate(all="ignore"):
            charts.append(histogram("B less A", [np.asarray(b.astype(np.float64) - a.astype(np.float64))]))
    return [tag("h2", title), tag("div", pictures(a, b), class_="row"), tag("div", charts, class_="row")]
