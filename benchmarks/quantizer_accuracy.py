"""How close quantized models stay to their float outputs, against ONNX Runtime's quantizer on the same real data.

Each is calibrated on one half of the data and judged on the other. Glow compiles and runs its own models, and ONNX
Runtime runs its own without fusing them, so that its kernels cannot saturate. With --check, Glow's must be no worse
than the best of the peer's.
"""

import argparse
import logging
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx.version_converter
from photographs import write_photographs

import glow
from glow.data.datasets import open_dataset
from glow.data.preprocessing import NORMALIZATIONS, Preprocessing
from glow.support.arrays import Array
from zoo import Model, Run, cpu_name, onnxruntime, print_header, print_row

Feeds = Sequence[Mapping[str, Array]]

IMAGENET = NORMALIZATIONS["imagenet"].overridden_by(Preprocessing(resize=(256,), crop=(224,)))
OTHER_MODES = ("dynamic", "weights-int8", "weights-int4", "weights-f16")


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


def quantized_by_peer(model: Model, calibration: Feeds, folder: Path) -> Iterator[tuple[str, Path]]:
    """With its defaults, and with the options that make it more accurate."""
    from onnxruntime import quantization

    class Reader:
        def __init__(self) -> None:
            self.feeds = iter(calibration)

        def get_next(self) -> object:
            return next(self.feeds, None)

    logging.disable(logging.WARNING)
    # Scales for each channel need opset 13, and MiniLM has an older one.
    proto = onnx.load(model.path)
    source = onnx.version_converter.convert_version(proto, 13) if proto.opset_import[0].version < 13 else proto
    onnx.save(source, float_path := folder / "float.onnx")
    fine: dict[str, Any] = {"per_channel": True, "activation_type": quantization.QuantType.QUInt8}
    recipes = {"static": {}, "static, per channel": fine}
    if model.name == "minilm":
        extra = {"MatMulConstBOnly": True, "OpTypesToExcludeOutputQuantization": ["MatMul"]}
        recipes["static, per channel, only matmuls' inputs"] = fine | {
            "op_types_to_quantize": ["MatMul"],
            "extra_options": extra,
        }
        quantization.quantize_dynamic(float_path, folder / "peer.onnx", per_channel=True)
        yield "dynamic, per channel", folder / "peer.onnx"
    for name, options in recipes.items():
        quantization.quantize_static(float_path, folder / "peer.onnx", Reader(), **options)
        yield name, folder / "peer.onnx"


def compare(model: Model, folder: Path, every_mode: bool) -> bool:
    calibration, test = data_for(model, folder)
    expected, shapes = peer_results(model.path, test), {name: array.shape for name, array in test[0].items()}
    float_bytes = sum(path.stat().st_size for path in model.path.parent.glob("model.onnx*"))

    def error(actual: Array) -> float:
        return float(np.linalg.norm(actual - expected) / np.linalg.norm(expected))

    glow.calibrate(model.path, calibration, profile := folder / "profile.yaml")
    recipes: dict[str, dict[str, Any]] = {"static": {"profile": profile}}
    if every_mode:
        recipes |= {f"static, {method}": {"profile": profile, "method": method} for method in ("percentile", "kl")}
        recipes |= {mode: {"mode": mode} for mode in OTHER_MODES}
    errors = {}
    for name, options in recipes.items():
        proto = glow.quantize(model.path, **options)
        errors[name] = error(results(glow.compile(proto, shapes, cache=False).run, test))
        print_row(model.name, f"Glow, {name}", f"{proto.ByteSize() / float_bytes:.1%}", f"{errors[name]:.3f}")
    best = np.inf
    for name, path in quantized_by_peer(model, calibration, folder):
        best = min(best, found := error(peer_results(path, test)))
        print_row(model.name, f"ONNX Runtime, {name}", f"{path.stat().st_size / float_bytes:.1%}", f"{found:.3f}")
    return errors["static"] <= best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["resnet50", "minilm"], help="resnet50 or minilm")
    parser.add_argument("--check", action="store_true", help="fail if Glow's error is the larger")
    parser.add_argument("--every-mode", action="store_true", help="also measure Glow's other modes and methods")
    arguments = parser.parse_args()
    print(cpu_name())
    print_header("Model", "Quantizer", "Size", "Relative error")
    with tempfile.TemporaryDirectory() as folder:
        worse = [name for name in arguments.names if not compare(Model(name), Path(folder), arguments.every_mode)]
    if worse and arguments.check:
        sys.exit(f"further from float than with ONNX Runtime's quantizer: {', '.join(worse)}")


if __name__ == "__main__":
    main()
