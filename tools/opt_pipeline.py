"""What glow-opt's options ask for: the steps to run, or a list of what there is."""

import argparse
import re
import textwrap

from xdsl.context import Context

from glow.backends.registry import PIPELINES, all_passes
from glow.passes.manager.editing import stopping_after
from glow.passes.manager.equivalents import advice_on
from glow.passes.manager.pipeline_parser import parse_pipeline
from glow.passes.manager.plugins import Plugins, xdsl_passes
from glow.passes.manager.reference import summary_of, usage_of
from glow.passes.manager.registry import PASSES, Registry
from glow.passes.manager.runner import Step
from glow.support.errors import suggestion
from glow.tools.command import edits_asked, option_names, pipeline_edits

DEFAULT_PIPELINE = "glow-to-llvm"
SCHEDULING_PIPELINE = "glow-to-linalg"
WIDTH = 120


def steps_asked(parser: argparse.ArgumentParser, arguments: argparse.Namespace, plugins: Plugins) -> list[Step]:
    registry, text = all_passes(plugins), arguments.pass_pipeline
    flags = [_pass_of_flag(parser, flag, registry) for flag in arguments.pass_flags]
    if flags and text is not None:
        parser.error(f"--pass-pipeline cannot be combined with passes as flags, such as {arguments.pass_flags[0]}")
    if text is None:
        # These options would have nothing to say about an empty pipeline.
        watching = arguments.check_numerics or arguments.remarks or arguments.remarks_filter or arguments.report
        steering = edits_asked(arguments) or arguments.stop_after
        default = DEFAULT_PIPELINE if watching or steering else SCHEDULING_PIPELINE if arguments.emit_schedules else ""
        text = ",".join(flags) or default
    steps = parse_pipeline(text, registry)
    if edits_asked(arguments):
        steps = pipeline_edits(arguments).applied_to(steps, registry)
    return stopping_after(arguments.stop_after, steps) if arguments.stop_after else steps


def _pass_of_flag(parser: argparse.ArgumentParser, flag: str, registry: Registry) -> str:
    spelt, _, options = flag.partition("=")
    name = spelt.lstrip("-")
    if name not in registry:
        known = [*registry, *(option[2:] for option in option_names(parser) if option.startswith("--"))]
        hint = advice_on(name) or suggestion(name, known).replace("'", "'--", 1)
        parser.error(f"unknown option or pass '{spelt}'{hint}")
    if not options or re.fullmatch(r"\{.*\}", options):
        return f"{name}{options}"
    return f"{name}{{{options}}}"


def pass_list(plugins: Plugins) -> str:
    theirs = {name: load for name, load in plugins.passes.items() if name not in PASSES}
    lines = []
    for title, registry in (("Pipelines", PIPELINES), ("Passes", dict(sorted(PASSES.items()))), ("Plugins", theirs)):
        lines += [f"{title}:"] if registry else []
        for load in registry.values():
            lines += [f"  {usage_of(load())}", *_wrapped(summary_of(load()), 6)]
    # Describing these would import every one of them.
    stock = sorted(set(xdsl_passes()) - {*PASSES, *theirs})
    return "\n".join([*lines, "xDSL's passes:", *_wrapped(" ".join(stock), 2), ""])


def _wrapped(text: str, indent: int) -> list[str]:
    return [" " * indent + line for line in textwrap.wrap(text, WIDTH - indent, break_on_hyphens=False)]


def dialect_list(context: Context) -> str:
    return f"Available Dialects: {','.join(sorted({'onnx', *context.registered_dialect_names}))}\n"
