"""Random graphs, and how one is compared with ONNX Runtime."""

import numpy as np
from hypothesis import HealthCheck, Phase, assume, given, seed, settings
from hypothesis import strategies as st

from oracle import build, reference
from random_graphs import computations, control, movements
from random_graphs.graph import Graph, Unfit

STEPS = (*computations.STEPS, *movements.STEPS, *control.STEPS)
FEWEST_STEPS, MOST_STEPS = 3, 7
SETTINGS = settings(deadline=None, database=None, suppress_health_check=list(HealthCheck))


@st.composite
def graphs(draw):
    graph = Graph(draw(st.randoms(use_true_random=False)))
    for _ in range(graph.random.randint(FEWEST_STEPS, MOST_STEPS)):
        step = graph.choose(*STEPS)
        try:
            step(graph)
        except Unfit:
            continue
    assume(len(graph.nodes) > 1)
    graph.choose_outputs()
    return graph


def distinct_graphs(number, count):
    """The first `count` different graphs from a seed. Hypothesis repeats itself now and then."""
    found = {}

    class Enough(BaseException):
        pass

    @seed(number)
    @settings(SETTINGS, max_examples=100 * count, phases=[Phase.generate])
    @given(graphs())
    def collect(graph):
        found.setdefault(tuple(node.op_type for node in graph.nodes), graph)
        if len(found) == count:
            raise Enough

    try:
        collect()
    except Enough:
        return list(found.values())
    raise AssertionError(f"seed {number} gives only {len(found)} different graphs")


def check_graph(graph, levels=(0, 2), compile=build):
    """Each level is compiled once, and run on every set of inputs."""
    model = graph.model()
    runs = [(feeds, reference(model, feeds)) for feeds in graph.feeds()]
    for level in levels:
        executable = compile(model, opt_level=level)
        for feeds, expected in runs:
            for value, got, wanted in zip(graph.outputs, executable.run(feeds), expected, strict=True):
                where = f"output {value.name} at level {level}, from inputs {[x.shape for x in feeds.values()]}"
                assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape), where
                np.testing.assert_allclose(got, wanted, rtol=0, atol=value.tolerance, err_msg=where)
