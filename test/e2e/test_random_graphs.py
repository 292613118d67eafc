"""A quick run of the generator. test/acceptance has the long one."""

import pytest
from hypothesis import given, seed, settings

from oracle import build
from random_graphs import SETTINGS, check_graph, distinct_graphs, graphs


@seed(0)
@settings(SETTINGS, max_examples=40)
@given(graphs())
def test_random_graphs_agree_with_onnx_runtime(graph):
    """Hypothesis shrinks a graph that fails, and prints it."""
    check_graph(graph)


def test_a_small_error_is_noticed():
    class Skewed:
        def __init__(self, model, **options):
            self.executable = build(model, **options)

        def run(self, feeds):
            return [(x * 1.001 + 0.001).astype(x.dtype) for x in self.executable.run(feeds)]

    graph = next(g for g in distinct_graphs(0, 20) if g.outputs[0].dtype == "float32" and g.outputs[0].precision)
    with pytest.raises(AssertionError, match="at level 0"):
        check_graph(graph, compile=Skewed)
