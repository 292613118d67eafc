import os
from collections import Counter

import pytest

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# The idle threads of numpy's BLAS spin for a while in each of the many processes that tests start.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

SAMPLE_STEP = 5


def pytest_addoption(parser):
    parser.addoption("--whole-sweeps", action="store_true", help="run every case of the tests marked as sweeps")
    parser.addoption("--matrix-unit", action="store_true", help="give every product to AMX, which may be emulated")


def pytest_collection_modifyitems(config, items):
    """Of a sweep's cases, every fifth runs, unless its test is asked for by name."""
    if config.getoption("--whole-sweeps") or any("::" in argument for argument in config.args):
        return
    seen, skipped = Counter(), set()
    for item in items:
        if item.get_closest_marker("sweep"):
            if seen[item.function] % SAMPLE_STEP:
                skipped.add(item)
            seen[item.function] += 1
    config.hook.pytest_deselected(items=list(skipped))
    items[:] = [item for item in items if item not in skipped]


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOW_CACHE_DIR", str(tmp_path / "cache"))


@pytest.fixture(autouse=True)
def no_user_operators(monkeypatch):
    """An operator that an earlier test defined would turn the cache off."""
    monkeypatch.setattr("glow.operators.custom.USER_OPERATORS", set())


@pytest.fixture
def matrix_unit():
    """This machine has one for the length of the test, and it takes every product that it can."""
    import matrix_unit

    with pytest.MonkeyPatch.context() as patch:
        matrix_unit.provide(patch)
        matrix_unit.take_every_product(patch)
        yield
    matrix_unit.forget_host()


@pytest.fixture(autouse=True)
def matrix_unit_if_asked(request):
    if request.config.getoption("--matrix-unit"):
        request.getfixturevalue("matrix_unit")


@pytest.fixture
def cluster(tmp_path):
    distributed = pytest.importorskip("distributed")
    # Even without a dashboard, the scheduler would serve its status on a fixed port.
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": scheduler,
        "local_directory": tmp_path,
    }
    with (
        pytest.importorskip("dask").config.set({"distributed.scheduler.http.routes": []}),
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, scheduler_port=0, **options) as started,
    ):
        yield started
