"""The error of a target that needs static shapes. `glow.compile` answers it by compiling once for each shape."""

from glow.support.errors import FallbackError
from glow.support.interface import Interface, format_shape


class UnpinnedShapesError(FallbackError):
    def __init__(self, interface: Interface) -> None:
        lines = [
            f"  input '{x.name}' has the shape {format_shape(x.shape)}" for x in interface.inputs if not x.is_static
        ]
        super().__init__("\n".join(["a GPU needs static shapes, so pin these with --shape or shapes=:", *lines]))
        self.interface = interface

    def __reduce__(self) -> tuple[object, ...]:
        return UnpinnedShapesError, (self.interface,)
