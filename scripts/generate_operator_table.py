"""Writes docs/operators.md from the registered definitions and the dialect's schemas."""

import inspect
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import onnx.defs

from glow.dialects.onnx.schemas import pinned_opset, schema_of
from glow.frontends.onnx.upgrade import OLDEST_OPSET
from glow.operators.registry import Definition, definitions

PAGE = Path(__file__).parent.parent / "docs" / "operators.md"
WIDTH = 120
IMPORTED = ("Constant", "Scatter", "Upsample")
"""These need no definition: the importer makes a constant, or the operator that took the place of the old one."""
INTRODUCTION = """\
# Operators

`make docs` writes this page from the code. Glow reads opsets {oldest} to {newest}, and brings every node to the form of
opset {newest}. A model with any operator that is not defined is refused, with a list of them all. To add one, see
[Custom operators](custom-operators.md).

An attribute under "Default only" is refused at any other value. Those under "No effect" are accepted and not used. The
node cases of ONNX that fail are listed, with reasons, in test/conformance/expected_failures/.
"""


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in sorted(names))


def _standard_operators() -> dict[str, set[int]]:
    """The opsets in which each operator changed."""
    versions = defaultdict(set)
    for schema in onnx.defs.get_all_schemas_with_history():
        if schema.domain == "" and schema.since_version <= pinned_opset() and not schema.deprecated:
            versions[schema.name].add(schema.since_version)
    return dict(sorted(versions.items()))


def _standard_rows(defined: dict[str, Definition]) -> Iterator[str]:
    for name, versions in _standard_operators().items():
        if name in defined and (schema := schema_of(name)) is not None:
            used, ignored = defined[name].keywords, defined[name].ignored
            fixed = schema.attributes.keys() - {*used, *ignored}
            since = max(min(versions), OLDEST_OPSET)
            yield f"| {name} | {since} | {_listed(used)} | {_listed(fixed)} | {_listed(ignored)} |"


def _custom_rows(defined: dict[str, Definition]) -> Iterator[str]:
    for name, definition in sorted(defined.items()):
        # The domain "glow" is for what passes write, and not for models.
        if schema_of(name) is None and not name.startswith("glow."):
            inputs = len(inspect.signature(definition.function).parameters) - len(definition.keywords)
            yield f"| {name} | {inputs} | {_listed(definition.keywords)} | {_listed(definition.ignored)} |"


def page() -> str:
    defined, standard = definitions(), _standard_operators()
    missing = [name for name in standard if name not in defined and name not in IMPORTED]
    lines = [
        INTRODUCTION.format(oldest=OLDEST_OPSET, newest=pinned_opset()),
        "## ai.onnx\n",
        f"{len(standard) - len(missing)} of the {len(standard)} operators are supported. "
        f"The importer itself handles {', '.join(IMPORTED)}.\n",
        "| Operator | From opset | Attributes | Default only | No effect |\n|---|---|---|---|---|",
        *_standard_rows(defined),
        "\n## Not supported\n",
        textwrap.fill(
            f"{', '.join(missing)}, and the domains ai.onnx.ml and ai.onnx.preview with its training.", WIDTH
        ),
        "\n## ONNX Runtime's operators\n",
        "A node with more inputs or other attributes than these is refused.\n",
        "| Operator | Inputs | Attributes | No effect |\n|---|---|---|---|",
        *_custom_rows(defined),
    ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
