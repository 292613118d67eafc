"""Local rewrites, each a small function called a pattern, and the driver that applies them.

    @pattern("onnx.Neg")
    def cancel_negations(outer: Operation) -> Outcome:
        inner = producer(outer.operands[0], "onnx.Neg")
        if inner is None:
            return None
        if inner.operands[0].type != outer.results[0].type:
            raise Declined("stays: its result has another type")
        return inner.operands[0]

    apply_patterns(function, [cancel_negations])

A pattern looks at one op. It emits what it needs before that op, and returns the values that replace the op's results.
It returns None if the op is not what it looks for, and raises `Declined` if a user would want to know why the op stays.
It erases nothing: the driver erases the op, whatever only the op used, and whatever was emitted in vain.
"""

from collections import OrderedDict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import wraps
from typing import Any

from xdsl.ir import Operation, OpResult, SSAValue

from glow.dialects.context import STANDARD_DIALECTS, find_op_class, similar_op_names
from glow.dialects.locations import located
from glow.dialects.remarks import remark
from glow.dialects.rewriting import is_dead, ops_in, replace
from glow.runtime.plugins import is_from_plugin
from glow.support.errors import EmitError, IRError, suggestion

__all__ = ["CHANGED_IN_PLACE", "Declined", "Outcome", "apply_patterns", "pattern"]

Outcome = Operation | SSAValue | Sequence[SSAValue] | Mapping[SSAValue, SSAValue] | None
"""What replaces the op's results. A pattern that replaces those of other ops maps each old value to the new one.

>>> def drop_abs(op) -> Outcome:
...     return op.operands[0] if op.name == "linalg.abs" else None
"""
Pattern = Callable[[Operation], Outcome]

CHANGED_IN_PLACE: Outcome = {}
"""The outcome of a pattern that edited its op and replaced no value.

>>> def mark(op):
...     if op.name == "scf.for" and "seen" not in op.attributes:
...         op.attributes["seen"] = to_attribute(True)
...         return CHANGED_IN_PLACE
>>> apply_patterns(function, [mark])
True
"""
MAX_REWRITES_PER_OP = 100
"""Patterns that need more than this on average are taken to undo each other."""


class Declined(Exception):
    """Says why a pattern leaves its op alone. The message becomes a remark, after the op's name.

    >>> @pattern("scf.for")
    ... def never(op):
    ...     raise Declined("stays: it is too short")
    >>> apply_patterns(function, [never])
    False
    """


def pattern(root: str | Callable[[Operation], Any], *others: str) -> Callable[[Callable[[Any], Outcome]], Pattern]:
    """Makes a pattern of a function, for the ops that have one of these names.

    In place of names it takes a view, such as `Structured.of`. The function then gets each view that is not None.

    >>> @pattern(Structured.of)
    ... def show_sums(op):
    ...     if op.sums_floats:
    ...         print(op.op.name)
    >>> _ = apply_patterns(function, [show_sums])
    linalg.matmul
    """
    names = {root, *others}

    def named(op: Operation) -> Operation | None:
        return op if op.name in names else None

    view = named if isinstance(root, str) else root

    def decorate(rewrite: Callable[[Any], Outcome]) -> Pattern:
        if isinstance(root, str) and is_from_plugin(rewrite):
            _check_spelling([root, *others])

        @wraps(rewrite)
        def attempt(op: Operation) -> Outcome:
            matched = view(op)
            return None if matched is None else rewrite(matched)

        return attempt

    return decorate


def _check_spelling(names: Sequence[str]) -> None:
    """A pattern for a misspelt name would never apply. The ops of a plugin's dialect are not known yet."""
    for name in names:
        dialect, dot, _ = name.partition(".")
        if (not dot or dialect in ("onnx", *STANDARD_DIALECTS)) and find_op_class(name) is None:
            raise EmitError(f"there is no op '{name}'{suggestion(name, similar_op_names(name))}")


def apply_patterns(
    root: Operation, patterns: Sequence[Pattern], *, visit_new_ops: bool = True, enter_bodies: bool = False
) -> bool:
    """Applies the patterns inside `root` until none applies, erases dead ops, and gives whether any applied.

    Producers are visited before their users, and the first pattern that applies to an op wins. The bodies of structured
    ops and pads are entered only on request. Patterns that do all their work in one step need not visit new ops.

    >>> apply_patterns(function, [pattern("linalg.abs")(lambda op: op.operands[0])])
    True
    >>> absolute in ops_in(function)
    False
    """
    return _Driver(root, patterns, visit_new_ops, enter_bodies).run()


class _Driver:
    def __init__(self, root: Operation, patterns: Sequence[Pattern], visit_new_ops: bool, enter_bodies: bool) -> None:
        self.ops_in = _all_ops_in if enter_bodies else ops_in
        self.root = root
        self.patterns = patterns
        self.worklist = OrderedDict.fromkeys(_without_dead(self.ops_in(root)))
        self.known = set(self.worklist)
        """Any other op has just been emitted."""
        self.visitable = self.known if visit_new_ops else set(self.known)
        self.reasons: dict[Operation, list[str]] = {}

    def run(self) -> bool:
        limit = MAX_REWRITES_PER_OP * len(self.worklist)
        rewrites = 0
        while self.worklist:
            op, _ = self.worklist.popitem(last=False)
            if op.parent is not None and self._rewrite(op):
                rewrites += 1
                if rewrites > limit:
                    raise IRError(located(op, "is rewritten without end: one pattern undoes another, or itself"))
        if rewrites or self.reasons:
            # This finds what was emitted elsewhere in vain, and what only the region of an erased op used.
            _without_dead(self.ops_in(self.root))
        for op, reasons in self.reasons.items():
            if op.parent is not None:
                for reason in reasons:
                    remark(op, reason)
        return rewrites > 0

    def _rewrite(self, op: Operation) -> bool:
        self.reasons.pop(op, None)
        operands = tuple(op.operands)
        for attempt in self.patterns:
            try:
                outcome = attempt(op)
            except Declined as declined:
                self.reasons.setdefault(op, []).append(str(declined))
                outcome = None
            if outcome is not None:
                self._commit(op, outcome)
                self._release(operands)
                return True
            if op.prev_op not in self.known:
                self._visit_next(_without_dead(self._emitted_before(op)))
        return False

    def _commit(self, op: Operation, outcome: Outcome) -> None:
        emitted = self._emitted_before(op)
        if isinstance(outcome, Mapping):
            self._visit_users(op.results)
            emitted.append(op)
            for old, new in outcome.items():
                if isinstance(old, OpResult):
                    emitted += self._emitted_before(old.op)
                self._visit_users([old])
                old.replace_all_uses_with(new)
            self._release(outcome)
        else:
            self._visit_users(op.results)
            replace(op, _as_values(op, outcome))
        self._visit_next(_without_dead(emitted))

    def _emitted_before(self, op: Operation) -> list[Operation]:
        emitted: list[Operation] = []
        previous = op.prev_op
        while previous is not None and previous not in self.known:
            emitted.append(previous)
            previous = previous.prev_op
        return [each for outer in reversed(emitted) for each in (outer, *self.ops_in(outer))]

    def _visit_next(self, ops: Sequence[Operation]) -> None:
        self.known.update(ops)
        for op in reversed(ops):
            if op in self.visitable:
                self.worklist[op] = None
                self.worklist.move_to_end(op, last=False)

    def _visit_users(self, values: Iterable[SSAValue]) -> None:
        for value in values:
            for use in value.uses:
                if use.operation in self.visitable:
                    self.worklist[use.operation] = None

    def _release(self, values: Iterable[SSAValue]) -> None:
        """These values may have lost a user. Dead producers go, and a user that is now the only one gets a new try."""
        released = list(values)
        while released:
            value = released.pop()
            if value.has_one_use():
                self._visit_users([value])
            elif isinstance(value, OpResult) and value.op.parent is not None and is_dead(value.op):
                released += value.op.operands
                replace(value.op)


def _as_values(op: Operation, outcome: object) -> Sequence[SSAValue]:
    """An op stands for its results."""
    given = outcome.results if isinstance(outcome, Operation) else outcome
    values: Sequence[Any] = given if isinstance(given, Sequence) else [given]
    if not all(isinstance(value, SSAValue) for value in values):
        raise EmitError(located(op, f"cannot be replaced by {outcome!r}: a pattern returns values, or None"))
    if any(result.first_use for result in op.results[len(values) :]):
        raise EmitError(located(op, f"has {len(op.results)} results, and its pattern gives {len(values)} values"))
    return values


def _all_ops_in(op: Operation) -> list[Operation]:
    return list(op.walk())[1:]


def _without_dead(ops: Sequence[Operation]) -> list[Operation]:
    """Erases the dead ones among these ops, which come in order, and gives the others."""
    for op in reversed(ops):
        if op.parent is not None and is_dead(op):
            replace(op)
    return [op for op in ops if op.parent is not None]
