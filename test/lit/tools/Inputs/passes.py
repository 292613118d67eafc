"""Passes that misbehave in each of the ways that glow-opt must explain, and a dialect."""

from dataclasses import dataclass

from xdsl.dialects import arith, llvm
from xdsl.dialects.builtin import IntegerAttr, StringAttr, i64
from xdsl.ir import Dialect
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriteWalker, RewritePattern, op_type_rewrite_pattern
from xdsl.rewriter import Rewriter

from glow.dialects.remarks import remark


@dataclass(frozen=True)
class AddToSub(ModulePass):
    """Turns additions into subtractions."""

    name = "add-to-sub"

    def apply(self, ctx, op):
        for add in [inner for inner in op.walk() if inner.name == "arith.addf"]:
            Rewriter.replace_op(add, arith.SubfOp(*add.operands))


class Explode(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: arith.AddfOp, rewriter):
        raise ValueError("no luck")


class Crash(ModulePass):
    name = "crash"

    def apply(self, ctx, op):
        PatternRewriteWalker(Explode()).rewrite_module(op)


class UseTooEarly(ModulePass):
    name = "use-too-early"

    def apply(self, ctx, op):
        add = next(inner for inner in op.walk() if inner.name == "arith.addf")
        add.operands[0] = add.next_op.results[0]


@dataclass(frozen=True)
class Say(ModulePass):
    name = "say"

    text: str = "hello"
    sizes: tuple[int, ...] | None = None
    warn: bool = False

    def apply(self, ctx, op):
        for inner in op.walk():
            if inner.name == "arith.addf":
                inner.attributes["said"] = StringAttr(f"{self.text} {self.sizes}")
                remark(inner, f"says {self.text}", "warning" if self.warn else "remark")


class LoopForEver(ModulePass):
    name = "loop-for-ever"

    def apply(self, ctx, op):
        for inner in op.walk():
            if inner.name == "cf.cond_br":
                inner.successors = [inner.parent, inner.parent]


class AddressZero(ModulePass):
    """At the llvm stage, it makes every load read from the unmapped first page."""

    name = "address-zero"

    def apply(self, ctx, op):
        for load in [inner for inner in op.walk() if inner.name == "llvm.load"]:
            address = llvm.ConstantOp(IntegerAttr(8, i64), i64)
            null = llvm.IntToPtrOp(address.results[0])
            load.parent.insert_op_before(address, load)
            load.parent.insert_op_before(null, load)
            load.operands[0] = null.results[0]


@irdl_op_definition
class SinkOp(IRDLOperation):
    name = "toy.sink"
    value = operand_def()


Toy = Dialect("toy", [SinkOp])
