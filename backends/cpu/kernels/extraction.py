"""Moves kernels out of a module, each into a module of its own, and leaves declarations in their place."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field

from xdsl.dialects.builtin import ModuleOp, StringAttr, SymbolRefAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, Region

from glow.analysis.kernels import Calls, module_of
from glow.dialects.attributes import get
from glow.dialects.context import is_own
from glow.dialects.module import LEAST_SHARED_ATTRIBUTE, TARGET_ATTRIBUTE, find_entry, functions, is_kernel, machine_of
from glow.dialects.rewriting import ancestor_in, replace
from glow.dialects.schedule import is_in_parallel_loop
from glow.dialects.text.printer import to_text
from glow.dialects.types import is_static, is_tensor
from glow.dialects.weights import constant_attribute
from glow.transforms.scripts.kernel_scripts import add_scripts, included_by, scripts_by_kernel, scripts_of

KERNEL_NAME = "glow.kernel"
"""What every kernel is called in its own module, so that its text does not depend on its node's name."""
FINGERPRINT_DIGITS = 32
_PRINTING = ("vector.print", "transform.print")


@dataclass(frozen=True, eq=False)
class Kernel:
    module: ModuleOp
    text: str
    """It has the kernel, its script and the machine."""
    name: str
    """That of its declaration."""
    scripts: list[str] = field(default_factory=list)
    """The names of the user's scripts that gave this very kernel."""

    @property
    def fingerprint(self) -> str:
        return _digest(self.name + self.text)


def extract_kernels(module: ModuleOp) -> Iterator[Kernel]:
    """Gives each distinct kernel once, the largest first. One that cannot be compiled by itself stays."""
    machine_of(module)
    scripts, entry = scripts_by_kernel(module), find_entry(module)
    calls, found = Calls(module), dict[str, Kernel]()
    for function in sorted(filter(is_kernel, functions(module)), key=_size, reverse=True):
        script = scripts.get(function)
        sequences = [script, *included_by(script)] if script else []
        runs_alone = all(_runs_alone(call, entry, calls) for call in calls.of(function))
        if not runs_alone or not calls.of(function) or not all(map(_is_self_contained, (function, *sequences))):
            continue
        own_calls, alone = calls.of(function), _moved_out(function, module)
        text = text_with_script(alone, script)
        name = _digest(text)
        for call in own_calls:
            call.properties["callee"] = SymbolRefAttr(name)
        if name not in found:
            found[name] = Kernel(alone, text, name)
            module.body.block.add_op(_declaration(function, name))
            yield found[name]
        if script:
            found[name].scripts.append(get(script, "sym_name"))
            # Other scripts may still include it, and a private one need not name a kernel.
            script.properties["sym_visibility"] = StringAttr("private")


def _runs_alone(call: Operation, entry: FuncOp | None, calls: Calls) -> bool:
    """All kernels share one part of the scratch memory, so no two may run at once."""

    def is_direct(call: Operation) -> bool:
        return entry is not None and entry.is_ancestor(call) and not is_in_parallel_loop(call)

    caller = ancestor_in(module_of(call).body.block, call)
    if caller is entry or not isinstance(caller, FuncOp) or is_kernel(caller):
        return is_direct(call)
    return not is_in_parallel_loop(call) and bool(calls.of(caller)) and all(map(is_direct, calls.of(caller)))


def text_with_script(alone: ModuleOp, script: Operation | None) -> str:
    """Gives a kernel's own module this script in place of any other."""
    if (holder := scripts_of(alone)) is not None:
        replace(holder)
    if script is not None:
        own, *helpers = (sequence.clone() for sequence in (script, *included_by(script)))
        own.properties["sym_name"] = StringAttr(KERNEL_NAME)
        add_scripts(alone, ModuleOp([own, *helpers]))
    # A kernel that allocates says where it ran out of memory, so its code depends on its locations.
    results = (result for op in alone.walk() for result in op.results)
    allocates = any(is_tensor(result.type) and not is_static(result.type) for result in results)
    return to_text(alone, locations=allocates)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:FINGERPRINT_DIGITS]


def _size(function: FuncOp) -> int:
    return sum(1 for _ in function.walk())


def _is_self_contained(root: Operation) -> bool:
    """Whether it refers to nothing else in its module, and Glow's own code defines all that it means."""
    for op in root.walk():
        names_symbol = any(type(value) is SymbolRefAttr for value in op.properties.values())
        is_weights = any(is_tensor(result.type) and constant_attribute(result) is not None for result in op.results)
        if (names_symbol and op.name != "transform.include") or is_weights or op.name in _PRINTING or not is_own(op):
            return False
        if op.successors:
            # Only structured control flow can be sent to a worker.
            return False
    return True


def _moved_out(function: FuncOp, module: ModuleOp) -> ModuleOp:
    function.detach()
    function.sym_name = StringAttr(KERNEL_NAME)
    inherited = (TARGET_ATTRIBUTE, LEAST_SHARED_ATTRIBUTE)
    return ModuleOp([function], {name: module.attributes[name] for name in inherited if name in module.attributes})


def _declaration(function: FuncOp, name: str) -> FuncOp:
    declaration = FuncOp(name, function.function_type, Region(), "private")
    declaration.attributes.update(function.attributes)
    return declaration
