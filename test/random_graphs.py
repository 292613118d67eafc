"""Glow's random graphs as a strategy of Hypothesis, which shrinks one that fails."""

from hypothesis import HealthCheck, Phase, assume, given, seed, settings
from hypothesis import strategies as st

from glow.testing import random_graphs
from glow.testing.random_graphs import FEWEST_STEPS, MOST_STEPS, STEPS, hazards
from glow.testing.random_graphs.graph import Graph, Unfit
from oracle import build

SETTINGS = settings(deadline=None, database=None, suppress_health_check=list(HealthCheck))


@st.composite
def graphs(draw):
    graph = Graph(draw(st.randoms(use_true_random=False)), may_be_extreme=True)
    for _ in range(graph.random.randint(FEWEST_STEPS, MOST_STEPS)):
        step = graph.choose(*STEPS, *hazards.STEPS)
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
    for level in levels:
        random_graphs.check_graph(graph, compile(graph.model(), opt_level=level), f"at level {level}")
