"""Installs Glow's wheel into other Pythons, and there runs the lit tests, some of the other tests and the demo.

The hosts are AArch64 Linux under QEMU, Windows under Wine, and the newest Pythons. docs/hosts.md lists what they need.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDER = ROOT / "build" / "hosts"
TEMPORARY = "build/hosts/a földer 名"
OWN_VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"
"""The emulated Pythons have it too, so that this one can compile their sources for them."""
ARM_LIBRARIES = "/usr/aarch64-linux-gnu/lib"
CORTEX_A76 = """\
processor\t: {}
Features\t: fp asimd aes pmull sha1 sha2 crc32 atomics fphp asimdhp cpuid asimdrdm lrcpc dcpop asimddp
CPU implementer\t: 0x41
CPU architecture: 8
CPU variant\t: 0x4
CPU part\t: 0xd0b
CPU revision\t: 1

"""
STEPS = ("install", "lit", "tests", "demo")
TESTS = (
    "test/acceptance/test_this_host.py",
    *(f"test/unit/test_{name}.py" for name in ("thread_pool", "linker")),
    *(f"test/e2e/test_{name}.py" for name in ("convolution", "integer_products", "control_flow", "math", "running")),
)
TEST_TOOLS = ("pytest", "onnxruntime")
COMMAND_TOOLS = ("lit", "filecheck")
"""The host's own pip installs these, since it writes their launchers."""

Word = str | Path


@dataclass(frozen=True)
class Host:
    python: Sequence[Word]
    environment: Mapping[str, str] = field(default_factory=dict)
    library: Path | None = None
    """Of an emulated Python, the folder of its sources."""
    has_oracle: bool = True
    """Whether it has ONNX Runtime, which pytest's tests need."""

    def run(self, *words: Word) -> None:
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        command = [*self.python, *words]
        # Under Wine, Python starts only if its streams are pipes or terminals.
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(command, cwd=ROOT, env=environment | dict(self.environment), **streams) as process:  # type: ignore[call-overload]
            for line in process.stdout:
                print(line.decode(errors="replace").rstrip(), flush=True)
        if process.returncode:
            sys.exit(f"failed: {shlex.join(map(str, command))}")


def run(*words: Word) -> None:
    subprocess.run(words, check=True)


def requirements(test_tools: Sequence[str]) -> list[str]:
    """Those of the product, for whichever system, and the pinned versions of these tools."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    return [*(line.partition(";")[0] for line in project["dependencies"]), *pinned(test_tools)]


def pinned(names: Sequence[str]) -> list[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    return [line for line in project["optional-dependencies"]["dev"] if line.partition("==")[0] in names]


def create(prefix: Path, platform: str, *packages: str) -> None:
    options = ["--yes", "--quiet", "--platform", platform, "--channel", "conda-forge"]
    run("micromamba", "create", "--prefix", prefix, *options, *packages)


def fill(library: Path, platforms: Sequence[str], *more: str) -> None:
    """Installs the dependencies and compiles all sources, which would take an emulator ten times as long."""
    options = [
        "--quiet",
        "--no-compile",
        "--no-warn-conflicts",
        "--only-binary=:all:",
        *(f"--platform={name}" for name in platforms),
    ]
    target = ["--target", str(library / "site-packages")]
    run(sys.executable, "-m", "pip", "install", *options, *target, *requirements(TEST_TOOLS), *more)
    compile_sources(library)


def compile_sources(folder: Path) -> None:
    run(sys.executable, "-m", "compileall", "-qq", "-x", r"/(tests?|idlelib|lib2to3|transformers|lexers)/", folder)


def arm() -> Host:
    prefix = FOLDER / "arm"
    python, library = prefix / "bin" / f"python{OWN_VERSION}", prefix / "lib" / f"python{OWN_VERSION}"
    if not prefix.exists():
        create(prefix, "linux-aarch64", f"python={OWN_VERSION}", "pip", "libstdcxx")
        fill(library, ["manylinux_2_28_aarch64", "manylinux2014_aarch64"])
        python.rename(prefix / "bin" / "python-aarch64")
    # QEMU looks for each file here first. ONNX Runtime crashes as it is imported if /proc/cpuinfo describes an x86.
    root = prefix / "root"
    if not root.exists():
        (root / "proc").mkdir(parents=True)
        (root / "proc" / "cpuinfo").write_text("".join(map(CORTEX_A76.format, range(os.cpu_count() or 1))))
        (root / "lib").symlink_to(ARM_LIBRARIES)
    # Python takes this script for itself, so the processes that it starts are emulated too.
    emulator = shlex.join(["qemu-aarch64", "-cpu", "cortex-a76", "-L", str(root)])
    python.write_text(f'#!/bin/sh\nexec {emulator} -0 "$0" {shlex.quote(str(prefix))}/bin/python-aarch64 "$@"\n')
    python.chmod(0o755)
    # These two use the sanitizer, which reserves terabytes, and QEMU keeps a record of each page.
    return Host([python], {"LIT_FILTER_OUT": ":: (split_sums|unroll_loops)"}, library)


def windows() -> Host:
    prefix = FOLDER / "windows"
    if not prefix.exists():
        create(prefix, "win-64", f"python={OWN_VERSION}")
        # micromamba puts pure Python packages where Linux has them, and Wine could take that folder for Lib.
        shutil.rmtree(prefix / "lib", ignore_errors=True)
        fill(prefix / "Lib", ["win_amd64"], "colorama", "pip")
    # Wine's own C library lacks functions that numpy calls, and Python brings Microsoft's.
    overrides = "ucrtbase=n,b;mscoree,mshtml,winemenubuilder.exe="
    environment = {"WINEPREFIX": str(FOLDER / "wine"), "WINEDEBUG": "-all", "WINEDLLOVERRIDES": overrides}
    return Host(["wine", prefix / "python.exe"], environment | {"LC_ALL": "C.UTF-8"}, prefix / "Lib")


def newer(version: str, has_oracle: bool) -> Host:
    prefix = FOLDER / f"python{version}"
    host = Host([prefix / "bin" / "python"], has_oracle=has_oracle)
    if not prefix.exists():
        create(prefix, "linux-64", f"python={version}", "pip")
        host.run("-m", "pip", "install", "--quiet", "--no-compile", *requirements(TEST_TOOLS if has_oracle else ()))
    return host


HOSTS: dict[str, Callable[[], Host]] = {
    "arm": arm,
    "windows": windows,
    # The newest that ONNX Runtime has wheels for, and the newest that Glow's own dependencies have.
    "3.14": partial(newer, "3.14", has_oracle=True),
    "3.15": partial(newer, "3.15", has_oracle=False),
}


def forget_outdated_hosts() -> None:
    """Those that were made for other dependencies."""
    record, wanted = FOLDER / "requirements.txt", "\n".join(requirements(TEST_TOOLS))
    if record.exists() and record.read_text() != wanted:
        shutil.rmtree(FOLDER)
    FOLDER.mkdir(parents=True, exist_ok=True)
    record.write_text(wanted)


def build_wheels() -> Path:
    """Gives the folder with Glow's wheel and those of the tools. The build leaves files beside its source."""
    wheels = FOLDER / "wheels"
    shutil.rmtree(wheels, ignore_errors=True)
    with tempfile.TemporaryDirectory() as source:
        run("git", "-C", ROOT, "checkout-index", "--all", f"--prefix={source}/")
        run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", wheels, source, *pinned(COMMAND_TOOLS))
    return wheels.relative_to(ROOT)


def check(host: Host, wheels: Path | None, arguments: argparse.Namespace) -> None:
    if wheels:
        # With no index, this also shows that the dependencies are complete.
        pip = [
            "-m",
            "pip",
            "install",
            "--quiet",
            "--no-compile",
            "--no-warn-script-location",
            "--no-index",
            f"--find-links={wheels}",
        ]
        host.run(*pip, "--no-deps", "--force-reinstall", "glow-compiler", *COMMAND_TOOLS)
        host.run(*pip, "glow-compiler")
        if host.library:
            compile_sources(host.library / "site-packages" / "glow")
    if "lit" in arguments.steps:
        shards = [f"--num-shards={arguments.lit_step}", "--run-shard=1", "--workers=1"]
        start = "import lit.main; lit.main.main()"
        host.run("-c", start, "--succinct", "--verbose", *shards, "test/lit", "examples/passes")
    if "tests" in arguments.steps and host.has_oracle:
        # Wine could not delete the links that another host's run leaves there.
        shutil.rmtree(ROOT / TEMPORARY, ignore_errors=True)
        temporary = f"--basetemp={TEMPORARY}"
        host.run("-m", "pytest", "--quiet", "-p", "no:cacheprovider", temporary, *(arguments.tests or TESTS))
    if "demo" in arguments.steps:
        host.run("examples/digits/demo.py")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", nargs="+", choices=HOSTS, default=list(HOSTS))
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=STEPS)
    parser.add_argument("--lit-step", type=int, default=1, metavar="N", help="run every Nth lit test")
    parser.add_argument("--tests", nargs=argparse.REMAINDER, help="pytest's arguments, in place of the usual sample")
    arguments = parser.parse_args()
    forget_outdated_hosts()
    wheels = build_wheels() if "install" in arguments.steps else None
    for name in arguments.hosts:
        print(f"== {name}", flush=True)
        check(HOSTS[name](), wheels, arguments)


if __name__ == "__main__":
    main()
