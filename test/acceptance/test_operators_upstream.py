"""Upstream's mlir-opt accepts what every operator is lowered to, and Glow reads back what it prints."""

import pytest
from upstream import GENERIC, STAGES, mlir_opt, parsed

from glow.backends.registry import all_passes
from glow.dialects.context import new_context
from glow.dialects.text.printer import to_text
from glow.passes.manager.pipeline_parser import parse_pipeline
from glow.passes.manager.runner import PassManager
from glow.sources import read_source
from glow.support.errors import UnsupportedError
from node_cases import all_cases


def kind(case):
    types = {value.type.tensor_type.elem_type for value in case.model.graph.output}
    return (*(node.op_type for node in case.model.graph.node), *sorted(types))


SAMPLES = {kind(case): case for case in all_cases().values() if len(case.model.graph.node) == 1}


@pytest.mark.parametrize("case", SAMPLES.values(), ids=lambda case: case.name)
def test_every_stage(case):
    texts = []
    try:
        module = read_source(context := new_context(), case.model)
        for stage in STAGES[1:]:
            PassManager(context).run(parse_pipeline(f"builtin.module({stage})", all_passes()), module)
            texts.append(to_text(module, inline_weights=True))
    except UnsupportedError as error:
        pytest.skip(f"Glow does not compile it: {error}")
    marker, split = "// -----\n", "--split-input-file"
    ours = marker.join(texts)
    back = [to_text(parsed(text), inline_weights=True) for text in mlir_opt(split, text=ours).split(marker)]
    assert mlir_opt(split, GENERIC, text=marker.join(back)) == mlir_opt(split, GENERIC, text=ours)
