"""Writes docs/api.md from the docstrings of the names in each public module's `__all__`. `make docs` runs it."""

import ast
import itertools
import re
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "api.md"
SECTIONS = {
    "Passes and patterns": ("passes.base", "dialects.patterns", "dialects.remarks", "dialects.locations"),
    "Reading IR": (
        "dialects.types",
        "dialects.attributes",
        "dialects.weights",
        "dialects.index",
        "dialects.shapes",
        "dialects.module",
        "dialects.onnx.ops",
    ),
    "Building and editing IR": (
        "dialects.emitter",
        "operators.inference",
        "dialects.structured",
        "dialects.shaped",
        "dialects.rewriting",
    ),
    "Text, and checking IR": (
        "dialects.context",
        "dialects.text.parser",
        "dialects.text.printer",
        "dialects.verifier",
        "interpreter.evaluator",
        "support.errors",
    ),
    "Analyses": tuple(
        f"analysis.{name}" for name in ("nests", "gemm", "order", "kernels", "aliasing", "overlap", "dependences")
    ),
    "Transformations": tuple(
        f"transforms.{name}"
        for name in (
            *("base", "tiling", "fusion", "interchange", "reductions", "padding", "packing", "promotion"),
            *("vectorization", "scalar_loops", "peeling", "unrolling", "hoisting", "simplification"),
        )
    ),
    "Strategies": (
        "backends.cpu.schedules.scripts",
        "transforms.scripts.building",
        "dialects.schedule",
        "targets.machine",
    ),
}
DESCRIBED_ELSEWHERE = {
    "glow": ("usage.md", ["api/__init__.py"]),
    "glow.operators": ("custom-operators.md", ["operators/__init__.py"]),
    "glow.backend": ("backends.md", ["api/backend.py", "backends/toolkit.py"]),
    "glow.testing": ("backends.md", ["api/testing/__init__.py"]),
}
"""The page that describes each, and the files that export its names."""
INTRODUCTION = '''\
# The API for passes

These are the names that a pass, a dialect, a transform op or a strategy may import from Glow. Any other name may change
between releases. The IR's own classes, such as `Operation` and `SSAValue`, are [xDSL's](https://docs.xdsl.dev).
`make docs` writes this page from the docstrings, and Glow's tests run each example on it.

Every example has `np`, `dataclasses` and all the names on this page, and starts afresh from this code:

```python
module = parse_module(new_context(), """
func.func @main(%a: tensor<4x8xf32>, %b: tensor<8x16xf32>, %c: tensor<4x16xf32>, %rows: tensor<?x8xf32>,
                %buffer: memref<8xf32>, %x: f32) -> tensor<4x16xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c0 to %c8 step %c1 {
    memref.store %x, %buffer[%i] : memref<8xf32>
  }
  %sums = linalg.matmul ins(%a, %b : tensor<4x8xf32>, tensor<8x16xf32>) outs(%c : tensor<4x16xf32>) -> tensor<4x16xf32>
  %y = linalg.abs ins(%sums : tensor<4x16xf32>) outs(%c : tensor<4x16xf32>) -> tensor<4x16xf32>
  return %y : tensor<4x16xf32>
}""", "in.mlir")
function = entry_function(module)
a, b, c, rows, buffer, x = function.args
*_, loop, matmul, absolute, _ = function.body.block.ops
store = loop.body.block.first_op
emit = Emitter.at(matmul)
```
'''


def page() -> str:
    parts = [INTRODUCTION, "| Section | Modules, after `glow.` |\n|---|---|"]
    for heading, modules in SECTIONS.items():
        links = ", ".join(f"[{name}](#glow{name.replace('.', '')})" for name in modules)
        parts.append(f"| {heading} | {links} |")
    parts.append("")
    for heading, modules in SECTIONS.items():
        parts.append(f"## {heading}\n")
        for name in modules:
            parts += _module(name)
    parts.append("## Described on other pages\n\n| Module | Names |\n|---|---|")
    for module, (other, files) in DESCRIBED_ELSEWHERE.items():
        names = sorted(name for file in files for name in _exported(_parsed(file)))
        parts.append(f"| [`{module}`]({other}) | {', '.join(f'`{name}`' for name in names)} |")
    return "\n".join(parts) + "\n"


def _parsed(file: str) -> ast.Module:
    return ast.parse((ROOT / file).read_text())


def _exported(module: ast.Module) -> list[str]:
    """Those in `__all__`, and those that it imports under their own names."""
    names: list[str] = []
    for node in module.body:
        if isinstance(node, ast.Assign) and _names_of(node) == ["__all__"]:
            names += ast.literal_eval(node.value)
        elif isinstance(node, ast.ImportFrom):
            names += [alias.name for alias in node.names if alias.asname == alias.name]
    return names


def _module(name: str) -> Iterator[str]:
    file = f"{name.replace('.', '/')}.py"
    module = _parsed(file)
    yield f"### glow.{name}\n"
    yield f"{_summary(ast.get_docstring(module) or '')} Source: [{file}](../{file}).\n"
    missing = set(_exported(module))
    for node, docstring in _documented(module):
        if names := [each for each in _names_of(node) if each in missing]:
            missing -= set(names)
            yield f"#### {', '.join(f'`{each}`' for each in names)}\n"
            if isinstance(node, ast.FunctionDef):
                yield f"`{_signature(node)}`\n"
            yield from _markdown(docstring)
            if isinstance(node, ast.ClassDef):
                yield from _members(node)
    if missing:
        raise SystemExit(f"{file}: these public names need a docstring: {', '.join(sorted(missing))}")


def _documented(parent: ast.Module | ast.ClassDef) -> Iterator[tuple[ast.stmt, str]]:
    """The docstring of an assignment is the string that follows it."""
    for node, following in itertools.pairwise([*parent.body, None]):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            docstring = ast.get_docstring(node)
        elif isinstance(node, ast.Assign | ast.AnnAssign) and isinstance(following, ast.Expr):
            docstring = ast.get_docstring(ast.Module([following], []))
        else:
            continue
        if docstring:
            yield node, docstring


def _names_of(node: ast.stmt) -> list[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return [node.name]
    assert isinstance(node, ast.Assign | ast.AnnAssign)
    target = node.targets[0] if isinstance(node, ast.Assign) else node.target
    return [part.id for part in ast.walk(target) if isinstance(part, ast.Name)]


def _signature(function: ast.FunctionDef) -> str:
    """With the types, and without `self`."""
    arguments = re.sub(r"^(self|cls)(, |$)", "", ast.unparse(function.args))
    returned = f" -> {ast.unparse(function.returns)}" if function.returns else ""
    if any("property" in ast.unparse(decorator) for decorator in function.decorator_list):
        return function.name + returned.replace(" ->", ":", 1)
    return f"{function.name}({arguments}){returned}"


def _members(kind: ast.ClassDef) -> Iterator[str]:
    """A member is public if it has a docstring."""
    lines = []
    for node, docstring in _documented(kind):
        (name,) = _names_of(node)
        if not name.startswith("_") or name == "__init__":
            shown = _signature(node) if isinstance(node, ast.FunctionDef) else name
            lines.append(f"- `{shown}`. {' '.join(docstring.split())}\n")
    if lines:
        yield "".join(lines)


def _summary(docstring: str) -> str:
    return " ".join(docstring.split("\n\n")[0].split())


def _markdown(docstring: str) -> Iterator[str]:
    """A paragraph that starts with a prompt is an example, and indented lines are a listing."""
    for paragraph in docstring.split("\n\n"):
        if paragraph.startswith(">>>"):
            yield f"```pycon\n{paragraph}\n```\n"
            continue
        for is_listing, lines in itertools.groupby(paragraph.split("\n"), lambda line: line.startswith("    ")):
            text = "\n".join(line.removeprefix("    ") for line in lines)
            yield f"```text\n{text}\n```\n" if is_listing else f"{text}\n"


if __name__ == "__main__":
    PAGE.write_text(page())
