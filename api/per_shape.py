"""Gives a model with symbolic dimensions to a target that needs static shapes, by compiling it for each in turn."""

import threading
import warnings
from collections.abc import Callable, Mapping
from typing import Any

from glow.runtime.arguments import input_arrays
from glow.runtime.executable import Executable
from glow.runtime.pieces import Statistics
from glow.support.errors import GlowWarning
from glow.support.files import PathLike
from glow.support.interface import Interface
from glow.support.unpinned import UnpinnedShapesError
from glow.targets.bundle import Bundle

KEPT_SHAPES = 4
"""Each has its own copy of the weights on the device."""

Shapes = Mapping[str, tuple[int, ...]]


class PerShapeExecutable(Executable):
    """It compiles when `run` meets new shapes. Its placement and statistics are those of the last run."""

    def __init__(self, interface: Interface, compile: Callable[[Shapes], Bundle], threads: int | None) -> None:
        super().__init__(Bundle(backend="none", interface=interface, objects=()), threads)
        self._compile, self._compiling = compile, threading.Lock()
        self._kept: dict[tuple[tuple[int, ...], ...], Executable] = {}
        """The most recently used is the last."""

    def run(self, inputs: Mapping[str, Any]) -> list[Any]:
        interface = self._bundle.interface
        arrays = input_arrays(interface, inputs, lambda value: hasattr(value, "__dlpack__") and hasattr(value, "shape"))
        shapes = {info.name: tuple(map(int, array.shape)) for info, array in zip(interface.inputs, arrays)}
        key = tuple(shapes.values())
        with self._compiling:
            executable = self._kept.pop(key, None) or Executable(self._compile(shapes), self._threads)
            self._kept[key] = executable
            if len(self._kept) > KEPT_SHAPES:
                del self._kept[next(iter(self._kept))]
                message = "each new shape of the inputs is compiled anew for this target; pad them to a few shapes"
                warnings.warn(message, GlowWarning, stacklevel=2)
        return executable.run(inputs)

    def _latest(self) -> Executable:
        if not self._kept:
            raise UnpinnedShapesError(self._bundle.interface)
        return list(self._kept.values())[-1]

    @property
    def placement(self) -> Any:
        return self._latest().placement

    @property
    def statistics(self) -> Statistics:
        return self._latest().statistics if self._kept else Statistics()

    def reset_state(self) -> None:
        for executable in list(self._kept.values()):
            executable.reset_state()

    def save(self, path: PathLike) -> None:
        raise UnpinnedShapesError(self._bundle.interface)

    def __reduce__(self) -> tuple[object, ...]:
        return PerShapeExecutable, (self._bundle.interface, self._compile, self._threads)
