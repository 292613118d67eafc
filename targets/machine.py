"""What the schedules need to know about a CPU."""

import os
import platform
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from pathlib import Path

from glow.support.errors import PipelineError, UnsupportedError, suggestion

KIB = 1024
CACHE_LINE = 64
X86_LINUX = "x86_64-unknown-linux-gnu"


@dataclass(frozen=True)
class Machine:
    triple: str
    cpu: str
    """LLVM's name for it, which only tunes the code."""
    features: tuple[str, ...]
    """The instruction set extensions that the code may use, and so those that a bundle needs."""
    vector_bits: int
    registers: int
    """How many vector registers there are."""
    l2_bytes: int

    @property
    def has_fma(self) -> bool:
        return "fma" in self.features

    def lanes(self, element_bytes: int) -> int:
        return self.vector_bits // 8 // element_bytes


_SSE2 = ("sse2",)
_SSE4 = (*_SSE2, "sse3", "ssse3", "sse4.1", "sse4.2", "popcnt")
_AVX2 = (*_SSE4, "avx", "avx2", "fma", "f16c", "bmi", "bmi2")
_AVX512 = (*_AVX2, "avx512f", "avx512cd", "avx512bw", "avx512dq", "avx512vl")
_AVX2_VNNI = (*_AVX2, "avxvnni")
_AVX512_VNNI = (*_AVX512, "avx512vnni")
_LLVM_NAMES = {
    "pni": "sse3",
    "sse4_1": "sse4.1",
    "sse4_2": "sse4.2",
    "bmi1": "bmi",
    "avx_vnni": "avxvnni",
    "avx512_vnni": "avx512vnni",
}
"""For the features that Linux spells differently."""


def _x86(cpu: str, features: tuple[str, ...], l2_bytes: int) -> Machine:
    vector_bits, registers = (512, 32) if "avx512f" in features else (256, 16) if "avx2" in features else (128, 16)
    return Machine(X86_LINUX, cpu, features, vector_bits, registers, l2_bytes)


MACHINES = {
    machine.cpu: machine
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
        _x86("alderlake", _AVX2_VNNI, 1280 * KIB),
        _x86("skylake-avx512", _AVX512, 1024 * KIB),
        _x86("cascadelake", _AVX512_VNNI, 1024 * KIB),
        _x86("icelake-server", _AVX512_VNNI, 1280 * KIB),
        _x86("sapphirerapids", _AVX512_VNNI, 2048 * KIB),
        _x86("znver2", _AVX2, 512 * KIB),
        _x86("znver3", _AVX2, 512 * KIB),
        _x86("znver4", _AVX512_VNNI, 1024 * KIB),
        _x86("znver5", _AVX512_VNNI, 1024 * KIB),
    )
}


def machine_named(cpu: str | None) -> Machine:
    """The machine with that CPU, or this one for no name or "native"."""
    if not cpu or cpu == "native" or cpu == host().cpu:
        return host()
    if cpu not in MACHINES:
        known = ", ".join(["native", *MACHINES])
        raise PipelineError(f"unknown cpu '{cpu}' (known: {known}){suggestion(str(cpu), MACHINES)}")
    return MACHINES[cpu]


@cache
def host_identity() -> dict[str, str]:
    """What Linux says of the kind of CPU. Asking LLVM would load it into every process that only runs a model."""
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise UnsupportedError(
            f"Glow runs code on x86-64 Linux only, and this machine is {platform.machine()} {platform.system()}"
        )
    try:
        with open("/proc/cpuinfo") as file:
            entries = [line.partition(":") for line in takewhile(str.strip, file)]
    except OSError:
        entries = []
    found = {key.strip(): value.strip() for key, _, value in entries}
    return {key: found.get(key, "") for key in ("vendor_id", "cpu family", "model", "cache size", "flags")}


@cache
def host_features() -> frozenset[str]:
    flags = host_identity()["flags"].split()
    return frozenset([*_SSE2, *(_LLVM_NAMES.get(flag, flag) for flag in flags)])


@cache
def host() -> Machine:
    import llvmlite.binding as llvm

    levels = (_AVX512_VNNI, _AVX512, _AVX2_VNNI, _AVX2, _SSE4, _SSE2)
    features = next(level for level in levels if host_features().issuperset(level))
    return _x86(llvm.get_host_cpu_name(), features, _host_l2_bytes())


def _host_l2_bytes() -> int:
    try:
        return int(Path("/sys/devices/system/cpu/cpu0/cache/index2/size").read_text().strip().rstrip("K")) * KIB
    except (OSError, ValueError):
        return 512 * KIB


def usable_cores() -> int:
    return len(os.sched_getaffinity(0))
