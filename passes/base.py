"""The kinds of pass. Each is an xDSL `ModulePass`: a frozen dataclass whose fields are its options."""

from abc import abstractmethod
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from glow.dialects.module import functions

__all__ = ["FunctionPass", "OperationPass", "Pipeline"]


@dataclass(frozen=True)
class OperationPass(ModulePass):
    """Works inside whichever op it is given, so a pipeline may nest it anywhere.

    >>> class Count(OperationPass):
    ...     name = "count"
    ...     def run(self, root):
    ...         print(len(ops_in(root)))
    >>> Count().run(loop)
    2
    """

    @abstractmethod
    def run(self, root: Operation) -> None:
        """Changes what is inside the op in place."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        self.run(op)


@dataclass(frozen=True)
class FunctionPass(ModulePass):
    """Works on one function at a time. On a module, it runs on each.

    >>> @dataclasses.dataclass(frozen=True)
    ... class Tidy(FunctionPass):
    ...     name = "tidy"
    ...     def run(self, function):
    ...         erase_dead_ops(function)
    >>> Tidy().apply(new_context(), module)
    """

    @abstractmethod
    def run(self, function: FuncOp) -> None:
        """Changes the function in place."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in functions(op):
            self.run(function)


@dataclass(frozen=True)
class Pipeline(ModulePass):
    """A named list of passes.

    >>> class Nothing(Pipeline):
    ...     name = "nothing"
    ...     def passes(self):
    ...         return []
    >>> Nothing().apply(new_context(), module)
    """

    @abstractmethod
    def passes(self) -> list[ModulePass]:
        """Gives them in the order in which they run."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for step in self.passes():
            step.apply(ctx, op)
