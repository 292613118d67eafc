"""A model's graph at a stage, with the groups that fusion makes of its nodes."""

import warnings
from collections.abc import Sequence
from contextlib import suppress

from xdsl.dialects.builtin import ModuleOp

from glow.apps.batch.models import Model
from glow.apps.inspection.graph import Group, Node, graph_of
from glow.apps.inspection.lowering import run_passes, stage_pipeline
from glow.dialects.attributes import get
from glow.dialects.locations import names_of, node_location
from glow.dialects.module import entry_function
from glow.dialects.rewriting import ops_in
from glow.support.errors import GlowError, UnsupportedError

STAGES = {"imported": None, "onnx": "glow-optimize-onnx", "linalg": "glow-to-linalg"}


def graph_at(model: Model, stage: str) -> list[Node]:
    """IR that is past the stage is drawn as it is."""
    if model.form == "bundle" or not model.is_tensor_level:
        raise UnsupportedError(f"{model.path} has no graph of tensors; give a model, or IR up to the linalg stage")
    module = model.module.clone()
    if pipeline := STAGES[stage]:
        run_passes(model, module, stage_pipeline(model, pipeline))
    else:
        # A model whose shapes disagree is still worth drawing.
        with suppress(GlowError):
            module = run_passes(model, module.clone(), "infer-shapes")
    nodes = graph_of(module)
    if stage != "linalg" and model.options.get("opt_level") and not any(node.group for node in nodes):
        try:
            _mark_groups(model, module, nodes)
        except GlowError as error:
            warnings.warn(f"no fused groups are marked, since the model does not compile: {error}", stacklevel=2)
    return nodes


def _mark_groups(model: Model, module: ModuleOp, nodes: Sequence[Node]) -> None:
    """Every op carries its location through the passes. Names need not differ, so each node's becomes its number."""
    for number, node in enumerate(nodes):
        if node.op is not None:
            node.op.location = node_location(f"#{number}")
            node.op.attributes.pop("onnx_node_name", None)
    run_passes(model, module, stage_pipeline(model, "glow-to-linalg"))
    numbered = {f"#{number}": node for number, node in enumerate(nodes)}
    for call in (op for op in ops_in(entry_function(module)) if op.name == "func.call"):
        group = Group(f"@{get(call, 'callee')}")
        # Of the several kernels that a node may be spread over, the last has its result.
        for name in names_of(call):
            if name in numbered:
                numbered[name].group = group
    _absorb_folded(nodes)


def _absorb_folded(nodes: Sequence[Node]) -> None:
    """A node that left no op, as a batch norm does, is part of the kernel whose result only it used."""
    uses: dict[Node, int] = {}
    for source in (source for node in nodes for source in node.sources):
        uses[source] = uses.get(source, 0) + 1
    for node in nodes:
        if node.group is None and node.op is not None and len(node.sources) == 1 and uses[node.sources[0]] == 1:
            node.group = node.sources[0].group
