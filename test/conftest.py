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
