"""Runs a transform script. A handle stands for a list of the payload's ops, and a parameter for attributes."""

from __future__ import annotations

import inspect
import pkgutil
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any

from xdsl.dialects.builtin import DYNAMIC_INDEX, UnitAttr
from xdsl.ir import Attribute, Block, Operation, SSAValue

from glow import transforms
from glow.dialects.attributes import from_attribute
from glow.dialects.locations import describe, located
from glow.dialects.schedule import SCHEDULE_ATTRIBUTE
from glow.dialects.shapes import dim_of
from glow.dialects.structured import Structured
from glow.dialects.transform.ops import OpType
from glow.dialects.transform.syntax import DERIVED
from glow.dialects.types import INDEX
from glow.support.errors import IRError, suggestion
from glow.transforms.base import TRANSFORMATIONS, Refused, Transformation, require

Payload = list[Any]
Command = Callable[["Interpreter", Operation, list[Payload]], Sequence[Payload]]
COMMANDS: dict[str, Command] = {}
"""The ops that work on whole handles, where a transformation works on one op at a time."""
MAX_CALLS = 32
"""Sequences that include each other."""


class ScriptError(IRError):
    """An op of a script could not be applied, and the payload is still valid."""


def command(*names: str) -> Callable[[Command], Command]:
    def register(function: Command) -> Command:
        COMMANDS.update((f"transform.{name}", function) for name in names)
        return function

    return register


@cache
def _load_transformations() -> None:
    for module in pkgutil.walk_packages(transforms.__path__, f"{transforms.__name__}."):
        import_module(module.name)


class Interpreter:
    def __init__(self, skipped: Collection[str] = (), run_pass: Callable[[str, Operation], None] | None = None) -> None:
        """It passes over the ops whose names are in `skipped`. `run_pass` takes the text of a pass, and an op."""
        _load_transformations()
        self.skipped, self.run_pass = skipped, run_pass
        self._handles: dict[SSAValue, Payload] = {}
        self._consumers: dict[SSAValue, Operation] = {}
        self._depth = 0

    def run(self, body: Block, arguments: Sequence[Payload], until: Operation | None = None) -> list[Payload]:
        """Runs a sequence, or its ops up to and with `until`, and gives what it yields."""
        owner = body.parent_op()
        if len(arguments) != len(body.args) or self._depth >= MAX_CALLS:
            assert owner is not None
            reason = f"takes {len(body.args)} handles, and gets {len(arguments)}"
            raise IRError(located(owner, "includes itself" if self._depth >= MAX_CALLS else reason))
        self._bind(body.args, arguments)
        self._depth += 1
        try:
            for op in body.ops:
                if op.name == "transform.yield":
                    return self._operands(op)
                if op.name not in self.skipped:
                    self._step(op)
                if op is until:
                    break
        finally:
            self._depth -= 1
        return []

    def _step(self, op: Operation) -> None:
        operands = self._operands(op)
        try:
            if op.name in COMMANDS:
                results = COMMANDS[op.name](self, op, operands)
            else:
                require(op.name in TRANSFORMATIONS, "Glow does not have this transformation here")
                results = self._transform(op, TRANSFORMATIONS[op.name], operands)
            require(len(results) == len(op.results), f"it gives {len(results)} handles, not {len(op.results)}")
            for result, payload in zip(op.results, results):
                _check_type(result.type, payload)
        except Refused as refusal:
            raise ScriptError(located(op, f"cannot be applied: {refusal}")) from None
        self._bind(op.results, results)

    def _bind(self, handles: Sequence[SSAValue], payloads: Sequence[Payload]) -> None:
        for handle, payload in zip(handles, payloads):
            self._handles[handle] = list(payload)
            self._consumers.pop(handle, None)

    def _operands(self, op: Operation) -> list[Payload]:
        """An op that was erased as dead has left its handles."""
        for position, handle in enumerate(op.operands):
            if handle in self._consumers:
                message = located(op, f"cannot use operand #{position}, since the ops of that handle were consumed")
                raise IRError(_with_note(message, self._consumers[handle], "this op consumed them"))
        return [[x for x in self._handles[handle] if not _is_erased(x)] for handle in op.operands]

    def consume(self, consumer: Operation, ops: Sequence[Operation]) -> None:
        """Every handle to one of these ops, or to an op inside one, becomes invalid."""
        gone = set(ops)
        for handle, payload in list(self._handles.items()):
            if any(isinstance(op, Operation) and _is_within(op, gone) for op in payload):
                self._consumers[handle] = consumer
                del self._handles[handle]
        for op in ops:
            op.attributes.pop(SCHEDULE_ATTRIBUTE, None)

    def _transform(self, op: Operation, transformation: Transformation, operands: list[Payload]) -> list[Payload]:
        targets, *others = operands
        require(all(isinstance(target, Operation) for target in targets), "its operand is a parameter, not a handle")
        require(not transformation.consumes or len(set(targets)) == len(targets), "its handle holds an op twice")
        results: list[Payload] = [[] for _ in op.results]
        if transformation.consumes:
            self.consume(op, targets)
        for number, target in enumerate(targets):
            arguments = _arguments(op, transformation, [_size(x, number, len(targets)) for x in others])
            with blaming(op, target):
                made = transformation.function(_view(target, transformation), **arguments)
            parts = made if isinstance(made, tuple) else () if made is None else (made,)
            require(len(parts) == len(results), f"it gives {len(parts)} handles, not {len(results)}")
            for handle, part in zip(results, parts):
                handle += part if isinstance(part, list) else [] if part is None else [part]
        return results


@contextmanager
def blaming(op: Operation, target: Operation) -> Iterator[None]:
    """Turns a refusal into an error at the script's op, with a note on the payload's."""
    try:
        yield
    except Refused as refusal:
        message = located(op, f"cannot be applied to '{target.name}': {refusal}")
        raise ScriptError(_with_note(message, target, "this is the op")) from None


def _with_note(message: str, op: Operation, note: str) -> str:
    where = describe(op.location)
    return f"{message}\n{where}: note: {note}" if where else message


def _is_within(op: Operation | None, ancestors: Collection[Operation]) -> bool:
    while op is not None and op not in ancestors:
        op = op.parent_op()
    return op is not None


def _is_erased(item: object) -> bool:
    return isinstance(item, Operation) and getattr(item.get_toplevel_object(), "name", "") != "builtin.module"


def _check_type(type: Attribute, payload: Payload) -> None:
    if isinstance(type, OpType):
        for op in payload:
            require(op.name == type.data, f"'{op.name}' does not fit a handle of type {type}")


def _view(target: Operation, transformation: Transformation) -> Structured | Operation:
    if transformation.target == "structured":
        structured = Structured.of(target)
        require(structured is not None, "it is not a structured op")
        return structured or target
    require(transformation.target in ("any", target.name), f"it is not an {transformation.target}")
    return target


def _size(payload: Payload, number: int, count: int) -> Any:
    """What a parameter, or a handle to ops that compute an index, says for one of so many targets."""
    require(len(payload) in (1, count), f"a size has {len(payload)} values, and there are {count} ops")
    item = payload[number if len(payload) > 1 else 0]
    if isinstance(item, Attribute):
        require(type(from_attribute(item)) is int, f"{item} is not a size")
        return from_attribute(item)
    require(item.result_types == (INDEX,), f"'{item.name}' does not compute an index")
    return dim_of(item.results[0])


def _arguments(op: Operation, transformation: Transformation, dynamic: list[Any]) -> dict[str, Any]:
    parameters, sizes = _parameters(transformation.function), iter(dynamic)
    arguments: dict[str, Any] = {}
    for key, attribute in op.properties.items():
        if key in transformation.ignored or key in DERIVED:
            continue
        name = transformation.parameters.get(key, key)
        require(name in parameters, f"it has no attribute '{key}'{suggestion(key, parameters)}")
        value = True if isinstance(attribute, UnitAttr) else from_attribute(attribute)
        wanted = str(parameters[name].annotation)
        require(_is_of_kind(value, wanted), f"{attribute} does not suit its attribute '{key}'")
        if isinstance(value, list):
            value = [next(sizes, None) if entry == DYNAMIC_INDEX else entry for entry in value]
            require("Sequence[int]" not in wanted or all(isinstance(x, int) for x in value), "the sizes must be static")
        arguments[name] = value
    for name, parameter in parameters.items():
        require(name in arguments or parameter.default is not parameter.empty, f"it needs the attribute '{name}'")
    return arguments


@cache
def _parameters(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    return dict(list(inspect.signature(function).parameters.items())[1:])


def _is_of_kind(value: object, annotation: str) -> bool:
    _, is_list, item = annotation.partition("Sequence[")
    if is_list:
        return isinstance(value, list) and all(_is_of_kind(entry, item) for entry in value)
    kinds: dict[str, tuple[type, ...]] = {"int": (int,), "float": (int, float), "bool": (bool,), "str": (str,)}
    return next((type(value) in accepted for name, accepted in kinds.items() if name in annotation), True)
