"""Runs a transform script. A handle stands for a list of the payload's ops, and a parameter for attributes."""

from __future__ import annotations

import pkgutil
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any

from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.traits import IsolatedFromAbove

from glow.dialects.locations import describe, located
from glow.dialects.schedule import SCHEDULE_ATTRIBUTE
from glow.dialects.structured import Structured
from glow.dialects.transform.ops import OpType
from glow.dialects.verifier import verify
from glow.runtime.plugins import is_crash, is_from_plugin, plugin_failure
from glow.support.errors import IRError
from glow.transforms.base import Refused, Transformation, require, require_structured, transformation_of
from glow.transforms.packing import as_structured
from glow.transforms.scripts.arguments import arguments_for, named_attributes, size_for

Payload = list[Any]
Command = Callable[..., Sequence[Payload]]
COMMANDS: dict[str, Command] = {}
"""The ops that work on whole handles, where a transformation works on one op at a time.

Each takes the interpreter, the script's op and the payloads of its operands, and then the op's attributes by name.
"""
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
def _load_transformations(package: str) -> None:
    for module in pkgutil.iter_modules(import_module(package).__path__, f"{package}."):
        import_module(module.name)


class Interpreter:
    def __init__(self, skipped: Collection[str] = (), run_pass: Callable[[str, Operation], None] | None = None) -> None:
        """It passes over the ops whose names are in `skipped`. `run_pass` takes the text of a pass, and an op."""
        _load_transformations("glow.transforms")
        import_module("glow.transforms.scripts.commands")
        self.skipped, self.run_pass = skipped, run_pass
        self._handles: dict[SSAValue, Payload] = {}
        self._consumers: dict[SSAValue, Operation] = {}
        self._depth = 0

    def run(
        self, body: Block, arguments: Sequence[Payload], until: Operation | None = None, suppress: bool = False
    ) -> list[Payload]:
        """Runs a sequence, or its ops up to and with `until`, and gives what it yields.

        With `suppress`, an op that is refused gives empty handles, and the next one runs.
        """
        owner = body.parent_op()
        if self._depth >= MAX_CALLS:
            assert owner is not None
            raise IRError(located(owner, "includes itself"))
        if len(arguments) != len(body.args):
            assert owner is not None
            raise IRError(located(owner, f"takes {len(body.args)} handles, and gets {len(arguments)}"))
        self._bind(body.args, arguments)
        self._depth += 1
        try:
            for op in body.ops:
                if op.name == "transform.yield":
                    return self._operands(op)
                if op.name not in self.skipped:
                    self._bind(op.results, self._attempt(op) if suppress else self._step(op))
                if op is until:
                    break
        finally:
            self._depth -= 1
        return []

    def _attempt(self, op: Operation) -> Sequence[Payload]:
        try:
            return self._step(op)
        except ScriptError:
            return [[] for _ in op.results]

    def _step(self, op: Operation) -> Sequence[Payload]:
        operands = self._operands(op)
        if op.name not in COMMANDS and transformation_of(op) is None:
            # Compiling for a CPU need not wait for these.
            _load_transformations("glow.transforms.gpu")
        try:
            if op.name in COMMANDS:
                arguments = arguments_for(COMMANDS[op.name], 3, named_attributes(op, {}, ()))
                results = COMMANDS[op.name](self, op, operands, **arguments)
            elif (transformation := transformation_of(op)) is not None:
                results = self._transform(op, transformation, operands)
            else:
                raise Refused("Glow does not have this transformation here")
            require(len(results) == len(op.results), f"it gives {len(results)} handles, not {len(op.results)}")
            for result, payload in zip(op.results, results):
                _check_type(result.type, payload)
        except Refused as refusal:
            raise ScriptError(located(op, f"cannot be applied: {refusal}")) from None
        return results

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
        targets, others = ops_of(operands[0]), operands[1:]
        attributes = named_attributes(op, transformation.parameters, transformation.ignored)
        if transformation.consumes:
            for number, target in enumerate(targets):
                require(not _is_within(target, targets[:number]), "its handle has an op twice, or after its parent")
            self.consume(op, targets)
        results: list[Payload] = [[] for _ in op.results]
        for number, target in enumerate(targets):
            if _is_erased(target):
                continue
            sizes = [size_for(targets, number, payload) for payload in others]
            arguments = arguments_for(transformation.function, 1, attributes, sizes)
            with blaming(op, target), _distrusting(op, target, transformation):
                made = _as_payloads(transformation.function(_view(target, transformation), **arguments))
            require(len(made) == len(results), f"it gives {len(made)} handles, not {len(results)}")
            for handle, payload in zip(results, made):
                handle += payload
        return results


def ops_of(payload: Payload) -> list[Operation]:
    require(all(isinstance(item, Operation) for item in payload), "its operand is a parameter, not a handle")
    return payload


def _as_payloads(returned: object) -> list[Payload]:
    """One for each handle that a transformation gives."""
    if returned is None:
        return []
    parts = returned if isinstance(returned, tuple) else (returned,)
    return [[part] if isinstance(part, Operation) else list(part or ()) for part in parts]


@contextmanager
def blaming(op: Operation, target: Operation) -> Iterator[None]:
    """Turns a refusal into an error at the script's op, with a note on the payload's."""
    try:
        yield
    except Refused as refusal:
        message = located(op, f"cannot be applied to '{target.name}': {refusal}")
        raise ScriptError(_with_note(message, target, "this is the op")) from None


@contextmanager
def _distrusting(op: Operation, target: Operation, transformation: Transformation) -> Iterator[None]:
    """A plugin's transformation that crashes, or leaves invalid IR, is named."""
    if not is_from_plugin(transformation.function):
        yield
        return
    scope = target
    while not scope.has_trait(IsolatedFromAbove) and (parent := scope.parent_op()) is not None:
        scope = parent
    try:
        yield
    except Exception as error:
        if is_crash(error) and not isinstance(error, Refused):
            raise plugin_failure(located(op, "failed"), error) from error
        raise
    try:
        verify(scope)
    except IRError as error:
        raise IRError(_with_note(f"{error} (after '{op.name}')", op, "this op made it")) from None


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
        for op in ops_of(payload):
            require(op.name == type.data, f"'{op.name}' does not fit a handle of type {type}")


def _view(target: Operation, transformation: Transformation) -> Structured | Operation:
    if transformation.target == "structured":
        return require_structured(as_structured(target))
    require(transformation.target in ("any", target.name), f"it is not an {transformation.target}")
    return target
