"""The size of the code and of the arena on each target, and whether the inner loops keep to the registers.

Nothing here is timed, so the figures are the same on every machine. With --check it fails if one is over its limit.
"""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from machine_code import Shapes, inner_loops, lowered
from xdsl.ir import SSAValue

from glow.backends.cpu.target import CpuBackend
from glow.dialects.model_info import write_deployment
from glow.dialects.module import entry_function
from glow.dialects.types import byte_size, is_static, is_tensor
from glow.quantization.quantizer import quantize
from glow.targets.deployment import Deployment
from zoo import Model, print_header, print_row

EXAMPLES = Path(__file__).parent.parent / "examples"
CPUS = ("x86-64-v3", "cortex-a76", "rv64gcv", "cortex-m4", "simd128")
ARENA_LIMIT = 1.1
"""As a multiple of the largest set of tensors that are live at once."""


@dataclass(frozen=True)
class Case:
    name: str
    source: Any
    shapes: Shapes
    code_limit: int
    """In bytes, for the whole object file."""


def cases() -> Iterator[Case]:
    mobilenet, mnist, image = Model("mobilenet_v2"), EXAMPLES / "mnist", {"images": (1, 1, 28, 28)}
    yield Case("MobileNetV2", mobilenet.path, mobilenet.shapes(), 300_000)
    yield Case("digits", EXAMPLES / "digits" / "digits.onnx", {"images": (1, 1, 8, 8)}, 30_000)
    yield Case("MNIST", mnist / "mnist.onnx", image, 30_000)
    yield Case("MNIST int8", quantize(mnist / "mnist.onnx", mnist / "calibration.npz", shapes=image), image, 30_000)


def most_live_bytes(source: Any, shapes: Shapes) -> int:
    """On the optimised onnx graph, unpadded. The model's inputs, outputs and constants are not in the arena."""
    *ops, returned = entry_function(lowered(source, shapes, "", "glow-optimize-onnx")).body.block.ops
    positions, live = {op: position for position, op in enumerate(ops)}, [0] * len(ops)
    constants = set[SSAValue]()
    for first, op in enumerate(ops):
        # Quantized weights stay constants, though the graph dequantizes them.
        if constants.issuperset(op.operands):
            constants.update(op.results)
            continue
        for result in op.results:
            if is_tensor(result.type) and is_static(result.type) and result not in returned.operands:
                last = max((positions.get(use.operation, len(ops) - 1) for use in result.uses), default=first)
                live[first : last + 1] = [size + byte_size(result.type) for size in live[first : last + 1]]
    return max(live)


def measure(case: Case, cpu: str, live: int) -> Iterator[str]:
    """Prints a row, and gives what is over its limit."""
    module = lowered(case.source, case.shapes, cpu)
    write_deployment(module, Deployment("model"))
    bundle, loops = CpuBackend().emit(module), inner_loops(module)
    code, ratio = len(bundle.objects[0]), bundle.scratch_bytes / live
    spilling, scalar = (sum(map(bool, flags)) for flags in zip(*((x.spills, x.is_scalar) for x in loops)))
    print_row(case.name, cpu, f"{code:,}", f"{bundle.scratch_bytes:,}", f"{ratio:.2f}", len(loops), scalar, spilling)
    # The host's speed is measured instead.
    is_untimed = not cpu.startswith("x86")
    faults = {"code": code > case.code_limit, "arena": ratio > ARENA_LIMIT, "loops": is_untimed and spilling + scalar}
    yield from (f"the {what} of {case.name} on {cpu}" for what, is_over in faults.items() if is_over)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if a figure is over its limit")
    arguments, faults = parser.parse_args(), list[str]()
    print_header(
        "Model", "CPU", "Object, bytes", "Arena, bytes", "of live tensors", "Inner loops", "scalar", "spilling"
    )
    for case in cases():
        live = most_live_bytes(case.source, case.shapes)
        faults += [fault for cpu in CPUS for fault in measure(case, cpu, live)]
    if faults and arguments.check:
        sys.exit(f"over the limit: {'; '.join(faults)}")


if __name__ == "__main__":
    main()
