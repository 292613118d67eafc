"""Target triples: the ways in which users spell them, and the one way in which LLVM is given each."""

import re

from glow.support.errors import PipelineError, suggestion

X86_LINUX = "x86_64-unknown-linux-gnu"
AARCH64_LINUX = "aarch64-unknown-linux-gnu"
RISCV_LINUX = "riscv64-unknown-linux-gnu"
WEBASSEMBLY = "wasm32-unknown-unknown"

SHOWN = (
    *("x86_64-linux-gnu", "aarch64-linux-gnu", "aarch64-linux-android", "arm64-apple-ios", "riscv64-linux-gnu"),
    *("thumbv7em-none-eabihf", "thumbv7em-none-eabi", "arm", "wasm32"),
)
"""The spellings that an error message offers."""

_ARCHITECTURES = {
    "x86_64": r"x86_64|amd64",
    "aarch64": r"aarch64|arm64",
    "riscv64": r"riscv64(gcv?)?",
    "arm": r"(arm|thumb)(v6m|v7m|v7em|v8m\.base|v8m\.main)?",
    "wasm32": r"wasm(32)?",
}
_VENDORS = ("unknown", "pc", "apple", "none")
_LINUX = r"(linux(-gnu|-musl)?)?"
_SYSTEMS = (
    # The architecture, what may follow it once the vendor is dropped, and LLVM's spelling.
    ("x86_64", _LINUX, X86_LINUX),
    ("x86_64", r"linux-android\d*", "x86_64-unknown-linux-android"),
    ("aarch64", _LINUX, AARCH64_LINUX),
    ("aarch64", r"linux-android\d*", "aarch64-unknown-linux-android"),
    ("aarch64", r"ios[\d.]*", "arm64-apple-ios13.0"),
    ("riscv64", _LINUX, RISCV_LINUX),
    ("wasm32", r"(wasi(p1)?|emscripten)?", WEBASSEMBLY),
)


def architecture_of(triple: str) -> str | None:
    first = triple.partition("-")[0]
    return next((name for name, spellings in _ARCHITECTURES.items() if re.fullmatch(spellings, first)), None)


def canonical_triple(text: str) -> str:
    """For Cortex-M, the version and the float ABI stay out if they are not given, since the CPU then decides them."""
    first, *rest = text.lower().replace("x86-64", "x86_64").split("-")
    architecture, system = architecture_of(first), "-".join(part for part in rest if part not in _VENDORS)
    if architecture == "arm" and system in ("", "eabi", "eabihf"):
        # With only three parts, LLVM takes "eabihf" for the system, and silently uses the soft-float ABI.
        return f"{first.replace('arm', 'thumb')}-unknown-none-{system}".rstrip("-")
    for name, spellings, triple in _SYSTEMS:
        if name == architecture and re.fullmatch(spellings, system):
            return triple
    nearest = suggestion(text.lower(), ["cpu", *SHOWN, *_ARCHITECTURES])
    raise PipelineError(f"unknown target '{text}' (known: cpu, {', '.join(SHOWN)}){nearest}")
