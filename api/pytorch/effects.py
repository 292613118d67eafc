"""What a call of a module may do in Python, which a trace would not repeat."""

import pickle
import random
from typing import Any

import numpy as np
import torch


class Generators:
    """The states of the global random generators. Tracing draws nothing from PyTorch's, but the module may seed it."""

    def __init__(self) -> None:
        self._python, self._numpy, self._pytorch = random.getstate(), np.random.get_state(), torch.get_rng_state()

    def are_current(self) -> bool:
        return self._comparable() == Generators()._comparable()

    def restore(self) -> None:
        random.setstate(self._python)
        np.random.set_state(self._numpy)
        torch.set_rng_state(self._pytorch)

    def _comparable(self) -> tuple[Any, ...]:
        return self._python, pickle.dumps(self._numpy), self._pytorch.tolist()


def has_hooks(module: torch.nn.Module) -> bool:
    everywhere = torch.nn.modules.module
    if everywhere._global_forward_hooks or everywhere._global_forward_pre_hooks:
        return True
    return any(part._forward_hooks or part._forward_pre_hooks for part in module.modules())
