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
    check_graphs(seed, levels=(0, 2))


@pytest.mark.parametrize("size", [1, 2, 3])
@pytest.mark.parametrize("seed", SEEDS[:16])
def test_graphs_agree_in_forced_tiles(seed, size):
    """Their tensors are mostly too small for `fuse-tiles` to choose them."""
    check_graphs(seed, levels=[2], insert_before={"fuse-tiles": f"fuse-tiles{{size={size}}}"})


def check_graphs(seed, levels, **options):
    """A graph that fails is kept with its inputs, for model-runner and glow-reduce."""
    reports = []
    for number, graph in enumerate(distinct_graphs(seed, GRAPHS_PER_SEED)):
        try:
            check_graph(graph, levels, functools.partial(glow.compile, threads=2, cache=False, **options))
        except Exception:
            path = FAILURES / f"{seed}_{number}.onnx"
            FAILURES.mkdir(parents=True, exist_ok=True)
            onnx.save(graph.model(), path)
            for run, feeds in enumerate(graph.feeds()):
                np.savez(path.with_suffix(f".{run}.npz"), **feeds)
            reports.append(f"{path}\n{traceback.format_exc()}")
    assert not reports, "\n".join(reports)
