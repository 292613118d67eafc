"""Compiles models for other machines, links them as a user would, and runs them under QEMU or Node."""

import base64
import io
import json
import math
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from glow.compiler import compile_bundle
from glow.runtime.storage import save_bundle
from glow.targets.deployment import Deployment, layout_of
from oracle import ROOT, optional_tool

HERE = Path(__file__).parent
BOARD = ROOT / "examples" / "cortex_m"
GARBAGE = 0xFF
"""As a float, a NaN."""


class RunFailure(Exception):
    pass


def execute(command, folder, given=b""):
    """The first word is a program that may be missing."""
    words = [optional_tool(command[0]), *map(str, command[1:])]
    (folder / "input.bin").write_bytes(given)
    with (folder / "input.bin").open("rb") as source, (folder / "stdout.bin").open("wb") as sink:
        done = subprocess.run(words, cwd=folder, stdin=source, stdout=sink, stderr=subprocess.PIPE, check=False)
    if done.returncode:
        raise RunFailure(f"{command[0]} ended with status {done.returncode}: {done.stderr.decode(errors='replace')}")
    return (folder / "stdout.bin").read_bytes()


@dataclass(frozen=True)
class Target:
    cpu: str
    link: tuple = ()
    """Without a C compiler, the bundle runs through its JavaScript loader."""
    emulate: tuple = ()

    @property
    def is_board(self):
        return self.cpu.startswith("cortex-m")

    def compile(self, source, folder, shapes=None, threads=1, **options):
        deployment = Deployment("model", threads=threads, has_weights_text=self.is_board)
        bundle = compile_bundle(source, shapes, cpu=self.cpu, deployment=deployment, **options)
        folder.mkdir(parents=True, exist_ok=True)
        save_bundle(bundle, folder / "bundle")
        if self.link:
            execute([*self.link, "-I", "bundle", HERE / "host.c", "bundle/model.o", "-lm", "-o", "program"], folder)
        return Program(self, bundle, folder)


def _linux(cpu, architecture, emulated):
    return Target(cpu, (f"{architecture}-linux-gnu-gcc", "-static"), (f"qemu-{architecture}", "-cpu", emulated))


def _board(cpu, *flags, board="mps2-an386"):
    link = ("arm-none-eabi-gcc", *flags, "-nostartfiles", "-T", BOARD / "board.ld", "-I", BOARD, BOARD / "board.c")
    quiet = ("-display", "none", "-nic", "none", "-monitor", "none", "-serial", "none")
    return Target(cpu, link, ("qemu-system-arm", "-M", board, *quiet, "-semihosting", "-kernel"))


TARGETS = {
    "host": Target("native", ("cc",), ("env",)),
    "aarch64": _linux("cortex-a76", "aarch64", "cortex-a76"),
    "aarch64-plain": _linux("armv8-a", "aarch64", "cortex-a53"),
    "riscv": _linux("rv64gcv", "riscv64", "rv64,v=true,vlen=128,vext_spec=v1.0"),
    "riscv-256": _linux("spacemit-x60", "riscv64", "rv64,v=true,vlen=256,vext_spec=v1.0"),
    "riscv-scalar": _linux("rv64gc", "riscv64", "rv64"),
    "cortex-m4": _board("cortex-m4", "-mcpu=cortex-m4", "-mfloat-abi=hard"),
    "cortex-m4-soft": _board("cortex-m4+nofp", "-mcpu=cortex-m4", "-mfloat-abi=soft"),
    "cortex-m7": _board("cortex-m7", "-mcpu=cortex-m7", "-mfloat-abi=hard", board="mps2-an500"),
    "cortex-m0": _board("cortex-m0", "-mcpu=cortex-m0", board="mps2-an385"),
    "wasi": Target("simd128", ("clang", "--target=wasm32-wasi"), ("node", "--no-warnings", HERE / "wasi.mjs")),
    "javascript": Target("simd128"),
}


@dataclass(frozen=True)
class Program:
    target: Target
    bundle: object
    folder: Path

    def run(self, feeds):
        interface = self.bundle.interface
        arrays = [np.asarray(feeds[info.name], info.dtype) for info in interface.inputs]
        if not self.target.link:
            return self._through_loader(arrays)
        layout = layout_of(interface)
        return self._with_layout(arrays, layout) if layout else self._with_dynamic_shapes(arrays)

    def _exchange(self, given):
        weights = b"" if self.target.is_board else self.bundle.weights.tobytes()
        printed = execute([*self.target.emulate, "./program"], self.folder, weights + given)
        return (self.folder / "output.bin").read_bytes() if self.target.is_board else printed

    def _with_layout(self, arrays, layout):
        memory = bytearray([GARBAGE]) * layout.bytes
        for place, array in zip(layout.inputs, arrays):
            memory[place.offset : place.offset + place.bytes] = array.tobytes()
        memory = self._exchange(memory)
        return [_array(memory[x.offset : x.offset + x.bytes], x.info, x.info.shape) for x in layout.outputs]

    def _with_dynamic_shapes(self, arrays):
        outputs, results = self.bundle.interface.outputs, []
        given = [np.int64([x.ndim, *x.shape, x.nbytes]).tobytes() + x.tobytes() for x in arrays]
        stream = io.BytesIO(self._exchange(b"".join(given) + np.int64([y.dtype.itemsize for y in outputs]).tobytes()))
        for info in outputs:
            shape = np.frombuffer(stream.read(8 * len(info.shape)), np.int64).tolist()
            results.append(_array(stream.read(math.prod(shape) * info.dtype.itemsize), info, shape))
        return results

    def _through_loader(self, arrays):
        given = json.dumps([{"shape": x.shape, "data": base64.b64encode(x.tobytes()).decode()} for x in arrays])
        printed = execute(["node", HERE / "through_loader.mjs", "bundle/model.mjs"], self.folder, given.encode())
        pairs = zip(self.bundle.interface.outputs, json.loads(printed))
        return [_array(base64.b64decode(result["data"]), info, result["shape"]) for info, result in pairs]


def _array(data, info, shape):
    return np.frombuffer(data, info.dtype).reshape(shape)
