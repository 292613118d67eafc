"""A file of IR that also holds the pipeline which fails on it, in `mlir-opt`'s format."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp

from glow.dialects.text.printer import save_module
from glow.passes.manager.pipeline_parser import format_pipeline
from glow.passes.manager.plugins import PROGRAM_PASS
from glow.passes.manager.runner import Step, passes_in
from glow.support.errors import PipelineError

_SECTION = re.compile(r'mlir_reproducer\s*:\s*\{((?:"(?:[^"\\]|\\.)*"|[^"}])*)\}')


@dataclass(frozen=True)
class Recipe:
    pipeline: str
    verify_each: bool


def write_reproducer(path: Path, module: ModuleOp, steps: Sequence[Step], verify_each: bool) -> None:
    """Large weights go to a file beside it, as ever."""
    pipeline = format_pipeline(steps).replace("\\", "\\\\").replace('"', "\\22")
    recipe = (
        "\n{-#\n  external_resources: {\n    mlir_reproducer: {\n"
        f'      pipeline: "{pipeline}",\n      disable_threading: true,\n'
        f"      verify_each: {str(verify_each).lower()}\n    }}\n  }}\n#-}}\n"
    )
    save_module(module, path, trailer=recipe)


def check_starts_no_program(steps: Sequence[Step], name: str) -> None:
    """A file never chooses a program. Only the command line does."""
    if any(step.name == PROGRAM_PASS for step in passes_in(steps)):
        raise PipelineError(
            f"the pipeline of {name} has the pass {PROGRAM_PASS}, which starts a program; "
            "if you trust it, give it with --pass-pipeline in place of --run-reproducer"
        )


def read_recipe(text: str, name: str) -> Recipe:
    section = _SECTION.search(text)
    quoted = section and re.search(r'pipeline\s*:\s*"((?:[^"\\]|\\.)*)"', section[1])
    if not section or not quoted:
        raise PipelineError(f"{name} is not a reproducer: it has no mlir_reproducer section with a pipeline")
    pipeline = re.sub(r"\\([0-9A-Fa-f]{2})|\\(.)", lambda m: chr(int(m[1], 16)) if m[1] else m[2], quoted[1])
    return Recipe(pipeline, not re.search(r"verify_each\s*:\s*false", section[1]))
