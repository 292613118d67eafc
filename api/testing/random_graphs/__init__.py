"""Random graphs, and how one is compared with ONNX Runtime. docs/random-graphs.md describes them."""

from collections.abc import Collection
from contextlib import suppress
from random import Random

from glow.runtime.executable import Executable
from glow.testing.random_graphs import computations, control, movements, quantized
from glow.testing.random_graphs.graph import ANY, Graph, Unfit

STEPS = (*computations.STEPS, *movements.STEPS, *control.STEPS)
FEWEST_STEPS, MOST_STEPS = 3, 7
MOST_TRIES = 400
"""Most steps add operators that a small backend lacks."""
STRANGER_ONE_IN = 5
"""How often a step may add any operator, so that the graph must be partitioned."""


def random_graph(
    seed: int, operators: Collection[str] | None = None, types: Collection[str] | None = None, dynamic: bool = True
) -> Graph | None:
    """A graph that is mostly of these operators and element types, or None if the steps cannot make one."""
    graph = Graph(Random(seed))
    graph.is_dynamic &= dynamic
    if types is not None and graph.dtype not in types:
        graph.dtype = graph.choose(*(name for name in ANY if name in types), "float32")
    wanted, tries = graph.random.randint(FEWEST_STEPS, MOST_STEPS), MOST_TRIES
    while wanted and tries:
        graph.operators = None if graph.nodes and graph.chance(STRANGER_ONE_IN) else operators
        while (tries := tries - 1) and not _grow(graph):
            pass
        wanted -= 1
    if not graph.nodes:
        return None
    graph.choose_outputs()
    return graph


def _grow(graph: Graph) -> bool:
    """Tries a step. One that does not suit leaves nothing behind."""
    before = list(graph.nodes), list(graph.constants), list(graph.values), dict(graph.inputs)
    with suppress(Unfit):
        graph.choose(*STEPS, *quantized.STEPS)(graph)
        return True
    graph.nodes, graph.constants, graph.values, graph.inputs = before
    return False


def check_graph(graph: Graph, executable: Executable, where: str = "", slack: float = 1) -> None:
    """Runs it on every set of inputs. `slack` multiplies the error that a rounded value may have."""
    for run, feeds in enumerate(graph.feeds()):
        for value, got in zip(graph.outputs, executable.run(feeds), strict=True):
            message = f"output {value.name} {where}, from inputs {[x.shape for x in feeds.values()]}"
            value.runs[run].check(got, message, slack)
