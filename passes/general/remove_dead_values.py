from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import ArrayAttr, FunctionType
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from glow.analysis.channels import call_channels, closed_functions, local_channels
from glow.analysis.symbols import modules_in
from glow.dialects.patterns import apply_patterns
from glow.passes.base import OperationPass
from glow.passes.canonical.dead_values import remove_dead_channels
from glow.passes.canonical.scf import erase_idle_op


@dataclass(frozen=True)
class RemoveDeadValues(OperationPass):
    """Removes the arguments and results of functions, loops, branches and blocks that nothing needs, and the ops that
    only compute those.

    A function keeps its signature if it is public, or if anything but a call refers to it.

        func.func private @first(%x: f32, %y: f32) -> (f32, f32) { return %x, %y }
        %0:2 = func.call @first(%a, %b), of which only %0#0 is used
    becomes
        func.func private @first(%x: f32) -> f32 { return %x }
        %0 = func.call @first(%a)
    """

    name = "remove-dead-values"

    def run(self, root: Operation) -> None:
        # An op with regions that dies may have been the last user of further values.
        while True:
            apply_patterns(root, [erase_idle_op])
            if not _remove_once(root):
                return


def _remove_once(root: Operation) -> bool:
    closed = (item for module in modules_in(root) for item in closed_functions(module).items())
    signatures = {function: call_channels(function, calls) for function, calls in closed}
    passed = [channel for signature in signatures.values() for group in signature for channel in group]
    dead = remove_dead_channels(root, [*local_channels(root), *passed])
    for function, signature in signatures.items():
        _keep(function, *([position for position, x in enumerate(group) if x not in dead] for group in signature))
    return bool(dead)


def _keep(function: FuncOp, arguments: Sequence[int], results: Sequence[int]) -> None:
    inputs, outputs = function.function_type.inputs.data, function.function_type.outputs.data
    function.function_type = FunctionType.from_lists([inputs[x] for x in arguments], [outputs[x] for x in results])
    for key, kept in (("arg_attrs", arguments), ("res_attrs", results)):
        if isinstance(attributes := function.properties.get(key), ArrayAttr):
            function.properties[key] = ArrayAttr([attributes.data[position] for position in kept])
