"""`glow.state`: the last inputs of the entry function are variables, and its last outputs are their next contents.

Up to the memref stage, a model with state is therefore a plain function. `keep-state` then moves it into globals.
"""

from collections.abc import Sequence

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from glow.dialects.attributes import get, to_attribute
from glow.dialects.module import interface_of
from glow.dialects.weights import Elements, array_of, elements_attribute
from glow.support.arrays import Array
from glow.support.errors import IRError

STATE_ATTRIBUTE = "glow.state"


def write_state(module: ModuleOp, initial: Sequence[Array]) -> None:
    """The first contents of each variable. One element stands for all, if they are equal."""
    module.attributes.pop(STATE_ATTRIBUTE, None)
    compact = (
        array[(0,) * array.ndim + (...,)] if array.size and not any(array.strides) else array for array in initial
    )
    if initial:
        module.attributes[STATE_ATTRIBUTE] = to_attribute(elements_attribute(array, name="state") for array in compact)


def read_state(module: ModuleOp) -> list[Array]:
    stored = get(module, STATE_ATTRIBUTE)
    if not stored:
        return []
    interface, arrays = interface_of(module), []
    problem = IRError(f"{STATE_ATTRIBUTE} must list constants that fit the last inputs and the last outputs")
    if not isinstance(stored, list) or len(stored) > min(len(interface.inputs), len(interface.outputs)):
        raise problem
    for elements, given, left in zip(stored, interface.inputs[-len(stored) :], interface.outputs[-len(stored) :]):
        if not isinstance(elements, Elements) or (given.shape, given.dtype) != (left.shape, left.dtype):
            raise problem
        array = array_of(elements)
        if not given.is_static or array.dtype != given.dtype or array.shape not in ((), given.shape):
            raise problem
        arrays.append(np.broadcast_to(array, given.shape))  # type: ignore[arg-type]
    return arrays
