"""The scripts that a user gives for kernels: how they join a module, and how each finds its kernel.

A file of schedules is a module of `transform.named_sequence` ops, each named after a kernel and taking its function.
"""

from collections.abc import Mapping

from xdsl.dialects.builtin import FunctionType, ModuleOp, StringAttr, SymbolRefAttr, UnitAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation

from glow.analysis.kernels import Calls
from glow.dialects.attributes import get, to_attribute
from glow.dialects.emitter import Emitter
from glow.dialects.locations import located
from glow.dialects.module import KERNEL_NAME_ATTRIBUTE, SCHEDULES_ATTRIBUTE, functions, is_kernel
from glow.dialects.rewriting import ops_in
from glow.support.errors import IRError, nearest

SEQUENCE = "transform.named_sequence"
HOLDS_SEQUENCES = "transform.with_named_sequence"
SCRIPT_PASSES = ("apply-schedules", "apply-gpu-schedules")
FOR_ALL_PIECES = "glow.for_all_pieces"
"""On the scripts in one piece of a model. Some may be for the kernels of another piece."""


def add_scripts(module: ModuleOp, scripts: ModuleOp) -> None:
    """They take the place of any that the module has under the same names."""
    holder = scripts_of(module)
    if holder is None:
        holder = new_holder()
        holder.attributes[SCHEDULES_ATTRIBUTE] = UnitAttr()
        module.body.block.add_op(holder)
    names = {get(op, "sym_name") for op in scripts.ops}
    for op in [op for op in holder.ops if get(op, "sym_name") in names]:
        holder.body.block.erase_op(op)
    holder.body.block.add_ops([op.clone() for op in scripts.ops])


def new_holder() -> ModuleOp:
    return ModuleOp([], {HOLDS_SEQUENCES: UnitAttr()})


def scripts_of(module: ModuleOp) -> ModuleOp | None:
    return next((op for op in module.ops if isinstance(op, ModuleOp) and SCHEDULES_ATTRIBUTE in op.attributes), None)


def add_sequence(holder: ModuleOp, name: str, body: Block) -> None:
    Emitter(body).op("transform.yield")
    Emitter(holder.body.block).op(
        SEQUENCE,
        (),
        (),
        body,
        sym_name=StringAttr(name),
        function_type=FunctionType.from_lists(body.arg_types, []),
        arg_attrs=to_attribute([{"transform.readonly": None}]),
    )


def included_by(sequence: Operation) -> list[Operation]:
    """The other sequences that it needs, at any depth."""
    holder = sequence.parent_op()
    named = {get(op, "sym_name"): op for op in holder.ops} if isinstance(holder, ModuleOp) else {}
    found = [sequence]
    for caller in found:
        callees = (named.get(get(op, "target")) for op in ops_in(caller) if op.name == "transform.include")
        found += [callee for callee in dict.fromkeys(callees) if callee is not None and callee not in found]
    return found[1:]


def scripts_by_kernel(module: ModuleOp) -> Mapping[FuncOp, Operation]:
    """A script may name any of the kernels that were merged into one, and then holds for them all.

    If several do, each of the later ones gets a copy of the kernel for the calls that it names.
    """
    holder = scripts_of(module)
    if holder is None:
        return {}
    calls, kernels = Calls(module), list(filter(is_kernel, functions(module)))
    own = {kernel.sym_name.data: kernel for kernel in kernels}
    merged = {get(call, KERNEL_NAME_ATTRIBUTE): kernel for kernel in kernels for call in calls.of(kernel)}
    merged.pop(None, None)
    found: dict[FuncOp, Operation] = {}
    if FOR_ALL_PIECES not in holder.attributes:
        require_kernels(holder, {*own, *merged})
    named = [script for script in holder.ops if get(script, "sym_name") in (*own, *merged)]
    for script in sorted(named, key=lambda op: get(op, "sym_name") not in own):
        name = get(script, "sym_name")
        kernel = own.get(name) or merged[name]
        if kernel in found:
            kernel = _copy_for(name, kernel, calls)
        found[kernel] = script
    return found


def kernel_names(module: ModuleOp) -> set[str]:
    """Those that a script may have, which include the names of kernels that were merged into others."""
    calls, kernels = Calls(module), list(filter(is_kernel, functions(module)))
    merged = (get(call, KERNEL_NAME_ATTRIBUTE) for kernel in kernels for call in calls.of(kernel))
    return {*(kernel.sym_name.data for kernel in kernels), *filter(None, merged)}


def require_kernels(holder: ModuleOp, names: set[str]) -> None:
    """A sequence that is private, or that another includes, need not name a kernel."""
    included = {get(op, "target") for op in ops_in(holder) if op.name == "transform.include"}
    for script in holder.ops:
        name = get(script, "sym_name")
        if name not in (*names, *included) and get(script, "sym_visibility") != "private":
            closest = ", ".join(f"'{other}'" for other in nearest(name, names))
            hint = f"the nearest names are {closest}" if closest else "it has none"
            raise IRError(located(script, f"is for the kernel '{name}', which the model lacks; {hint}"))


def _copy_for(name: str, kernel: FuncOp, calls: Calls) -> FuncOp:
    copy = kernel.clone()
    copy.sym_name = StringAttr(name)
    Emitter.at(kernel).insert(copy)
    for call in calls.of(kernel):
        if get(call, KERNEL_NAME_ATTRIBUTE) == name:
            del call.attributes[KERNEL_NAME_ATTRIBUTE]
            call.properties["callee"] = SymbolRefAttr(name)
    return copy
