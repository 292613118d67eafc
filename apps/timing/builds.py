"""A model as one set of options compiles it, and whether two such builds give the same results."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from xdsl.dialects.builtin import ModuleOp

from glow.apps.timing.stamps import Step, TimeKernels, is_cpu_only
from glow.apps.validation.measures import TOLERANCES, Errors
from glow.building import build_bundle, compile_from
from glow.passes.manager.editing import Insertions, PipelineEdits
from glow.runtime.executable import Executable
from glow.runtime.feeds import named_arrays, random_inputs, typed_inputs
from glow.support.arrays import Array
from glow.support.files import TextFile
from glow.support.garbage import collection_paused
from glow.targets.bundle import Bundle

if TYPE_CHECKING:
    from glow.sources import Source

Feed = Mapping[str, Array]
STAMPED_AFTER = "order-kernels"


@dataclass(frozen=True)
class Build:
    bundle: Bundle
    steps: Sequence[Step] = ()
    """If there are any, the bundle's last output has their stamps."""

    def results(self, feeds: Sequence[Feed], threads: int) -> list[dict[str, Array]]:
        executable = Executable(self.bundle, threads)
        outputs = executable.outputs[:-1] if self.steps else executable.outputs
        return [named_arrays(outputs, executable.run(typed_inputs(executable.inputs, feed))) for feed in feeds]

    def feeds_or_random(self, feeds: Sequence[Feed]) -> Sequence[Feed]:
        return feeds or [random_inputs(self.bundle.interface.inputs)]


def can_be_stamped(options: Mapping[str, Any]) -> bool:
    return options.get("opt_level") != 0 and is_cpu_only(options)


def build(model: Source, options: Mapping[str, Any], stamped: bool = True, before: Insertions = ()) -> Build:
    """`options` are the keywords of `build_bundle`, and `before` has more of Glow's own passes to insert."""
    timer = TimeKernels()
    with collection_paused():
        return Build(build_bundle(model, **_instrumented(options, timer if stamped else None, before)), timer.steps)


def build_from(first_pass: str, module: ModuleOp, schedules: TextFile, options: Mapping[str, Any]) -> Build:
    """With stamps, from a module that `build` had brought up to that pass."""
    timer = TimeKernels()
    return Build(compile_from(first_pass, module, schedules, _instrumented(options, timer)), timer.steps)


def _instrumented(options: Mapping[str, Any], timer: TimeKernels | None, before: Insertions = ()) -> dict[str, Any]:
    edits = options.get("edits") or PipelineEdits(are_trusted=True)
    after = [(STAMPED_AFTER, timer)] if timer and can_be_stamped(options) else []
    return {**options, "edits": replace(edits, before=[*edits.before, *before], after=[*edits.after, *after])}


def disagreement(expected: Sequence[Feed], actual: Sequence[Feed], tolerance: float) -> str | None:
    """What is wrong with the first output that is. A narrow float may be off by what its precision explains."""
    for reference, other in zip(expected, actual):
        for name in {**reference, **other}:
            errors = Errors.between(reference.get(name), other.get(name))
            if errors.mismatch:
                return f"output '{name}' differs: {errors.mismatch}"
            usual = TOLERANCES.get(reference[name].dtype.name, TOLERANCES["float32"])
            allowed = tolerance if usual is TOLERANCES["float32"] else max(tolerance, usual.passes)
            if (error := usual.error(errors)) > allowed:
                return f"output '{name}' has a relative error of {error:.2g}, where {allowed:.2g} is allowed"
    return None
