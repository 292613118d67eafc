"""What a pass says about itself, in its docstring and its fields. `--list-passes` and docs/passes.md come from here."""

import dataclasses
import inspect

from xdsl.passes import ModulePass

from glow.passes.manager.pipeline_parser import format_value, options_of


def description_of(kind: type[ModulePass]) -> str:
    text = inspect.cleandoc(vars(kind).get("__doc__") or "")
    # A dataclass without a docstring gets its signature as one.
    return "" if text.startswith(f"{kind.__name__}(") else text


def summary_of(kind: type[ModulePass]) -> str:
    """The first paragraph, on one line."""
    return " ".join(description_of(kind).partition("\n\n")[0].split())


def usage_of(kind: type[ModulePass]) -> str:
    """The name with the options and their defaults, as in `glow-to-llvm{cpu="" opt-level=2}`."""
    options = [
        f"{key}={'...' if field.default in (dataclasses.MISSING, None) else format_value(field.default)}"
        for key, field in options_of(kind).items()
    ]
    return f"{kind.name}{{{' '.join(options)}}}" if options else kind.name
