"""The kinds of pass. Each is an xDSL `ModulePass`: a frozen dataclass whose fields are its options."""

from abc import abstractmethod
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from glow.dialects.module import functions


@dataclass(frozen=True)
class OperationPass(ModulePass):
    """Works inside whichever op it is given, so a pipeline may nest it anywhere."""

    @abstractmethod
    def run(self, root: Operation) -> None: ...

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        self.run(op)


@dataclass(frozen=True)
class FunctionPass(ModulePass):
    """Works on one function at a time. On a module, it runs on each."""

    @abstractmethod
    def run(self, function: FuncOp) -> None: ...

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in functions(op):
            self.run(function)


@dataclass(frozen=True)
class Pipeline(ModulePass):
    """A named list of passes."""

    @abstractmethod
    def passes(self) -> list[ModulePass]: ...

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for step in self.passes():
            step.apply(ctx, op)
