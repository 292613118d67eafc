"""Random graphs under `--check-numerics`."""

from glow.apps.numerics.checker import CheckNumerics
from glow.backends.cpu.pipelines import ToLlvm
from glow.dialects.context import new_context
from glow.passes.manager.runner import PassManager
from glow.sources import read_source
from glow.testing.random_graphs import random_graph


def assert_raises_no_alarm(seed):
    graph, context = random_graph(seed), new_context()
    check = CheckNumerics(context, graph.feeds()[0])
    PassManager(context, False, [check]).run([ToLlvm()], read_source(context, graph.model(), None))
    assert check.checks == len(ToLlvm().passes())
