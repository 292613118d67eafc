"""`--check-numerics` blames each planted bug every time, and raises no alarm on the default pipeline."""

import planted_bugs
import pytest
import sanitized_graphs

import oracle
import zoo

RUNS = 5
GRAPHS = 500


@pytest.mark.parametrize("name", planted_bugs.BUGS)
def test_a_planted_bug_is_blamed_in_the_same_words_every_time(name, tmp_path):
    assert len({planted_bugs.assert_is_blamed(name, tmp_path) for _ in range(RUNS)}) == 1


@pytest.mark.parametrize("name", zoo.FLOAT_MODELS)
def test_the_zoo_raises_no_alarm(name):
    run = oracle.command("glow-opt", zoo.Model(name).path, "--check-numerics", "-o", "/dev/null")
    print(run.stderr)
    assert run.returncode == 0 and "the results stayed the same" in run.stderr


@pytest.mark.parametrize("seed", range(GRAPHS))
def test_a_random_graph_raises_no_alarm(seed):
    sanitized_graphs.assert_raises_no_alarm(seed)
