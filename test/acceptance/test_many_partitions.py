"""Random graphs that are shared between backends give the same results as they do whole."""

import pytest
from partitioned_graphs import check_partitioned

BATCHES, GRAPHS_PER_BATCH = range(10), 50


@pytest.mark.parametrize("batch", BATCHES)
def test_partitioned_graphs_agree(batch):
    pieces = [check_partitioned(1000 + batch * GRAPHS_PER_BATCH + seed) for seed in range(GRAPHS_PER_BATCH)]
    assert sum(count > 1 for count in pieces) > GRAPHS_PER_BATCH / 2
