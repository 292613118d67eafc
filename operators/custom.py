"""Registers a user's own definitions."""

from collections.abc import Callable
from functools import wraps

from glow.operators import registry

USER_OPERATORS: set[str] = set()
"""The cache's key covers Glow's definitions, but not these."""


@wraps(registry.lowers)
def lowers(operator: str, ignoring: tuple[str, ...] = ()) -> Callable[[registry.Function], registry.Function]:
    # Glow's own definitions come first, so that a user's takes the place of one with the same name.
    registry.definitions()
    USER_OPERATORS.add(operator)
    return registry.lowers(operator, ignoring)
