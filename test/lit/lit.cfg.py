# ruff: noqa: F821
# lit provides `config`.
import os
import sysconfig
from pathlib import Path

import lit.formats

config.name = "Glow"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".onnxtxt", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(Path(__file__).parent)
config.test_exec_root = str(Path(__file__).parent.parent.parent / "build" / "lit")
config.environment["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
config.environment["PYTHONPATH"] = os.environ.get("PYTHONPATH", "")
config.environment["ORT_DISABLE_TELEMETRY"] = "1"
# The idle threads of numpy's BLAS would spin for a fifth of a short run.
config.environment["OPENBLAS_NUM_THREADS"] = "1"
config.environment["GLOW_CACHE_DIR"] = str(Path(config.test_exec_root) / "cache")
