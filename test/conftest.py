import os

import pytest

os.environ["ORT_DISABLE_TELEMETRY"] = "1"


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOW_CACHE_DIR", str(tmp_path / "cache"))


@pytest.fixture(autouse=True)
def no_user_operators(monkeypatch):
    """An operator that an earlier test defined would turn the cache off."""
    monkeypatch.setattr("glow.operators.custom.USER_OPERATORS", set())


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
