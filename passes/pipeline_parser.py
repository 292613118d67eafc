"""Parses a pass pipeline, written as for `mlir-opt`: `builtin.module(func.func(cse),glow-to-llvm{cpu=haswell})`."""

import dataclasses
import typing
from collections.abc import Sequence
from functools import cache
from typing import Any

from lark import Lark, Token, Tree, UnexpectedInput
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from glow.dialects.context import new_context
from glow.passes.manager import Nested, Step, can_run_on, expanded
from glow.passes.registry import Registry
from glow.support.errors import PipelineError, suggestion

GRAMMAR = r"""
steps: (step ("," step)*)?
?step: NAME "(" steps ")"       -> nested
     | NAME ("{" option* "}")?  -> single
option: NAME ("=" values)?
?values: value ("," value)*           -> items
       | "{" (value ("," value)*)? "}"  -> items
?value: WORD | QUOTED

NAME: /[A-Za-z_][\w.-]*/
WORD: /[^\s,{}"'=()]+/
QUOTED: /"[^"]*"|'[^']*'/
%ignore /\s+/
"""
MAX_NESTING = 32


@cache
def _parser() -> Lark:
    return Lark(GRAMMAR, start="steps", parser="lalr")


def parse_pipeline(text: str, registry: Registry) -> list[Step]:
    """The steps to run on a module. The outer `builtin.module(...)` may be left off."""
    try:
        tree = _parser().parse(text)
    except UnexpectedInput as error:
        found = getattr(error, "token", None)
        if found is not None and found.type == "$END":
            raise _error(text, len(text.rstrip()), "it ends too early") from None
        position = error.pos_in_stream or 0
        raise _error(text, position, f"unexpected '{found or text[position]}'") from None
    children: Any = tree.children
    if len(children) == 1 and children[0].data == "nested" and children[0].children[0] in (ModuleOp.name, "any"):
        tree = children[0].children[1]
    return _Reader(text, registry).steps(tree, ModuleOp.name, 0)


def _error(text: str, position: int, message: str) -> PipelineError:
    line = " ".join(text.splitlines())
    return PipelineError(f"invalid pass pipeline at column {position + 1}: {message}\n{line}\n{' ' * position}^")


@dataclasses.dataclass(frozen=True)
class _Reader:
    text: str
    registry: Registry

    def error(self, token: Token, message: str) -> PipelineError:
        return _error(self.text, token.start_pos or 0, message)

    def steps(self, tree: Tree[Any], anchor: str, depth: int) -> list[Step]:
        return [self.step(child, anchor, depth) for child in tree.children]

    def step(self, tree: Any, anchor: str, depth: int) -> Step:
        name, *rest = tree.children
        if tree.data == "nested":
            if name != "any" and new_context().get_optional_op(name) is None:
                raise self.error(name, f"unknown op '{name}'{suggestion(name, ['builtin.module', 'func.func'])}")
            if depth == MAX_NESTING:
                raise self.error(name, f"it is nested more than {MAX_NESTING} deep")
            return Nested(str(name), tuple(self.steps(rest[0], name, depth + 1)))
        if name not in self.registry:
            raise self.error(name, f"unknown pass '{name}'{suggestion(name, self.registry)}")
        step = self.instantiate(self.registry[name](), name, rest)
        if not all(isinstance(inner, Nested) or can_run_on(inner, anchor) for inner in expanded([step])):
            raise self.error(name, f"'{name}' cannot be nested in {anchor}; put it directly in builtin.module")
        return step

    def instantiate(self, kind: type[ModulePass], name: Token, options: Sequence[Any]) -> ModulePass:
        fields = {field.name.replace("_", "-"): field for field in dataclasses.fields(kind) if field.init}
        types = typing.get_type_hints(kind) if options else {}
        values: dict[str, object] = {}
        for key, *given in (option.children for option in options):
            field = fields.get(key.replace("_", "-"))
            if field is None:
                known = f" (its options: {', '.join(fields) or 'none'})"
                raise self.error(key, f"'{name}' has no option '{key}'{suggestion(key, fields) or known}")
            words = (
                [word[1:-1] if word.type == "QUOTED" else str(word) for word in given[0].children] if given else None
            )
            try:
                values[field.name] = _convert(["true"] if words is None else words, types[field.name])
            except ValueError as expected:
                raise self.error(key, f"option '{key}' of '{name}' takes {expected}") from None
        for key, field in fields.items():
            if field.name not in values and field.default is field.default_factory is dataclasses.MISSING:
                raise self.error(name, f"'{name}' needs the option '{key}'")
        return kind(**values)


def _convert(words: Sequence[str], type: Any) -> object:
    """Raises ValueError with a description of what was expected."""
    origin, arguments = typing.get_origin(type), typing.get_args(type)
    if origin in (tuple, list):
        return origin(_convert([word], arguments[0]) for word in words)
    if origin is typing.Literal:
        choices = {str(choice): choice for choice in arguments}
        if len(words) != 1 or words[0] not in choices:
            raise ValueError(f"one of {', '.join(choices)}")
        return choices[words[0]]
    if arguments:
        return _convert(words, arguments[0])
    if len(words) != 1:
        raise ValueError("a single value")
    if type is bool:
        if words[0].lower() not in ("true", "false", "1", "0"):
            raise ValueError("true or false")
        return words[0].lower() in ("true", "1")
    try:
        return type(words[0])
    except (ValueError, TypeError):
        raise ValueError({int: "an integer", float: "a number"}.get(type, f"a {type.__name__}")) from None
