"""What the schedules and the code generator need to know about a CPU."""

import difflib
import os
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from glow.support.errors import PipelineError, UnsupportedError, suggestion
from glow.targets.triples import AARCH64_LINUX, RISCV_LINUX, WEBASSEMBLY, X86_LINUX, architecture_of, canonical_triple

KIB = 1024


@dataclass(frozen=True)
class Machine:
    triple: str
    cpu: str
    """Its name in `MACHINES`, or LLVM's for this machine's. It only tunes the code."""
    features: tuple[str, ...]
    """The instruction set extensions that the code may use, and so those that a bundle needs."""
    vector_bits: int
    """0 if there are no vectors."""
    registers: int
    """How many vector registers there are, or without vectors, how many registers can hold a float."""
    l2_bytes: int
    """0 if there is no cache to plan for."""

    @property
    def architecture(self) -> str | None:
        return architecture_of(self.triple)

    @property
    def has_fma(self) -> bool:
        return not {"fma", "neon", "d", "relaxed-simd", *_ARM_FLOAT_UNITS}.isdisjoint(self.features)

    @property
    def multiplies_by_lane(self) -> bool:
        """A multiply-add can take one lane of a register, so a scalar factor is loaded but never broadcast."""
        return "neon" in self.features

    @property
    def groups_registers(self) -> bool:
        """A wide vector takes 2, 4 or 8 aligned registers. Scalar factors come from registers of their own."""
        return "v" in self.features

    @property
    def is_microcontroller(self) -> bool:
        """Flash and RAM are scarce, so neither code nor weights may grow for the sake of speed."""
        return self.architecture == "arm"

    @property
    def has_threads(self) -> bool:
        return self.architecture not in ("arm", "wasm32")

    @property
    def can_prefetch(self) -> bool:
        return self.architecture in ("x86_64", "aarch64")

    @property
    def pointer_bytes(self) -> int:
        return 4 if self.architecture in ("arm", "wasm32") else 8

    def lanes(self, element_bytes: int) -> int:
        return max(self.vector_bits // 8 // element_bytes, 1)


_SSE2 = ("sse2",)
_SSE4 = (*_SSE2, "sse3", "ssse3", "sse4.1", "sse4.2", "popcnt")
_AVX2 = (*_SSE4, "avx", "avx2", "fma", "f16c", "bmi", "bmi2")
_AVX512 = (*_AVX2, "avx512f", "avx512cd", "avx512bw", "avx512dq", "avx512vl")
_NEON = ("fp-armv8", "neon")
_DOT = (*_NEON, "dotprod")
_RV64GC = ("m", "a", "f", "d", "c")
_SIMD128 = ("simd128", "bulk-memory", "mutable-globals", "nontrapping-fptoint", "sign-ext")
_ARM_FLOAT_UNITS = ("vfp4d16sp", "fp-armv8d16sp")


def _x86(cpu: str, features: tuple[str, ...], l2_bytes: int) -> Machine:
    vector_bits, registers = (512, 32) if "avx512f" in features else (256, 16) if "avx2" in features else (128, 16)
    return Machine(X86_LINUX, cpu, features, vector_bits, registers, l2_bytes)


def _aarch64(features: tuple[str, ...], l2_bytes: int, *cpus: str) -> list[Machine]:
    return [Machine(AARCH64_LINUX, cpu, features, 128, 32, l2_bytes) for cpu in cpus]


def _riscv(cpu: str, vector_bits: int) -> Machine:
    vectors = ("v", f"zvl{vector_bits}b") if vector_bits else ()
    return Machine(RISCV_LINUX, cpu, (*_RV64GC, *vectors), vector_bits, 32, 512 * KIB)


def _cortex_m(cpu: str, version: str, *features: str) -> Machine:
    has_floats = not set(features).isdisjoint(_ARM_FLOAT_UNITS)
    triple = f"thumb{version}-unknown-none-eabi{'hf' * has_floats}"
    return Machine(triple, cpu, features, 0, 32 if has_floats else 8, 0)


MACHINES = {
    machine.cpu: machine
    # The first of each architecture is its default.
    for machine in (
        _x86("x86-64", _SSE2, 256 * KIB),
        _x86("x86-64-v2", _SSE4, 256 * KIB),
        _x86("x86-64-v3", _AVX2, 256 * KIB),
        _x86("x86-64-v4", _AVX512, 1024 * KIB),
        _x86("core2", _SSE2, 1024 * KIB),
        _x86("nehalem", _SSE4, 256 * KIB),
        _x86("westmere", _SSE4, 256 * KIB),
        _x86("sandybridge", _SSE4, 256 * KIB),
        _x86("ivybridge", _SSE4, 256 * KIB),
        _x86("haswell", _AVX2, 256 * KIB),
        _x86("broadwell", _AVX2, 256 * KIB),
        _x86("skylake", _AVX2, 256 * KIB),
        _x86("alderlake", (*_AVX2, "avxvnni"), 1280 * KIB),
        _x86("skylake-avx512", _AVX512, 1024 * KIB),
        _x86("cascadelake", (*_AVX512, "avx512vnni"), 1024 * KIB),
        _x86("icelake-server", (*_AVX512, "avx512vnni"), 1280 * KIB),
        _x86("sapphirerapids", (*_AVX512, "avx512vnni", "avxvnni"), 2048 * KIB),
        _x86("znver2", _AVX2, 512 * KIB),
        _x86("znver3", _AVX2, 512 * KIB),
        _x86("znver4", (*_AVX512, "avx512vnni"), 1024 * KIB),
        _x86("znver5", (*_AVX512, "avx512vnni", "avxvnni"), 1024 * KIB),
        *_aarch64(_NEON, 256 * KIB, "armv8-a", "cortex-a35", "cortex-a53", "cortex-a57", "cortex-a72", "cortex-a73"),
        *_aarch64(_DOT, 128 * KIB, "cortex-a55", "cortex-a510"),
        *_aarch64(_DOT, 256 * KIB, "cortex-a75", "cortex-a76", "cortex-a77", "cortex-a78", "cortex-a710"),
        *_aarch64(_DOT, 1024 * KIB, "cortex-x1", "neoverse-n1", "neoverse-n2", "neoverse-v1", "neoverse-v2"),
        *_aarch64(_DOT, 2048 * KIB, "apple-a13", "apple-a14", "apple-a15", "apple-a16", "apple-m1", "apple-m2"),
        _riscv("rv64gcv", 128),
        _riscv("rv64gc", 0),
        _riscv("sifive-p670", 128),
        _riscv("spacemit-x60", 256),
        _riscv("sifive-x280", 512),
        _cortex_m("cortex-m4", "v7em", "dsp", "vfp4d16sp"),
        _cortex_m("cortex-m0", "v6m"),
        _cortex_m("cortex-m0plus", "v6m"),
        _cortex_m("cortex-m3", "v7m"),
        _cortex_m("cortex-m7", "v7em", "dsp", "fp-armv8d16sp"),
        _cortex_m("cortex-m23", "v8m.base"),
        _cortex_m("cortex-m33", "v8m.main", "dsp", "fp-armv8d16sp"),
        # An engine maps WebAssembly's vectors to its host's registers, of which x86 leaves it 15.
        Machine(WEBASSEMBLY, "simd128", _SIMD128, 128, 15, 256 * KIB),
        Machine(WEBASSEMBLY, "relaxed-simd", (*_SIMD128, "relaxed-simd"), 128, 15, 256 * KIB),
    )
}


def machine_named(cpu: str | None, triple: str | None = None) -> Machine:
    """A CPU alone gets its usual system, and a triple alone its plainest CPU. With neither, it is this machine."""
    if not triple:
        return _known(cpu or "native", list(MACHINES))
    triple = canonical_triple(triple)
    version, family = triple.partition("-")[0], architecture_of(triple)
    names = [name for name, machine in MACHINES.items() if machine.architecture == family]
    if family == "arm" and version != "thumb":
        names = [name for name in names if MACHINES[name].triple.startswith(f"{version}-")]
    machine = MACHINES[names[0]] if not cpu or cpu == "generic" else _known(cpu, names)
    if machine.architecture != family or (family == "arm" and machine.cpu not in names):
        raise PipelineError(f"cpu '{cpu}' does not fit the target {triple} (its cpus: {', '.join(names)})")
    if family != "arm":
        return replace(machine, triple=triple)
    return with_float_abi(machine, "hard" if triple.endswith("hf") else "soft") if "eabi" in triple else machine


def _known(cpu: str, names: list[str]) -> Machine:
    if cpu == "native" or cpu == host().cpu:
        return host()
    if cpu not in MACHINES:
        nearest = ", ".join(difflib.get_close_matches(str(cpu), names, n=6, cutoff=0.4) or names)
        raise PipelineError(f"unknown cpu '{cpu}' (nearest: {nearest}){suggestion(str(cpu), names)}")
    return MACHINES[cpu]


def with_float_abi(machine: Machine, abi: str) -> Machine:
    """The ABI says only which registers pass floats to the C library. A floating-point unit is used under both."""
    if not machine.is_microcontroller:
        if abi != "hard":
            raise PipelineError(f"only Cortex-M has a soft-float ABI, and {machine.triple} does not")
        return machine
    if abi == "hard" and not machine.has_fma:
        raise PipelineError(f"{machine.cpu} has no floating-point unit, so it cannot have the hard-float ABI")
    return replace(machine, triple=machine.triple.removesuffix("hf") + "hf" * (abi == "hard"))


@cache
def host_features() -> frozenset[str]:
    import llvmlite.binding as llvm

    return frozenset(name for name, present in llvm.get_host_cpu_features().items() if present)


@cache
def host() -> Machine:
    import llvmlite.binding as llvm

    triple = llvm.get_process_triple()
    if not (triple.startswith("x86_64") and "linux" in triple):
        raise UnsupportedError(f"Glow runs code on x86-64 Linux only, and this machine is {triple}")
    level = next(level for level in (_AVX512, _AVX2, _SSE4, _SSE2) if host_features().issuperset(level))
    extensions = {"avx512vnni": "avx512f", "avxvnni": "avx2"}
    extra = (name for name, base in extensions.items() if base in level and name in host_features())
    return _x86(llvm.get_host_cpu_name(), (*level, *extra), _host_l2_bytes())


def _host_l2_bytes() -> int:
    try:
        return int(Path("/sys/devices/system/cpu/cpu0/cache/index2/size").read_text().strip().rstrip("K")) * KIB
    except (OSError, ValueError):
        return 512 * KIB


def usable_cores() -> int:
    return len(os.sched_getaffinity(0))
