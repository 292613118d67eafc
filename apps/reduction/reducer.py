"""Shrinks a module for as long as it stays interesting."""

from collections.abc import Callable, Iterator, Sequence

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.traits import IsTerminator

from glow.apps.reduction.removal import is_source, remove_ops
from glow.dialects.verifier import verify
from glow.support.errors import GlowError

IsInteresting = Callable[[ModuleOp], bool]


def reductions(module: ModuleOp, is_interesting: IsInteresting) -> Iterator[ModuleOp]:
    """Ever smaller valid modules that are interesting. In the last, no single op can be removed.

    Outer ops go before inner ones, and large runs of them before small ones. Where one op is to blame, that is a
    binary search, which takes one or two tests for each halving.
    """
    while True:
        start = module
        for new_arguments in (True, False):
            depth = 0
            while depth <= max(map(_depth, module.walk())):
                for smaller in _sweep(module, depth, new_arguments, is_interesting):
                    yield (module := smaller)
                depth += 1
        if module is start:
            return


def _sweep(module: ModuleOp, depth: int, new_arguments: bool, is_interesting: IsInteresting) -> Iterator[ModuleOp]:
    length = len(_removable(module, depth))
    while length:
        length = (length + 1) // 2
        # Going backwards keeps the positions of the ops that are yet to be tried.
        end = count = len(_removable(module, depth))
        while end > 0:
            start = max(end - length, 0)
            removes_all = length > 1 and end - start == count
            candidate = None if removes_all else _without(module, depth, slice(start, end), new_arguments)
            if candidate is not None and is_interesting(candidate):
                yield (module := candidate)
                count = len(_removable(module, depth))
            end = min(start, count)
        if length == 1:
            return


def _without(module: ModuleOp, depth: int, run: slice, new_arguments: bool) -> ModuleOp | None:
    """None if those ops cannot go."""
    candidate = module.clone()
    try:
        if not remove_ops(candidate, _removable(candidate, depth)[run], new_arguments):
            return None
        verify(candidate)
    except GlowError:
        return None
    return candidate if candidate.body.block.first_op else None


def _removable(module: ModuleOp, depth: int) -> Sequence[Operation]:
    """A constant that is in use goes with its last user."""
    ops = (op for op in module.walk() if op is not module and _depth(op) == depth and not op.has_trait(IsTerminator))
    return [op for op in ops if not (is_source(op) and any(result.first_use for result in op.results))]


def _depth(op: Operation) -> int:
    parent = op.parent_op()
    return -1 if parent is None else _depth(parent) + 1
