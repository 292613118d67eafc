"""How close quantized models stay to their float outputs, against ONNX Runtime's quantizer on the same real data.

Each is calibrated on one half of the data and judged on the other. Glow compiles and runs its own models, and ONNX
Runtime runs its own without fusing them, so that its kernels cannot saturate. With --check, Glow's must be no worse
than the best of the peer's. With --speed, the table of docs/quantization.md follows.
"""

import argparse
import logging
import statistics
import sys
import tempfile
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from photographs import write_photographs
from timing import interleaved, median_ratio

import glow
from glow.data.datasets import open_dataset
from glow.data.preprocessing import NORMALIZATIONS, Preprocessing
from glow.support.arrays import Array
from zoo import Model, Run, cpu_name, onnxruntime, print_header, print_row

Feeds = Sequence[Mapping[str, Array]]

IMAGENET = NORMALIZATIONS["imagenet"].overridden_by(Preprocessing(resize=(256,), crop=(224,)))
MODES = ("static", "dynamic", "weights-int8", "weights-int4", "weights-f16")
ROUNDS = 5


def data_for(model: Model, folder: Path) -> list[Feeds]:
    """The samples that calibrate, and those that judge."""
    if model.name == "minilm":
        arrays = dict(np.load(model.path.with_name("sentences.npz")))
        rows = [{name: array[row, None] for name, array in arrays.items()} for row in range(len(arrays["input_ids"]))]
        return [rows[::2], rows[1::2]]
    write_photographs(folder)
    inputs = [glow.TensorInfo(name, array.dtype, array.shape) for name, array in model.inputs().items()]
    return [list(open_dataset(folder / part, inputs, IMAGENET)) for part in ("calibration", "test")]


def results(run: Run, feeds: Feeds) -> Array:
    """Without those of padding, which nobody reads."""
    masks = (feed["attention_mask"] > 0 if "attention_mask" in feed else slice(None) for feed in feeds)
    return np.concatenate([run(feed)[0][mask] for feed, mask in zip(feeds, masks)])


def peer_results(path: Path, feeds: Feeds) -> Array:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level, options.intra_op_num_threads = (
        onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL,
        1,
    )
    session = onnxruntime.InferenceSession(path, options)
    return results(lambda feed: session.run(None, feed), feeds)


def quantized_by_peer(model: Model, calibration: Feeds, folder: Path) -> dict[str, Path]:
    """With its defaults, and with what is its most accurate recipe for each of these models."""
    from onnxruntime import quantization

    class Reader:
        def __init__(self) -> None:
            self.feeds = iter(calibration)

        def get_next(self) -> object:
            return next(self.feeds, None)

    logging.disable(logging.WARNING)
    fine: dict[str, Any] = {"per_channel": True, "activation_type": quantization.QuantType.QUInt8}
    paths = {name: folder / f"{name}.onnx" for name in ("static", "static, per channel")}
    for path, options in zip(paths.values(), ({}, fine)):
        quantization.quantize_static(model.path, path, Reader(), **options)
    if model.name == "minilm":
        paths["dynamic, per channel"] = folder / "dynamic.onnx"
        quantization.quantize_dynamic(model.path, folder / "dynamic.onnx", per_channel=True)
    return paths


def compare(model: Model, folder: Path, with_speed: bool) -> bool:
    calibration, test = data_for(model, folder)
    expected, shapes = peer_results(model.path, test), {name: array.shape for name, array in test[0].items()}
    float_bytes = sum(path.stat().st_size for path in model.path.parent.glob("model.onnx*"))

    def error(actual: Array) -> float:
        return float(np.linalg.norm(actual - expected) / np.linalg.norm(expected))

    glow.calibrate(model.path, calibration, profile := folder / "profile.yaml")
    recipes: dict[str, dict[str, Any]] = {"static": {"profile": profile}}
    if with_speed:
        recipes |= {f"static, {method}": {"profile": profile, "method": method} for method in ("percentile", "kl")}
        recipes |= {mode: {"mode": mode} for mode in MODES[1:]}
    plain, errors = glow.compile(model.path, shapes, threads=1) if with_speed else None, {}
    for name, options in recipes.items():
        proto: onnx.ModelProto = glow.quantize(model.path, **options)
        executable, speed = glow.compile(proto, shapes, threads=1), ""
        errors[name] = error(results(executable.run, test))
        if plain:
            before, after = interleaved([partial(x.run, test[0]) for x in (plain, executable)], ROUNDS)
            speed = f"{median_ratio(before, after):.2f} ({statistics.median(after) * 1e3:.1f} ms)"
        print_row(model.name, f"Glow, {name}", f"{proto.ByteSize() / float_bytes:.1%}", f"{errors[name]:.4f}", speed)
    best = np.inf
    for name, path in quantized_by_peer(model, calibration, folder).items():
        best = min(best, found := error(peer_results(path, test)))
        print_row(model.name, f"ONNX Runtime, {name}", f"{path.stat().st_size / float_bytes:.1%}", f"{found:.4f}", "")
    return errors["static"] <= best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["resnet50", "minilm"], help="resnet50 or minilm")
    parser.add_argument("--check", action="store_true", help="fail if Glow's error is the larger")
    parser.add_argument("--speed", action="store_true", help="measure every mode, and time it on one thread")
    arguments = parser.parse_args()
    print(cpu_name())
    print_header("Model", "Quantizer", "Size", "Relative error", "Speed against float")
    with tempfile.TemporaryDirectory() as folder:
        worse = [name for name in arguments.names if not compare(Model(name), Path(folder), arguments.speed)]
    if worse and arguments.check:
        sys.exit(f"further from float than with ONNX Runtime's quantizer: {', '.join(worse)}")


if __name__ == "__main__":
    main()
