from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from glow.dialects.emitter import Emitter
from glow.dialects.index import bounds, loops_in, minimum, product
from glow.dialects.rewriting import ops_in
from glow.dialects.structured import Structured
from glow.passes.sanitizer.hooks import Hooks, after


@dataclass(frozen=True)
class InstrumentRaces(ModulePass):
    """Tells the sanitizer where each iteration of a parallel loop starts, so that it finds races on one thread.

    It marks `scf.forall` and `scf.parallel`, but not a loop that still works on tensors. A structured op is reported
    if it has a parallel loop that an output does not follow, since all the iterations then write one element.
    An atomic update is marked as racing with nothing.

        scf.forall (%i) in (8) { ... }
    becomes
        call @glow_sanitizer_enter_loop
        scf.forall (%i) in (8) { call @glow_sanitizer_next_iteration ... }
        call @glow_sanitizer_leave_loop
    """

    name = "instrument-races"

    def apply(self, ctx: Context, module: ModuleOp) -> None:
        hooks = Hooks(module)
        for op in ops_in(module):
            if op.name == "scf.parallel" or (op.name == "scf.forall" and not op.results):
                body = op.regions[0].block
                hooks.call(Emitter.at(op), "enter_loop")
                hooks.call(Emitter(body, op.location, body.first_op), "next_iteration")
                hooks.call(after(op), "leave_loop")
            elif op.name == "memref.generic_atomic_rmw":
                hooks.call(Emitter.at(op), "set_atomic", [1])
                hooks.call(after(op), "set_atomic", [0])
            elif (structured := Structured.of(op)) is not None:
                for position in racing_loops(structured):
                    runs = minimum(product(structured.extents), 1)
                    arguments = [position, structured.extents[position] * runs]
                    hooks.call(Emitter.at(op), "shared_element", arguments)


def racing_loops(op: Structured) -> list[int]:
    """The parallel loops that may have several iterations, which all write the same elements."""
    followed = [loops_in(output.subscripts) for output in op.outputs]
    ignored = (position for position in op.parallel_loops if any(position not in loops for loops in followed))
    return [position for position in ignored if bounds(op.extents[position])[1] > 1]
