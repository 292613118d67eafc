"""What Glow sees of the chip. A saved model needs only this file, isa.py and simulator.py, which load no xDSL."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from glow.backend import Backend, Bundle, Memory, Program, UnsupportedError
from glow_systolic.isa import ARRAY_SIZE, DRAM, SCRATCHPAD, encode
from glow_systolic.simulator import Array, Simulator

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp
    from xdsl.ir import Dialect, Operation
    from xdsl.passes import ModulePass

ADDRESS_LIMIT = 2**31


@dataclass(frozen=True)
class SystolicBackend(Backend):
    name = "systolic"
    operators = ("ConvInteger", "MatMulInteger", "QLinearConv", "QLinearMatMul")
    element_types = ("int8", "uint8", "int32", "float32")

    scratchpad: int = 128 * 1024
    dram: int = 64 * 1024 * 1024
    overlap: bool = True
    """Whether transfers run beside the array's work, which takes two copies of each buffer."""

    def __post_init__(self) -> None:
        if not (0 < self.scratchpad < ADDRESS_LIMIT and 0 < self.dram < ADDRESS_LIMIT):
            raise UnsupportedError(f"the systolic chip's memories hold from 1 to {ADDRESS_LIMIT - 1:,} bytes")

    @classmethod
    def dialects(cls) -> Sequence[Dialect]:
        from glow_systolic.dialect import Systolic

        return [Systolic]

    @classmethod
    def passes(cls) -> Sequence[type[ModulePass]]:
        from glow_systolic.lowering import ConvertLinalgToSystolic
        from glow_systolic.overlap import OverlapTransfers
        from glow_systolic.split_requantization import SplitRequantization

        return [SplitRequantization, ConvertLinalgToSystolic, OverlapTransfers]

    def preparation(self, opt_level: int) -> str:
        # Going by way of the QDQ form also catches ONNX Runtime's own quantized operators.
        return "expand-qlinear,fuse-qdq"

    def declines(self, op: Operation) -> str | None:
        from glow_systolic.layers import Layer

        return Layer.of(op).objection()

    def memories(self) -> Sequence[Memory]:
        from glow_systolic.layers import Layer, dram_need

        def scratchpad_need(ops: Sequence[Operation]) -> int:
            return max(Layer.of(op).smallest_tile().footprint(2 if self.overlap else 1) for op in ops)

        return [Memory(SCRATCHPAD, self.scratchpad, scratchpad_need), Memory(DRAM, self.dram, dram_need)]

    def pipeline(self, opt_level: int) -> str:
        lowering = f"convert-linalg-to-systolic{{scratchpad={self.scratchpad} overlap={self.overlap}}}"
        passes = ["fold-constants", "systolic-split-requantization", "convert-onnx-to-linalg", lowering]
        return ",".join([*passes, *["systolic-overlap-transfers"] * self.overlap])

    def emit(self, module: ModuleOp) -> Bundle:
        """The objects are the code, and the addresses of the inputs, the outputs and the constants."""
        from glow.backend import array_of, entry_function, get, interface_of
        from glow_systolic.dialect import LAYOUT_ATTRIBUTE, DataOp, InstructionOp

        ops, layout = list(entry_function(module).body.ops), get(module, LAYOUT_ATTRIBUTE)
        if layout["bytes"] > self.dram:
            raise UnsupportedError(f"the module needs {layout['bytes']:,} bytes of DRAM, which holds {self.dram:,}")
        code = encode(op.instruction for op in ops if isinstance(op, InstructionOp))
        data = {get(op, "address"): array_of(get(op, "value")).view(np.uint8) for op in ops if isinstance(op, DataOp)}
        layout["constants"] = [(address, array.size) for address, array in data.items()]
        weights = np.concatenate([np.empty(0, np.uint8), *data.values()])
        objects = (code, json.dumps(layout).encode())
        return Bundle(backend=self.spec, interface=interface_of(module), objects=objects, weights=weights)

    def load(self, bundle: Bundle, threads: int) -> Program:
        return Driver(Simulator(self.scratchpad, self.dram), bundle)

    def summary(self, statistics: Mapping[str, float]) -> str:
        counts = Counter(statistics)
        cycles, serial = max(counts["cycles"], 1), counts["dma_cycles"] + counts["array_cycles"]
        moved = ", ".join(f"{counts[f'bytes_{way}']:,} {way}" for way in ("loaded", "stored", "copied"))
        return (
            f"{self.name} (simulated): {counts['cycles']:,} cycles, {counts['instructions']:,} instructions\n"
            f"  array use: {counts['multiplies'] / (cycles * ARRAY_SIZE**2):.1%} of its multiplies\n"
            f"  bytes moved: {moved}\n"
            f"  overlap: {serial:,} cycles if transfers and compute took turns, {serial / cycles:.2f} times as many"
        )


class Driver(Program):
    """On a real chip, this is the part that would talk to the kernel's driver."""

    def __init__(self, chip: Simulator, bundle: Bundle) -> None:
        self._chip, self._code, self._outputs = chip, bundle.objects[0], bundle.interface.outputs
        self._layout, self._counts = json.loads(bundle.objects[1]), Counter[str]()
        start = 0
        for address, size in self._layout["constants"]:
            chip.dram[address : address + size] = bundle.weights[start : (start := start + size)]

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        for address, array in zip(self._layout["inputs"], inputs):
            np.ndarray(array.shape, array.dtype, self._chip.dram, address)[...] = array
        self._counts = self._chip.run(self._code)
        places = zip(self._layout["outputs"], self._outputs)
        return [np.ndarray(info.shape, info.dtype, self._chip.dram, address).copy() for address, info in places]  # type: ignore[arg-type]

    def statistics(self) -> Mapping[str, float]:
        return self._counts
