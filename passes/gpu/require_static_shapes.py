from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from glow.dialects.module import interface_of
from glow.support.unpinned import UnpinnedShapesError


@dataclass(frozen=True)
class RequireStaticShapes(ModulePass):
    """Refuses a model whose inputs have symbolic dimensions, of which a GPU would take next to nothing.

    It changes nothing. A model with sequences or optionals passes, since pinning shapes would not help it.

        func.func @main_graph(%x: tensor<?x8xf32> {onnx.name = "x"})
    becomes
        error: a GPU needs static shapes, so pin these with --shape or shapes=: input 'x' has the shape [?, 8]
    """

    name = "require-static-shapes"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        interface = interface_of(op)
        if all(info.is_plain for info in interface.inputs) and not all(info.is_static for info in interface.inputs):
            raise UnpinnedShapesError(interface)
