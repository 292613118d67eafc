"""What every transformation shares: how it refuses, and how it becomes an op of the transform dialect."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any, Literal, TypeVar, cast

from xdsl.ir import Operation

from glow.dialects.structured import Structured
from glow.dialects.transform.ops import OF_A_PLUGIN, SYNTAX, new_op_class
from glow.runtime.plugins import is_from_plugin
from glow.support.errors import PluginError

__all__ = ["Refused", "require", "transformation"]

Function = TypeVar("Function", bound=Callable[..., Any])
Target = Literal["structured", "scf.for", "scf.forall", "gpu.launch", "any"]


class Refused(Exception):
    """Says why a transformation is illegal here. It is raised before anything has changed.

    >>> unroll(loop, 0)
    Traceback (most recent call last):
    glow.transforms.base.Refused: the factor must be at least 1
    """


def require(condition: object, reason: str) -> None:
    """Raises `Refused` with the reason unless the condition holds.

    >>> require(loop.results, "it carries nothing")
    Traceback (most recent call last):
    glow.transforms.base.Refused: it carries nothing
    """
    if not condition:
        raise Refused(reason)


@dataclass(frozen=True)
class Transformation:
    function: Callable[..., Any]
    target: Target
    consumes: bool
    parameters: Mapping[str, str]
    """By the name of an attribute of the op, the function's parameter, where the two differ."""
    ignored: Collection[str]


TRANSFORMATIONS: dict[str, Transformation] = {}
"""Glow's own. That of a plugin is known only to its op's class, and so only where the plugin has been loaded."""


def transformation_of(op: Operation) -> Transformation | None:
    return getattr(op, "transformation", None) or TRANSFORMATIONS.get(op.name)


def transformation(
    name: str,
    on: Target = "structured",
    consumes: bool = True,
    ignoring: Collection[str] = (),
    **attributes: str,
) -> Callable[[Function], Function]:
    """Makes a function the meaning of the op `transform.<name>`.

    The function is called for each op of the first handle. The op's attributes are its keyword arguments, and
    `attributes` has the name of the attribute for each parameter that is called otherwise. It returns what goes into
    each resulting handle: an op, a list of ops or None. If it `consumes` its op, the handles to that become invalid.

    >>> @transformation("toy.unroll_twice", on="scf.for")
    ... def unroll_twice(loop):
    ...     unroll(loop, 2)
    """

    def register(function: Function) -> Function:
        parameters = {attribute: parameter for parameter, attribute in attributes.items()}
        meaning = Transformation(function, on, consumes, parameters, ignoring)
        if is_from_plugin(function):
            vars(function)["transform_op"] = _op_of_plugin(name, meaning)
        else:
            TRANSFORMATIONS[f"transform.{name}"] = meaning
        return _also_taking_ops(function) if on == "structured" else function

    return register


def _also_taking_ops(function: Function) -> Function:
    """A pass may call it with the op itself, in place of its `Structured`."""

    @wraps(function)
    def viewing(op: Structured | Operation, *arguments: object, **keywords: object) -> object:
        return function(require_structured(op) if isinstance(op, Operation) else op, *arguments, **keywords)

    return cast(Function, viewing)


def _op_of_plugin(name: str, meaning: Transformation) -> type[Operation]:
    own = name.removeprefix("transform.")
    if own in (*SYNTAX, "named_sequence"):
        raise PluginError(f"there is an op 'transform.{own}' already; rename the transformation")
    kind = new_op_class(own, OF_A_PLUGIN)
    return type(kind.__name__, (kind,), {"transformation": meaning, "__module__": meaning.function.__module__})


def for_each_loop(op: Structured, given: Sequence[Any], what: str = "sizes") -> list[Any]:
    """A list with an entry for each of the op's loops. Those that are left out at the end are 0."""
    count = len(op.extents)
    require(len(given) <= count, f"it has {count} loops, and {len(given)} {what} are given")
    require(all(not isinstance(size, int) or size >= 0 for size in given), f"one of the {what} is negative")
    return [*given, *[0] * (count - len(given))]


def require_structured(op: Operation) -> Structured:
    structured = Structured.of(op)
    if structured is None:
        raise Refused("it is not a structured op")
    return structured


def require_loop(op: Structured, position: int) -> None:
    require(position in range(len(op.extents)), f"it has no loop {position}, since it has {len(op.extents)} loops")


def require_plain(op: Structured) -> None:
    require(op.has_plain_body, "its body holds more than arithmetic and loads")


def require_regular(op: Structured) -> None:
    require_plain(op)
    require(op.is_regular, "it needs one output, of which each point of the parallel loops writes its own element")


def require_reorderable(op: Structured) -> str:
    """Gives the name of the op that combines the terms."""
    if op.combiner is None:
        raise Refused("that would reorder the terms of a reduction that is not a sum, a product, a maximum or such")
    return op.combiner[0]
