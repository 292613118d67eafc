"""Shares a random graph between backends that support a random choice of its operators."""

import random
import warnings
from dataclasses import replace

from mock_backends import Dsp, Npu

from glow.testing.random_graphs import check_graph, random_graph
from oracle import build


def check_partitioned(seed):
    """Compares with the unpartitioned model, and with ONNX Runtime. Gives the number of pieces."""
    graph, chance = random_graph(seed), random.Random(seed)
    operators = sorted({node.op_type for node in graph.nodes})
    # A subgraph's operators are not among these, so some branches and loops are declined for their contents.
    operators += chance.choice([[], ["Abs", "Add", "Identity", "Max", "Neg", "Sub"]])
    npu, dsp = (tuple(name for name in operators if chance.random() < 0.5) for _ in range(2))
    targets = [Npu(npu, chance.choice([2**40, 2**14, 2**11])), Dsp(dsp)][: chance.choice([1, 1, 2])]
    level = chance.choice([0, 2])
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "the whole model runs on the CPU")
        parts, whole = build(graph.model(), target=targets, opt_level=level), build(graph.model(), opt_level=level)
    print(graph, parts.placement, sep="\n")
    check_graph(graph, parts)
    for run, feeds in enumerate(graph.feeds()):
        for value, got, wanted in zip(graph.outputs, parts.run(feeds), whole.run(feeds), strict=True):
            replace(value.runs[run], array=wanted).check(got, f"output {value.name} of the pieces")
    return len({node.piece for node in parts.placement.nodes})
