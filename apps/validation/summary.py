"""The findings as tables and sentences, which the terminal and the page both show, and as JSON."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass
from typing import Any

from glow.apps.validation.findings import Findings
from glow.apps.validation.localising import Layers
from glow.apps.validation.measures import Errors, Verdict
from glow.apps.validation.pairing import SIDES
from glow.apps.validation.statistics import MAX_DROP, SHOWN
from glow.support.text import ending, printable, text_table

JSON_VERSION = 1
MEASURES = ("max_absolute", "mean_absolute", "max_relative", "mean_relative", "rms_relative", "cosine")
SHOWN_GROUP = 6
SHOWN_CHARACTERS = 40
"""Of a layer's name on a terminal. TensorFlow's run to hundreds."""


@dataclass(frozen=True)
class Table:
    title: str
    rows: list[list[str]]
    """The first holds the headings."""
    numbers: range
    """The columns that hold numbers."""


def setting(findings: Findings) -> list[tuple[str, str]]:
    tolerance = findings.tolerance
    sides = [
        (SIDES[side], f"{model}{' (the reference)' * (side == findings.reference)}")
        for side, model in enumerate(findings.models)
    ]
    limits = f"{tolerance.measure} passes up to {tolerance.passes:g} and fails over {tolerance.fails:g}"
    return [*sides, ("Data", findings.data), ("Limits", f"{limits} ({findings.precision})")]


def conclusions(findings: Findings) -> list[str]:
    """What is wrong, where and why."""
    lines = findings.unpaired.splitlines()
    for name, errors in findings.outputs.items():
        if errors.mismatch:
            lines.append(f"output '{name}' cannot be compared: {errors.mismatch}")
        if errors.one_sided:
            lines.append(f"output '{name}' is NaN or infinite on one side only, in {errors.one_sided:,} elements")
        if errors.shared_nans:
            lines.append(f"output '{name}' is NaN on both sides in {errors.shared_nans:,} elements")
        if errors.is_discrete and errors.unequal:
            lines.append(f"output '{name}' holds integers, and {errors.unequal:,} of {errors.elements:,} differ")
    if (statistics := findings.statistics) and statistics.verdict > Verdict.PASS:
        changed = f"the first choice differs for {1 - statistics.top1_agreement:.2%} of the samples"
        drop = f"top-1 accuracy drops by {statistics.drop:.2f} points, and the limit is {MAX_DROP}"
        lines.append(drop if statistics.labelled else f"{changed}; labels would show whether accuracy drops")
    if findings.unreadable:
        lines.append(f"{len(findings.unreadable)} of the samples could not be read")
    if (layers := findings.layers) and (found := layers.divergence):
        line = f"first diverging node: {found.layer} in {SIDES[layers.side]}"
        if others := [str(layer) for layer in found.group if layer is not found.layer]:
            more = f" and {len(others) - SHOWN_GROUP} more" * (len(others) > SHOWN_GROUP)
            line += f", seen together with {', '.join(others[:SHOWN_GROUP])}{more}"
        if found.seen:
            line += f"; against {found.seen.other} in {SIDES[1 - layers.side]}" * (
                found.seen.other.name != found.layer.name
            )
            line += f", with an error of {found.seen.error:.3g}"
        lines.append(line)
    return lines + [f"likely cause: {cause}" for cause in findings.causes]


def _figures(errors: Errors) -> list[str]:
    return ["-" if errors.mismatch else f"{getattr(errors, x):{'.6f' if x == 'cosine' else '.2e'}}" for x in MEASURES]


def tables(findings: Findings) -> list[Table]:
    heading = ["output", "max abs", "mean abs", "max rel", "mean rel", "RMS rel", "cosine", "verdict"]
    rows = [[name, *_figures(x), str(findings.tolerance.verdict(x))] for name, x in findings.outputs.items()]
    found = [Table("Outputs", [heading, *rows], range(1, 7))]
    if statistics := findings.statistics:
        shares = {"agreement": (statistics.top1_agreement, statistics.top5_agreement)}
        shares |= {
            f"accuracy of {x}": (a, b) for x, a, b in zip(SIDES, statistics.top1_accuracy, statistics.top5_accuracy)
        }
        rows = [[name, f"{top1:.2%}", f"{top5:.2%}"] for name, (top1, top5) in shares.items()]
        title = f"Classes of {statistics.samples} samples, {statistics.labelled} of them labelled"
        found.append(Table(title, [["", "top-1", "top-5"], *rows], range(1, 3)))
        if rows := [[x.name, *map(str, (x.samples, *x.correct))] for x in statistics.changed_classes]:
            heading = ["class", "samples", "right in A", "right in B"]
            found.append(Table("Classes that changed most", [heading, *rows], range(1, 4)))
    if rows := [[x.name, f"{x.error:.2e}", *(name or "" for name in (x.label, *x.answers))] for x in findings.worst]:
        rows = [["sample", "error", "label", "class in A", "class in B"], *rows]
        found.append(Table("Worst samples", [row[: None if statistics else 2] for row in rows], range(1, 2)))
    return found


def layer_table(layers: Layers, limit: int | None = None) -> Table:
    heading = ["error", "added", "cosine", "operator", f"node in {SIDES[layers.side]}", f"in {SIDES[1 - layers.side]}"]
    rows = [
        [f"{x.error:.2e}", f"{x.added:.1e}", f"{x.errors.cosine:.6f}", x.layer.operator, x.layer.name, x.other.name]
        for x in layers.ranked[:limit]
    ]
    return Table(f"Layers by error ({len(rows)} of {len(layers.compared)})", [heading, *rows], range(3))


def unreadable_table(findings: Findings) -> list[Table]:
    rows = [["sample", "reason"], *map(list, findings.unreadable.items())]
    return [Table("Unreadable samples", rows, range(0))] if findings.unreadable else []


def as_text(findings: Findings) -> str:
    lines = [printable(f"{key + ':':<8}{value}") for key, value in setting(findings)]
    lines += [printable(f"Note:   {note}") for note in findings.notes]
    layers = [layer_table(findings.layers, SHOWN)] if findings.layers and findings.layers.compared else []
    for table in (*tables(findings), *layers, *unreadable_table(findings)):
        rows = (
            [[ending(cell, SHOWN_CHARACTERS) for cell in row] for row in table.rows] if table in layers else table.rows
        )
        lines += ["", table.title, *text_table(rows, table.numbers)]
    return "\n".join([*lines, "", *map(printable, conclusions(findings)), findings.verdict.name])


def as_json(findings: Findings) -> dict[str, Any]:
    tolerance, layers = findings.tolerance, findings.layers
    divergence = layers.divergence if layers else None

    def measured(errors: Errors) -> dict[str, Any]:
        counts = {
            "elements": errors.elements,
            "one_sided_nonfinite": errors.one_sided,
            "mismatch": errors.mismatch or None,
        }
        return {"error": tolerance.error(errors), **{name: getattr(errors, name) for name in MEASURES}, **counts}

    document = {
        "version": JSON_VERSION,
        "verdict": str(findings.verdict),
        "sides": [{"model": str(model.path), "engine": model.engine} for model in findings.models],
        "reference": findings.reference,
        "tolerance": {"passes": tolerance.passes, "fails": tolerance.fails, "measure": tolerance.measure},
        "outputs": [
            {"name": n, "verdict": str(tolerance.verdict(x)), **measured(x)} for n, x in findings.outputs.items()
        ],
        "samples": findings.counts and asdict(findings.counts),
        "unreadable": findings.unreadable,
        "statistics": findings.statistics and asdict(findings.statistics),
        "worst_samples": list(map(asdict, findings.worst)),
        "first_divergence": divergence
        and {
            "node": divergence.layer.name,
            "operator": divergence.layer.operator,
            "group": [layer.name for layer in divergence.group],
        },
        "layers": [
            {
                "node": x.layer.name,
                "operator": x.layer.operator,
                "other": x.other.name,
                "added": x.added,
                **measured(x.errors),
            }
            for x in (layers.ranked if layers else ())
        ],
        "causes": findings.causes,
        "conclusions": conclusions(findings),
        "notes": findings.notes,
    }
    return {key: _finite(value) for key, value in document.items()}


def _finite(value: Any) -> Any:
    """JSON has neither infinity nor NaN, so they become null."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
