"""Puts passes into a pipeline, or leaves some out, by the names of those that are there."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from glow.passes.manager.pipeline_parser import parse_pipeline
from glow.passes.manager.registry import Registry
from glow.passes.manager.runner import Nested, Step, expanded, passes_in
from glow.support.errors import PipelineError, suggestion

Insertions = Sequence[tuple[str, str | ModulePass]]
"""The name of a pass of the pipeline, and what goes next to it: a pass, or a pipeline's text."""


@dataclass(frozen=True)
class PipelineEdits:
    """An edit applies wherever its pass occurs. To replace a pass, skip it and insert another next to it."""

    before: Insertions = ()
    after: Insertions = ()
    skipped: Collection[str] = ()
    are_trusted: bool = False
    """Whether they only insert Glow's own instruments, so that the verifier need not run after every pass."""

    def __bool__(self) -> bool:
        return bool(self.before or self.after or self.skipped)

    def applied_to(self, steps: Sequence[Step], registry: Registry, others: Sequence[Step] = ()) -> list[Step]:
        """An edit may also name a pass of `others`, the rest of the pipelines that a partitioned model goes through."""
        require_among([*steps, *others], [*(name for name, _ in (*self.before, *self.after)), *self.skipped])
        return list(self._edited(list(expanded(steps)), ModuleOp.name, registry))

    def _edited(self, steps: Sequence[Step], anchor: str, registry: Registry) -> Iterator[Step]:
        for step in steps:
            if isinstance(step, Nested):
                yield Nested(step.anchor, tuple(self._edited(step.steps, step.anchor, registry)))
                continue
            yield from _inserted(self.before, step.name, anchor, registry)
            if step.name not in self.skipped:
                yield step
            yield from _inserted(self.after, step.name, anchor, registry)


def _inserted(insertions: Insertions, neighbour: str, anchor: str, registry: Registry) -> Iterator[Step]:
    for new in (new for name, new in insertions if name == neighbour):
        if not isinstance(new, str | ModulePass):
            raise PipelineError(f"what goes next to '{neighbour}' must be a pass or a pipeline's text, not {new!r}")
        yield from expanded(parse_pipeline(new, registry, anchor) if isinstance(new, str) else [new])


def stopping_after(name: str, steps: Sequence[Step]) -> list[Step]:
    """The steps up to the first pass of that name."""
    require_among(steps, [name])
    kept: list[Step] = []
    for step in expanded(steps):
        is_last = any(inner.name == name for inner in passes_in([step]))
        if is_last and isinstance(step, Nested):
            step = Nested(step.anchor, tuple(stopping_after(name, step.steps)))
        kept.append(step)
        if is_last:
            break
    return kept


def require_among(steps: Sequence[Step], names: Collection[str]) -> None:
    present = list(dict.fromkeys(step.name for step in passes_in(steps)))
    for name in names:
        if name not in present:
            hint = suggestion(str(name), present) or f" (its passes: {', '.join(present) or 'none'})"
            raise PipelineError(f"the pipeline has no pass '{name}'{hint}")
