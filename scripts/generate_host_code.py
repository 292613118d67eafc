"""Compiles runtime/host.ll into runtime/host.json. Run it after changing that file."""

import hashlib
import json
import textwrap
from pathlib import Path

from glow.backends.llvm.codegen import compile_modules
from glow.targets.machine import MACHINES

SOURCE = Path(__file__).parent.parent / "runtime" / "host.ll"
DIGITS_PER_LINE = 112


def main() -> None:
    machine = MACHINES["x86-64"]
    (code,) = compile_modules([SOURCE.read_text()], machine)
    contents = {
        "generated_by": f"scripts/{Path(__file__).name}",
        "source_sha256": hashlib.sha256(SOURCE.read_bytes()).hexdigest(),
        "objects": {machine.triple: textwrap.wrap(code.hex(), DIGITS_PER_LINE)},
    }
    SOURCE.with_suffix(".json").write_text(json.dumps(contents, indent=1) + "\n")


if __name__ == "__main__":
    main()
