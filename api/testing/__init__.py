"""Tests for any backend, under pytest. They need the extra `glow-compiler[testing]`.

class TestMyBackend(glow.testing.BackendTests):
    target = "mine"
"""

try:
    from glow.testing.kit import BackendTests
    from glow.testing.oracle import reference
except ModuleNotFoundError as missing:
    if missing.name not in ("pytest", "onnxruntime"):
        raise
    raise ModuleNotFoundError(f"glow.testing needs {missing.name}: pip install 'glow-compiler[testing]'") from None

__all__ = ["BackendTests", "reference"]
