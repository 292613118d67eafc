"""A kernel as the tuner sees it: the schedules of its nests, the ways to change them, and the script that they give."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import asdict, replace
from typing import Any

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import Operation

from glow.apps.tuning.cpu_moves import Move, cpu_moves, extent_of
from glow.apps.tuning.gpu_moves import gpu_moves
from glow.backends.recorded_scripts import default_script
from glow.dialects.gpu_schedule import GPU_ATTRIBUTE, GPU_SCHEDULE_ATTRIBUTE, GpuSchedule, gpu_schedule_of
from glow.dialects.module import TARGET_ATTRIBUTE, functions, is_kernel, machine_of
from glow.dialects.remarks import listening
from glow.dialects.rewriting import fingerprint, ops_in
from glow.dialects.schedule import SCHEDULE_ATTRIBUTE, Schedule, schedule_of
from glow.dialects.structured import Structured
from glow.dialects.text.parser import parse_module
from glow.dialects.text.printer import to_text
from glow.support.errors import IRError
from glow.transforms.scripts.kernel_scripts import add_sequence, new_holder
from glow.tuned_schedules import TUNED_ATTRIBUTE

Choice = tuple[Schedule | GpuSchedule, ...]
"""A schedule for each nest of a kernel."""


def kernel_texts(module: ModuleOp) -> dict[str, str]:
    """By name, each kernel in a module of its own."""
    target = {name: value for name, value in module.attributes.items() if name in (TARGET_ATTRIBUTE, GPU_ATTRIBUTE)}
    return {x.sym_name.data: to_text(ModuleOp([x.clone()], target)) for x in functions(module) if is_kernel(x)}


class Kernel:
    def __init__(self, context: Context, name: str, text: str) -> None:
        self.name, self._module = name, parse_module(context, text, name)
        self._roots = _scheduled_ops(self._module)
        self.default: Choice = tuple(schedule_of(root) or gpu_schedule_of(root.op) for root in self._roots)
        self.points = [max(extent_of(root, range(len(root.extents))), 1) for root in self._roots]
        """Of each nest, as a measure of its work."""
        self._sequences: dict[Choice, Operation] = {}

    def moves(self, choice: Choice, nest: int) -> dict[str, list[Move]]:
        root, schedule = self._roots[nest], choice[nest]
        if isinstance(schedule, GpuSchedule):
            return gpu_moves(root, schedule)
        return cpu_moves(root, schedule, machine_of(self._module))

    def moved(self, choice: Choice, nest: int, move: Mapping[str, Any]) -> Choice:
        """Nests that are scheduled alike stay so, as those of a GPU's chain must."""
        return tuple(replace(x, **move) if x == choice[nest] else x for x in choice)

    def sequence(self, choice: Choice) -> Operation:
        """Its script, as a named sequence. An illegal choice is an `IRError`."""
        if choice not in self._sequences:
            module, holder = self._module.clone(), new_holder()
            for root, schedule in zip(_scheduled_ops(module), choice):
                schedule.attach(root.op)
            (function,) = functions(module)
            with listening(lambda _: None):
                add_sequence(holder, self.name, default_script(function, module).block)
            (self._sequences[choice],) = holder.ops
        return self._sequences[choice]

    def code_of(self, choice: Choice) -> Hashable:
        """It is equal for choices that give the same script, and None for an illegal one."""
        try:
            return fingerprint(self.sequence(choice))
        except IRError:
            return None

    def changes(self, choice: Choice) -> list[Move]:
        """For each nest, the entries that differ from the default."""
        pairs = ((asdict(old), asdict(new)) for old, new in zip(self.default, choice))
        return [{name: value for name, value in new.items() if value != old[name]} for old, new in pairs]

    def with_changes(self, changes: list[Move]) -> Choice:
        """JSON has made lists of the tuples."""
        moves: list[dict[str, Any]]
        moves = [{name: tuple(x) if isinstance(x, list) else x for name, x in move.items()} for move in changes]
        return tuple(replace(schedule, **move) for schedule, move in zip(self.default, moves, strict=True))

    def describe(self, choice: Choice) -> str:
        changes = self.changes(choice)
        texts = [", ".join(f"{name} = {value}" for name, value in move.items()) for move in changes]
        return "; ".join(f"nest {n}: {x}" if len(texts) > 1 else x for n, x in enumerate(texts, 1) if x)


def _scheduled_ops(module: ModuleOp) -> list[Structured]:
    ops = (
        op for op in ops_in(module) if SCHEDULE_ATTRIBUTE in op.attributes or GPU_SCHEDULE_ATTRIBUTE in op.attributes
    )
    return list(filter(None, map(Structured.of, ops)))


def schedules_text(choices: Mapping[Kernel, Choice], processor: str | None = None) -> str:
    holder = new_holder()
    if processor is not None:
        holder.attributes[TUNED_ATTRIBUTE] = StringAttr(processor)
    holder.body.block.add_ops(kernel.sequence(choice).clone() for kernel, choice in choices.items())
    return to_text(holder)
