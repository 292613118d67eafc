"""Registers a user's own definitions."""

from collections.abc import Callable

from xdsl.ir import Operation

from glow.operators import meanings, registry
from glow.operators.registry import Function

USER_OPERATORS: set[str] = set()
"""The cache's key covers Glow's definitions, but not these."""


def lowers(operator: str | type[Operation], ignoring: tuple[str, ...] = ()) -> Callable[[Function], Function]:
    """Makes a function on the tensor builder the definition of an operator, or of an op of your own dialect.

    An operator is given by its name, such as "com.example.Cube", and an op by its class. The function's positional
    parameters get the inputs, and its keyword-only parameters the attributes of those names. Any other attribute is
    refused, unless it is in `ignoring`.
    """
    if not isinstance(operator, str):
        return meanings.defines(operator, ignoring)
    # Glow's own definitions come first, so that a user's takes the place of one with the same name.
    registry.definitions()
    USER_OPERATORS.add(operator)
    return registry.lowers(operator, ignoring)
