"""The options with which `model-compiler` and `model-quantizer` quantize a model, and the dataset's."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from glow.support.errors import GlowError
from glow.support.progress import Progress
from glow.tools.command import add_shape_option, comma_separated
from glow.tools.data_options import positive, preprocessing_of

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp

    from glow.data.datasets import Dataset
    from glow.quantization.models import FloatModel
    from glow.sources import Source

MODES = ("static", "dynamic", "weights-int8", "weights-int4", "weights-f16")
PASS_OPTIONS = (
    *("method", "percentile", "activations", "all_results", "per_channel", "reduce_range", "block_size"),
    *("exclude", "exclude_kinds"),
)
DATASET_HELP = "typical inputs: a folder of .npz, .npy or image files, or one file of stacked arrays"


def add_limit_option(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--limit", type=positive, metavar="N", help="use N samples of a dataset, evenly spread")


def add_quantization_options(parser: argparse.ArgumentParser) -> None:
    """The parser also needs those of `add_model_options`, and the preprocessing options."""
    add = parser.add_argument_group("quantization").add_argument
    help = f"one of {', '.join(MODES)} (static with a profile or a dataset, and otherwise dynamic)"
    add("--quantize", "--mode", dest="mode", choices=MODES, metavar="MODE", help=help)
    add("--load-profile", type=Path, metavar="FILE", help="quantize with the ranges that model-profiler wrote")
    add("--dataset", type=Path, metavar="PATH", help=f"{DATASET_HELP}; in place of a profile, and for --tolerance")
    add_limit_option(parser._action_groups[-1])
    methods = ("minmax", "percentile", "kl")
    add("--method", "--calibration", type=str.lower, choices=methods, help="how a tensor's range is chosen (minmax)")
    add("--percentile", type=float, metavar="P", help="the share of values that are kept at each end (99.999)")
    add("--activations", choices=("uint8", "int8"), help="their type (uint8)")
    help = "quantize the result of every layer, as other runtimes need for their integer kernels"
    add("--all-results", action="store_const", const=True, help=help)
    add("--per-tensor", dest="per_channel", action="store_const", const=False, help="one scale for a layer's weights")
    help = "7-bit weights, so that other runtimes do not saturate on x86 without VNNI"
    add("--reduce-range", action="store_const", const=True, help=help)
    add("--block-size", type=positive, metavar="N", help="how many weights share a scale (32 for weights-int4)")
    help = "keep the nodes of this name in float; it may hold * and ?, and may be repeated"
    add("--exclude", action="append", metavar="NAME", help=help)
    help = "keep an operator, such as Gemm, in float; may be repeated"
    add("--exclude-kind", dest="exclude_kinds", type=comma_separated, action="extend", metavar="OP", help=help)
    help = "keep the most sensitive layers in float until at most this is lost; 0.01 is one point, or 1%%"
    add("--tolerance", type=float, metavar="X", help=help)
    add("--validation", type=Path, metavar="PATH", help="the dataset that the tolerance is checked on (--dataset)")
    help = "what the tolerance bounds (accuracy if the samples have labels, and otherwise the relative error)"
    add("--metric", choices=("accuracy", "error"), help=help)


def add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--input", required=True, help="an ONNX or TFLite model, or IR of the onnx stage")
    add_shape_option(parser)
    help = "register the custom operators that the file defines; may be repeated"
    parser.add_argument("--load-pass-plugin", dest="plugins", action="append", default=[], metavar="FILE.py", help=help)


def float_model(arguments: argparse.Namespace, progress: Progress) -> FloatModel:
    from glow.quantization.models import FloatModel

    progress.show("reading the model")
    return FloatModel.read(arguments.input, dict(arguments.shape), arguments.plugins)


def dataset_of(model: FloatModel, path: Path, arguments: argparse.Namespace) -> Dataset:
    from glow.data.datasets import open_dataset

    return open_dataset(
        path, model.interface.inputs, preprocessing_of(model.metadata, arguments), limit=arguments.limit
    )


def quantized_module(arguments: argparse.Namespace, progress: Progress) -> ModuleOp:
    """It also says on standard error what was done."""
    from glow.dialects.model_info import read_model_info
    from glow.quantization.request import REPORT_KEY, Request

    model = float_model(arguments, progress)
    calibration, validation = (
        path and dataset_of(model, path, arguments) for path in (arguments.dataset, arguments.validation)
    )
    options = {name: getattr(arguments, name) for name in PASS_OPTIONS}
    budget = arguments.tolerance, validation, arguments.metric
    module = Request(arguments.mode, calibration, arguments.load_profile, options, *budget).apply(model, progress)
    progress.clear()
    print(read_model_info(module).metadata[REPORT_KEY], file=sys.stderr)
    return module


def quantized_input(arguments: argparse.Namespace, progress: Progress) -> Source:
    """What `model-compiler` compiles: its input, quantized if an option asks for that."""
    if not (arguments.mode or arguments.load_profile or arguments.dataset):
        if any(
            getattr(arguments, name) is not None
            for name in (*PASS_OPTIONS, "tolerance", "validation", "metric", "limit")
        ):
            raise GlowError("the options of quantization need --load-profile, --dataset or --quantize")
        return str(arguments.input)
    from glow.frontends.onnx.exporter import export_model

    return export_model(quantized_module(arguments, progress))
