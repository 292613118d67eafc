"""Who calls a kernel, and with what."""

from collections import defaultdict

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import BlockArgument, Operation, SSAValue

from glow.dialects.attributes import get
from glow.dialects.module import is_kernel
from glow.dialects.rewriting import ops_in
from glow.dialects.weights import constant_attribute

__all__ = ["Calls"]


def module_of(op: Operation) -> ModuleOp:
    parent = op.parent_op()
    while not isinstance(parent, ModuleOp):
        assert parent is not None
        parent = parent.parent_op()
    return parent


class Calls:
    """The calls in a module, as they are when this is made.

    >>> Calls(module).of(function)
    []
    """

    def __init__(self, module: ModuleOp) -> None:
        self._by_callee: dict[str, list[Operation]] = defaultdict(list)
        for op in ops_in(module):
            if op.name == "func.call":
                self._by_callee[get(op, "callee")].append(op)

    def of(self, function: FuncOp) -> list[Operation]:
        """Those of one function."""
        return self._by_callee[function.sym_name.data]

    def constants_behind(self, value: SSAValue) -> list[SSAValue]:
        """The value itself if it is a constant, or what each call passes for it if all of those are. Otherwise none."""
        given = [value]
        if isinstance(value, BlockArgument) and (kernel := kernel_taking(value)) is not None:
            given = [call.operands[value.index] for call in self.of(kernel)]
        return given if all(constant_attribute(each) is not None for each in given) else []


def kernel_taking(value: SSAValue) -> FuncOp | None:
    """The kernel of which it is an argument."""
    function = value.block.parent_op() if isinstance(value, BlockArgument) else None
    return function if isinstance(function, FuncOp) and is_kernel(function) else None
