"""Rewrites of rare ops as common ones. Each dialect has a file, which is loaded when an op of that dialect is met.

    @decomposes("tensor.rank")
    def _rank(op: Operation) -> Outcome:
        return Emitter.at(op).index(rank(op.operands[0].type))

A decomposition is a pattern (see `glow.dialects.patterns`), and what it emits is decomposed in turn.
"""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from xdsl.ir import Operation

from glow.dialects.patterns import Outcome, Pattern, apply_patterns

Condition = Callable[[Operation], object]

_DECOMPOSITIONS: dict[str, list[tuple[Condition, Pattern]]] = {}


def decomposes(*names: str, when: Condition = lambda _: True) -> Callable[[Callable[[Any], Outcome]], Pattern]:
    """A common op that is rare only in some forms needs `when`, so that a module without those is not gone through."""

    def register(rewrite: Callable[[Any], Outcome]) -> Pattern:
        for name in names:
            _DECOMPOSITIONS.setdefault(name, []).append((when, rewrite))
        return rewrite

    return register


@cache
def _decompositions_of(name: str) -> list[tuple[Condition, Pattern]]:
    """In the order in which they are tried."""
    module = f"{__name__}.{name.partition('.')[0]}"
    if find_spec(module):
        import_module(module)
    return _DECOMPOSITIONS.get(name, [])


def decompose(root: Operation) -> None:
    if any(applies(op) for op in root.walk() for applies, _ in _decompositions_of(op.name)):
        apply_patterns(root, [_decomposed], enter_bodies=True)


def _decomposed(op: Operation) -> Outcome:
    outcomes = (rewrite(op) for applies, rewrite in _decompositions_of(op.name) if applies(op))
    return next((outcome for outcome in outcomes if outcome is not None), None)
