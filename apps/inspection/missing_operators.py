"""Which of a model's operators a backend or a file format cannot have."""

import re
from dataclasses import dataclass

from glow.apps.batch.models import Model
from glow.apps.inspection.lowering import run_passes
from glow.dialects.locations import names_of
from glow.frontends.onnx.exporter import export_model
from glow.passes.manager.plugins import load_plugins
from glow.passes.partitioning.nodes import nodes_of, operator_of, refusal
from glow.runtime.backends import backend_named
from glow.support.errors import IRError, UnsupportedError

FORMATS = ("onnx", "tflite")
SHOWN_NODES = 3


@dataclass(frozen=True)
class Lack:
    operator: str
    """It is empty where the model as a whole is refused."""
    reason: str


def lacks_of(model: Model, target: str) -> list[Lack]:
    """`target` is a backend or one of `FORMATS`. The partitioner's or the exporter's own checks decide."""
    load_plugins(model.options.get("plugins", ()))
    return (
        _refused_by_format(model, target.lower()) if target.lower() in FORMATS else _refused_by_backend(model, target)
    )


def _refused_by_backend(model: Model, target: str) -> list[Lack]:
    backend, module = backend_named(target), model.module.clone()
    for pipeline in filter(None, ("declare-interface,fold-constants", backend.preparation(model.options["opt_level"]))):
        run_passes(model, module, pipeline)
    nodes: dict[Lack, list[str]] = {}
    for op in nodes_of(module):
        if reason := refusal(backend, op):
            nodes.setdefault(Lack(operator_of(op), reason), []).append(", ".join(names_of(op)))
    return [Lack(lack.operator, f"{lack.reason}: {_listed(names)}") for lack, names in nodes.items()]


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - SHOWN_NODES} more" * (len(names) > SHOWN_NODES)
    return ", ".join(f"node '{name}'" for name in names[:SHOWN_NODES]) + more


def _refused_by_format(model: Model, format: str) -> list[Lack]:
    try:
        model.as_tflite() if format == "tflite" else export_model(model.module)
    except (UnsupportedError, IRError) as error:
        lines = [line for line in str(error).splitlines() if not line.startswith("unsupported operator")]
        listed = [re.fullmatch(r"  ([^:]+): (.*)", line) for line in lines]
        lacks = [Lack(*match.groups()) if match else Lack("", line) for line, match in zip(lines, listed)]
        return lacks[1:] or lacks
    return []
