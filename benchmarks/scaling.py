"""Compiles random graphs of 2,000 and of 20,000 nodes, each in a new process, and compares their time and memory."""

import argparse
import json
import random
import resource
import subprocess
import sys
import time

import numpy as np
import onnx
from onnx import helper

import glow
from glow.backends.llvm.codegen import stop_workers
from zoo import TOLERANCE, onnxruntime, relative_error

SHAPE = (16, 16)
SMALL, LARGE, BAR = 2_000, 20_000, 12
SKIP_REACH = 200
"""How many nodes back a skip connection may start."""


def graph(count: int) -> onnx.ModelProto:
    """Every node depends on the input and feeds the next, so nothing folds or dies. Values stay bounded."""
    rng, values, weights = random.Random(0), ["x"], []
    nodes: list[onnx.NodeProto] = []
    while len(nodes) < count:
        name = f"v{len(nodes)}"
        operator = rng.choice(["Add", "Sub", "Mul", "Max", "MatMul", "Relu", "Softmax", "Transpose"])
        inputs = [values[-1]]
        if operator == "MatMul":
            weight = np.random.default_rng(len(nodes)).standard_normal(SHAPE, np.float32) / 8
            weights.append(onnx.numpy_helper.from_array(weight, f"w{len(nodes)}"))
            inputs.append(weights[-1].name)
        elif operator in ("Add", "Sub", "Mul", "Max"):
            inputs.append(rng.choice(values[-SKIP_REACH:]))
        nodes.append(helper.make_node(operator, inputs, [name]))
        if operator in ("Add", "Sub", "Transpose"):
            nodes.append(helper.make_node(rng.choice(["Sigmoid", "Softsign"]), [name], [name := f"{name}_bounded"]))
        values.append(name)
    ends = [[helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, SHAPE)] for name in (values[0], values[-1])]
    body = helper.make_graph(nodes, "scaling", ends[0], ends[1], weights)
    return helper.make_model(body, ir_version=10, opset_imports=[helper.make_opsetid("", 21)])


def measure(count: int) -> dict[str, float]:
    model, start = graph(count), time.perf_counter()
    executable = glow.compile(model, cache=False)
    seconds = time.perf_counter() - start
    stop_workers()
    peak = sum(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    inputs = {"x": np.random.default_rng(0).standard_normal(SHAPE, np.float32)}
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    expected = onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, inputs)
    return {"seconds": seconds, "megabytes": peak / 1024, "error": relative_error(executable.run(inputs), expected)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, help="measure one size in this process, and print JSON")
    if count := parser.parse_args().nodes:
        return print(json.dumps(measure(count)))
    small, large = (
        json.loads(subprocess.check_output([sys.executable, __file__, f"--nodes={count}"])) for count in (SMALL, LARGE)
    )
    for key in ("seconds", "megabytes"):
        growth = large[key] / small[key]
        print(f"{key}: {small[key]:.1f} for {SMALL} nodes, {large[key]:.1f} for {LARGE}, {growth:.1f} times")
    if max(small["error"], large["error"]) > TOLERANCE:
        sys.exit("the results disagree with ONNX Runtime")
    if any(large[key] > BAR * small[key] for key in ("seconds", "megabytes")):
        sys.exit(f"compiling grew by more than {BAR} times")


if __name__ == "__main__":
    main()
