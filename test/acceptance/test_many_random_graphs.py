"""5,000 random graphs agree with ONNX Runtime at both levels. `-k "[7]"` runs one seed."""

import functools
import traceback

import numpy as np
import onnx
import pytest

import glow
from oracle import ROOT
from random_graphs import check_graph, distinct_graphs

SEEDS, GRAPHS_PER_SEED = range(50), 100
FAILURES = ROOT / "build" / "random_graphs"


@pytest.mark.parametrize("seed", SEEDS)
def test_graphs_agree(seed):
    """A graph that fails is kept with its inputs, for model-runner and glow-reduce."""
    reports = []
    for number, graph in enumerate(distinct_graphs(seed, GRAPHS_PER_SEED)):
        try:
            check_graph(graph, compile=functools.partial(glow.compile, threads=2, cache=False))
        except Exception:
            path = FAILURES / f"{seed}_{number}.onnx"
            FAILURES.mkdir(parents=True, exist_ok=True)
            onnx.save(graph.model(), path)
            for run, feeds in enumerate(graph.feeds()):
                np.savez(path.with_suffix(f".{run}.npz"), **feeds)
            reports.append(f"{path}\n{traceback.format_exc()}")
    assert not reports, "\n".join(reports)
