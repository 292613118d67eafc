"""model-profiler: records the ranges of a model's tensors, for quantization."""

import argparse
import sys
from pathlib import Path

from glow.support.progress import Progress
from glow.tools.command import new_parser, run_command, write_text
from glow.tools.data_options import add_preprocessing_options
from glow.tools.destinations import check_destinations
from glow.tools.quantization_options import DATASET_HELP, add_limit_option, add_model_options, dataset_of, float_model


def main() -> None:
    parser = new_parser(
        "model-profiler",
        "Runs a model over a dataset, and writes the ranges of its tensors for model-compiler --load-profile.",
        "model-profiler --input model.onnx --dataset samples/ --output profile.yaml",
    )
    add_model_options(parser)
    parser.add_argument("--dataset", required=True, type=Path, metavar="PATH", help=DATASET_HELP)
    parser.add_argument("--output", "-o", required=True, help="the YAML profile, or - for standard output")
    add_limit_option(parser)
    add_preprocessing_options(parser)
    run_command(parser, _run)


def _run(arguments: argparse.Namespace) -> None:
    from glow.passes.quantization.profile_file import profile_text
    from glow.quantization.profiling import profile_of

    check_destinations([arguments.input, arguments.dataset, *arguments.plugins], [arguments.output])
    with Progress() as progress:
        model = float_model(arguments, progress)
        profile = profile_of(model, model.samples(dataset_of(model, arguments.dataset, arguments)), progress)
    write_text(profile_text(profile), arguments.output)
    print(f"Profiled {len(profile.tensors)} tensors over {profile.samples} samples.", file=sys.stderr)
