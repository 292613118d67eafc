"""Quantized networks on the example accelerator, against the CPU. Its package must be installed.

Every figure is counted by the simulator, so none depends on this machine.
"""

import argparse
import sys

import numpy as np
import onnx

import glow
from glow.support.arrays import Array
from zoo import Model, print_header, print_row

MODELS = ("resnet50", "mobilenet_v2")
TARGET, HALVED, SERIAL = "systolic", "systolic{scratchpad=65536}", "systolic{overlap=false}"
PRODUCTS = ("Conv", "Gemm", "MatMul", "QLinearConv", "QLinearMatMul")
CODES = (onnx.TensorProto.INT8, onnx.TensorProto.UINT8)
PEAK = 32 * 32
FLOAT_TOLERANCE = 1e-5
"""For a result that is not quantized, as a share of its largest magnitude."""


def dense_layers(model: onnx.ModelProto) -> set[str]:
    products = (node for node in model.graph.node if node.op_type in PRODUCTS)
    return {x.name or x.output[0] for x in products if all(a.i == 1 for a in x.attribute if a.name == "group")}


def largest_step(model: onnx.ModelProto, inputs: dict[str, Array]) -> tuple[int, str]:
    """The most that a layer's codes differ from the CPU's, and how many differ, when it gets the CPU's inputs."""
    cut = onnx.shape_inference.infer_shapes(model)
    results = {name for node in cut.graph.node for name in node.output}
    codes = [x for x in cut.graph.value_info if x.name in results and x.type.tensor_type.elem_type in CODES]
    cut.graph.output.extend(codes)
    shapes = {name: x.shape for name, x in inputs.items()}
    values = glow.compile(cut, shapes).run(inputs)[-len(codes) :]

    given = {info.name: f"{info.name}/given" for info in codes}
    for node in cut.graph.node:
        node.input[:] = [given.get(name, name) for name in node.input]
    for info, value in zip(codes, values):
        cut.graph.input.append(
            onnx.helper.make_tensor_value_info(given[info.name], info.type.tensor_type.elem_type, value.shape)
        )
    feeds = inputs | dict(zip(given.values(), values))
    chip = glow.compile(cut, shapes, target=TARGET)
    assert offloaded(chip) == dense_layers(model)
    differences = []
    for got, wanted in zip(chip.run(feeds), glow.compile(cut, shapes).run(feeds), strict=True):
        if got.dtype.kind == "f":
            np.testing.assert_allclose(got, wanted, rtol=0, atol=FLOAT_TOLERANCE * np.abs(wanted).max())
        else:
            differences.append(np.abs(got.astype(np.int32) - wanted).reshape(-1))
    steps = np.concatenate(differences)
    return int(steps.max()), f"{np.count_nonzero(steps):,} of {steps.size:,}"


def offloaded(executable: glow.Executable) -> set[str]:
    return {node.name for node in executable.placement.nodes if node.backend == TARGET}


def measure(name: str) -> list[str]:
    """Prints a row for each setting of the chip, and gives what falls short."""
    zoo = Model(name)
    inputs, shapes = zoo.inputs(), zoo.shapes()
    model = glow.quantize(zoo.path, calibration=[inputs], shapes=shapes)
    outputs, cycles, faults = {}, {}, []
    for target in (TARGET, HALVED, SERIAL):
        executable = glow.compile(model, shapes, target=target)
        outputs[target], counts = executable.run(inputs), executable.statistics[TARGET]
        cycles[target], moved = counts["cycles"], sum(counts[key] for key in counts if key.startswith("bytes"))
        use, layers = counts["multiplies"] / (PEAK * cycles[target]), len(offloaded(executable))
        print_row(name, f"`{target}`", layers, f"{cycles[target]:,}", f"{use:.1%}", f"{moved / 1e6:.1f}")
        faults += [f"{target} does not take just the dense layers"] * (offloaded(executable) != dense_layers(model))
        faults += [f"{target} gives other results"] * (not all(map(np.array_equal, outputs[target], outputs[TARGET])))
    step, share = largest_step(model, inputs)
    print(f"{name}: {share} codes differ from the CPU's, by at most {step}", file=sys.stderr)
    faults += [f"a layer is {step} steps from the CPU's"] * (step > 1)
    faults += ["overlapping gains nothing"] * (cycles[TARGET] >= cycles[SERIAL])
    return [f"{name}: {fault}" for fault in faults]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=MODELS)
    parser.add_argument("--check", action="store_true", help="fail if anything falls short")
    arguments = parser.parse_args()
    print_header("model", "target", "layers", "simulated cycles", "array use", "MB moved")
    faults = [fault for name in arguments.models for fault in measure(name)]
    print(*faults, sep="\n", file=sys.stderr)
    sys.exit(bool(faults) and arguments.check)


if __name__ == "__main__":
    main()
