"""Takes a copy of a model through some passes, to see what it then is."""

from xdsl.dialects.builtin import ModuleOp

from glow.apps.batch.models import Model
from glow.backends.registry import all_passes
from glow.passes.manager.pipeline_parser import parse_pipeline
from glow.passes.manager.plugins import load_plugins
from glow.passes.manager.runner import PassManager, ShowProgress
from glow.support.garbage import collection_paused
from glow.support.progress import Progress


def run_passes(model: Model, module: ModuleOp, pipeline: str) -> ModuleOp:
    """Changes `module`, which belongs to `model`, and gives it back."""
    plugins = load_plugins(model.options.get("plugins", ()))
    with collection_paused(), Progress() as progress:
        manager = PassManager(plugins.new_context(), False, [ShowProgress(progress)])
        manager.run(parse_pipeline(pipeline, all_passes(plugins)), module)
    return module


def stage_pipeline(model: Model, name: str) -> str:
    cpu = f" cpu={model.options['cpu']}" if model.options.get("cpu") else ""
    return f"{name}{{opt-level={model.options.get('opt_level', 2)}{cpu}}}"
