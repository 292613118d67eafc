"""Lets the nodes of repeated layers share what they compute from the same operands, such as a mask."""

import functools
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

from glow.operators.facts import local_facts, visible_facts

Function = TypeVar("Function", bound=Callable[..., Any])


def shared(function: Function) -> Function:
    """A part of a definition that is emitted once for the same tensors and sizes, and whose result is then reused.

    It must draw no random numbers, and must not be called for an element of `generate` or `reduce`.
    """

    @functools.wraps(function)
    def once(*arguments: Hashable) -> object:
        key = (function, *arguments)
        for facts in visible_facts():
            if key in facts.results:
                return facts.results[key]
        result = local_facts().results[key] = function(*arguments)
        return result

    return cast(Function, once)
