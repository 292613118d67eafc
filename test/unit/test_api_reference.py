"""docs/api.md is current, its examples run, and the docs and the examples import nothing else."""

import ast
import dataclasses
import doctest
import re
import runpy
import textwrap
from importlib import import_module

import numpy as np
import pytest

from oracle import ROOT

PAGE = (ROOT / "docs/api.md").read_text()
SECTIONS = dict(re.findall(r"^### (\S+)\n(.*?)(?=^##+ (?!`))", PAGE, re.M | re.S))
ENTRIES = [
    (module, re.findall(r"`(\w+)`", heading), text)
    for module, section in SECTIONS.items()
    for heading, text in re.findall(r"^#### (.*?)\n(.*?)(?=^#### |\Z)", section, re.M | re.S)
]
ELSEWHERE = dict(re.findall(r"^\| \[`(glow\S*)`\]\S+ \| (.*) \|$", PAGE, re.M))
LISTED = {f"{module}.{name}" for module, names, _ in ENTRIES for name in names} | {
    f"{module}.{name}" for module, names in ELSEWHERE.items() for name in re.findall(r"`(\w+)`", names)
}


def test_the_page_is_current():
    assert runpy.run_path(str(ROOT / "scripts/generate_api_reference.py"))["page"]() == PAGE, "run `make docs`"


def public_names(module):
    return {name: getattr(import_module(module), name) for name in import_module(module).__all__}


@pytest.mark.parametrize("module", SECTIONS)
def test_each_name_has_an_example_that_runs(module):
    every = {name: value for other in (*SECTIONS, module) for name, value in public_names(other).items()}
    entries = [(names, text) for owner, names, text in ENTRIES if owner == module]
    assert {name for names, _ in entries for name in names} == set(public_names(module))
    for names, text in entries:
        examples = "".join(re.findall(r"^```pycon\n(.*?)^```", text, re.M | re.S))
        assert any(re.search(rf"\b{name}\b", examples) for name in names), f"{names} needs an example"
        scope = every | {"np": np, "dataclasses": dataclasses, "__name__": "__main__"}
        exec(re.search(r"```python\n(.*?)```", PAGE, re.S)[1], scope)
        test, report = doctest.DocTestParser().get_doctest(examples, scope, names[0], None, 0), []
        assert not doctest.DocTestRunner().run(test, out=report.append).failed, "".join(report)


def unlisted(source):
    """What the code imports from Glow, or reaches through `glow.`, that the page lacks."""
    used = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom | ast.Import):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            used |= {prefix + alias.name for alias in node.names}
        elif isinstance(node, ast.Attribute) and ast.unparse(node.value) in ELSEWHERE:
            used.add(ast.unparse(node))
    return {name for name in used if name.startswith("glow.")} - LISTED


def test_an_unlisted_name_is_noticed():
    code = "import glow.cache\nfrom glow.dialects.types import rank, static_layout\nglow.compile(glow.backend.secret)"
    assert unlisted(code) == {"glow.cache", "glow.dialects.types.static_layout", "glow.backend.secret"}


def test_the_docs_and_the_examples_import_only_what_is_listed():
    files = (ROOT / "test/e2e/data/released_tutorial_pass.py", *(ROOT / "examples").rglob("*.py"))
    sources = {path: [path.read_text()] for path in files}
    for path in (ROOT / "README.md", *(ROOT / "docs").glob("*.md"), *(ROOT / "examples").rglob("*.md")):
        sources[path] = re.findall(r"^```python\n(.*?)^```", path.read_text(), re.M | re.S)
    found = {
        str(path): names for path, texts in sources.items() for x in texts if (names := unlisted(textwrap.dedent(x)))
    }
    assert not found
