from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from glow.analysis.symbols import is_public, modules_in, references
from glow.dialects.attributes import get
from glow.dialects.rewriting import replace


@dataclass(frozen=True)
class SymbolDce(ModulePass):
    """Erases the private functions and globals that no public symbol leads to.

    A public symbol always stays.

        func.func private @unused() { ... }
        func.func @main() { ... }
    becomes
        func.func @main() { ... }
    """

    name = "symbol-dce"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        private = [x for module in modules_in(op) for x in module.ops if get(x, "sym_name") and not is_public(x)]
        hidden = {inner for symbol in private for inner in symbol.walk()}
        needed = {name for inner in op.walk() if inner not in hidden for name in references(inner)}
        while found := [symbol for symbol in private if get(symbol, "sym_name") in needed]:
            private = [symbol for symbol in private if get(symbol, "sym_name") not in needed]
            needed |= {name for symbol in found for inner in symbol.walk() for name in references(inner)}
        for symbol in reversed(private):
            if not any(result.first_use for result in symbol.results):
                replace(symbol)
