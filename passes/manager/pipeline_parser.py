"""Pass pipelines as `mlir-opt` writes them: `builtin.module(func.func(cse),glow-to-llvm{cpu=haswell})`."""

from __future__ import annotations

import dataclasses
import inspect
import re
import types
import typing
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from glow.passes.manager.equivalents import advice_on
from glow.passes.manager.plugins import load_plugins, plugin_failure
from glow.passes.manager.registry import Registry
from glow.passes.manager.runner import ANY, Nested, Step, can_run_on, passes_in
from glow.support.errors import GlowError, PipelineError, suggestion

if TYPE_CHECKING:
    from lark import Lark, Token, Tree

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
    from lark import Lark

    return Lark(GRAMMAR, start="steps", parser="lalr")


def parse_pipeline(text: str, registry: Registry, anchor: str = ModuleOp.name) -> list[Step]:
    """The steps to run on an op named `anchor`. The outer `builtin.module(...)` may be left off."""
    if not text.strip():
        return []
    # Without a pipeline, glow-opt need not wait for this import.
    from lark import UnexpectedInput

    try:
        tree = _parser().parse(text)
    except UnexpectedInput as error:
        found = getattr(error, "token", None)
        if found is not None and found.type == "$END":
            missing = next((close for open, close in ("{}", "()") if text.count(open) > text.count(close)), None)
            raise _error(
                text, len(text.rstrip()), f"expected '{missing}'" if missing else "it ends too early"
            ) from None
        position = error.pos_in_stream or 0
        raise _error(text, position, f"unexpected '{found or text[position]}'") from None
    children: Any = tree.children
    if len(children) == 1 and children[0].data == "nested" and children[0].children[0] in (anchor, ANY):
        tree = children[0].children[1]
    return _Reader(text, registry).steps(tree, anchor, 0)


def format_pipeline(steps: Sequence[Step], anchor: str = ModuleOp.name) -> str:
    """Text that parses to these steps."""
    parts = (format_pipeline(s.steps, s.anchor) if isinstance(s, Nested) else _format_pass(s) for s in steps)
    return f"{anchor}({','.join(parts)})"


def options_of(kind: type[ModulePass]) -> dict[str, dataclasses.Field[Any]]:
    return {field.name.replace("_", "-"): field for field in dataclasses.fields(kind) if field.init}


def _format_pass(step: ModulePass) -> str:
    options = [
        f"{key}={format_value(value)}"
        for key, field in options_of(type(step)).items()
        if (value := getattr(step, field.name)) != field.default
    ]
    return f"{step.name}{{{' '.join(options)}}}" if options else step.name


def format_value(value: object) -> str:
    if isinstance(value, tuple | list):
        return f"{{{','.join(map(format_value, value))}}}"
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return text if re.fullmatch(r"""[^\s,{}"'=()]+""", text) else f"'{text}'" if '"' in text else f'"{text}"'


def _error(text: str, position: int, message: str) -> PipelineError:
    line = re.sub(r"\s", " ", text)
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
            if _op_class(name) is None:
                raise self.error(name, f"unknown op '{name}'{suggestion(name, ['builtin.module', 'func.func'])}")
            if depth == MAX_NESTING:
                raise self.error(name, f"it is nested more than {MAX_NESTING} deep")
            return Nested(str(name), tuple(self.steps(rest[0], name, depth + 1)))
        if name not in self.registry:
            raise self.error(name, f"unknown pass '{name}'{advice_on(name) or suggestion(name, self.registry)}")
        step = self.instantiate(self.registry[name](), name, rest)
        if anchor != ModuleOp.name and not all(
            can_run_on(s, _op_class(anchor) or Operation) for s in passes_in([step])
        ):
            raise self.error(name, f"'{name}' cannot be nested in {anchor}; put it directly in builtin.module")
        return step

    def instantiate(self, kind: type[ModulePass], name: Token, options: Sequence[Any]) -> ModulePass:
        fields = options_of(kind)
        values: dict[str, object] = {}
        for key, *given in (option.children for option in options):
            field = fields.get(key.replace("_", "-"))
            if field is None:
                known = f" (its options: {', '.join(fields) or 'none'})"
                raise self.error(key, f"'{name}' has no option '{key}'{suggestion(key, fields) or known}")
            words = [w[1:-1] if w.type == "QUOTED" else str(w) for w in given[0].children] if given else None
            try:
                values[field.name] = _convert(words, _type_of(kind, field))
            except ValueError as expected:
                raise self.error(key, f"option '{key}' of '{name}' takes {expected}") from None
        for key, field in fields.items():
            if field.name not in values and field.default is field.default_factory is dataclasses.MISSING:
                raise self.error(name, f"'{name}' needs the option '{key}'")
        try:
            return kind(**values)
        except GlowError:
            raise
        except Exception as error:
            raise plugin_failure(f"cannot create the pass {name}", error) from error


def _op_class(anchor: str) -> type[Operation] | None:
    """`any` is checked as a function is. An op of a plugin file's dialect is taken on trust, like a function too."""
    if anchor in (ANY, FuncOp.name):
        return FuncOp
    context = load_plugins().new_context()
    dialect, dot, _ = anchor.partition(".")
    is_foreign = dot and dialect != "onnx" and not suggestion(dialect, context.registered_dialect_names)
    return context.get_optional_op(anchor) or (FuncOp if is_foreign else None)


def _type_of(kind: type[ModulePass], field: dataclasses.Field[Any]) -> Any:
    if not isinstance(field.type, str):
        return field.type
    owner = next(base for base in kind.__mro__ if field.name in inspect.get_annotations(base))
    return typing.get_type_hints(owner)[field.name]


def _convert(words: Sequence[str] | None, type: Any) -> object:
    """`words` is None for an option without a value. Raises ValueError with a description of what was expected."""
    origin, arguments = typing.get_origin(type), typing.get_args(type)
    if origin in (typing.Union, types.UnionType):
        *first, last = (argument for argument in arguments if argument is not types.NoneType)
        for choice in first:
            with suppress(ValueError):
                return _convert(words, choice)
        return _convert(words, last)
    if words is None:
        if type is not bool:
            raise ValueError("a value")
        return True
    if origin in (tuple, list, Sequence):
        return (list if origin is list else tuple)(_convert([word], arguments[0]) for word in words)
    if len(words) != 1:
        raise ValueError("a single value")
    if origin is typing.Literal:
        choices = {str(choice): choice for choice in arguments}
        if words[0] not in choices:
            raise ValueError(f"one of {', '.join(choices)}")
        return choices[words[0]]
    if type is bool:
        if words[0].lower() not in ("true", "false", "1", "0"):
            raise ValueError("true or false")
        return words[0].lower() in ("true", "1")
    try:
        return type(words[0])
    except (ValueError, TypeError):
        raise ValueError({int: "an integer", float: "a number"}.get(type, f"a {type.__name__}")) from None
