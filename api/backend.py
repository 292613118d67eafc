"""What a backend is built from. docs/backends.md describes each name.

Those that work on IR are imported on first use, so that loading a saved model need not load xDSL.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from glow.runtime.backends import backend_named as backend_named
from glow.runtime.backends import backend_names as backend_names
from glow.runtime.backends import register_backend as register_backend
from glow.support.errors import RunError as RunError
from glow.support.errors import UnsupportedError as UnsupportedError
from glow.targets.backend import Backend as Backend
from glow.targets.backend import Memory as Memory
from glow.targets.backend import Program as Program
from glow.targets.bundle import Bundle as Bundle

if TYPE_CHECKING:
    from glow.backends.toolkit import *  # noqa: F403


def __getattr__(name: str) -> object:
    # Python itself asks a module for names such as `__path__`.
    if not name.startswith("_") and name in (toolkit := import_module("glow.backends.toolkit")).__all__:
        return getattr(toolkit, name)
    raise AttributeError(f"module 'glow.backend' has no attribute '{name}'")
