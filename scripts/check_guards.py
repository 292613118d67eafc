"""Turns off each guard of a pass in turn, and reports those that the pass's lit file does not notice.

scripts/guards.py says what a guard is. A source file is checked by the lit file of its name, and by those that name it
in a line such as `// GUARDS: analysis/attention.py`. If there are none, it is checked by all those of its folder.
test/lit/exempt_guards.toml lists the guards that need no case, each with the reason.
"""

import argparse
import ast
import os
import re
import signal
import sys
import tomllib
from collections.abc import Sequence
from functools import cache
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

from guards import Guard, guards_in
from lit_lines import RunLine, run_lines

ROOT = Path(__file__).resolve().parent.parent
LIT = ROOT / "test" / "lit"
EXEMPTIONS = LIT / "exempt_guards.toml"
FOLDERS = ("passes", "transforms")
UNCHECKED = ("passes/decoding", "passes/manager", "passes/partitioning", "passes/quantization")
"""These are tested mostly from Python. Of their files, only those that a lit file names have a case for each guard."""
SWITCH = "__switchboard__"
"""The global through which a wired file reaches the switchboard."""
CPU_SECONDS = 10
"""A lit file that needs more than this without a guard is taken to run forever."""


class Switchboard:
    """Every guard's condition goes through `__call__`.

    Where a guard first declines, a copy of the process goes on without it. Until then it has made no difference.
    """

    def __init__(self) -> None:
        self.guards: list[Guard] = []
        self.untried: set[Guard] = set()
        self.noticed: set[Guard] = set()
        self.turned_off: Guard | None = None
        """In such a copy."""

    def __call__(self, number: int, value: object) -> object:
        guard = self.guards[number]
        if guard in self.untried and bool(value) != guard.off:
            self._fork(guard)
        return guard.off if guard is self.turned_off and bool(value) != guard.off else value

    def _fork(self, guard: Guard) -> None:
        self.untried.remove(guard)
        child = os.fork()
        if child == 0:
            signal.setitimer(signal.ITIMER_VIRTUAL, CPU_SECONDS)
            self.untried, self.turned_off = set(), guard
        elif os.waitpid(child, 0)[1] != 0:
            self.noticed.add(guard)

    def passes(self, line: RunLine, guards: Sequence[Guard]) -> bool:
        """With all guards on. It also finds which of these the line notices."""
        self.untried, has_passed = set(guards) - self.noticed, False
        try:
            has_passed = line.passes()
        finally:
            if self.turned_off is not None:
                os._exit(0 if has_passed else 1)
        return has_passed


class _Wiring(ast.NodeTransformer):
    def __init__(self, numbers: dict[ast.AST, int]) -> None:
        self.numbers = numbers

    def visit(self, node: ast.AST) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node, ast.expr) or node not in self.numbers:
            return node
        call = ast.Call(ast.Name(SWITCH, ast.Load()), [ast.Constant(self.numbers[node]), node], [])
        return ast.copy_location(call, node)


class WiredFile(SourceFileLoader):
    """A source file whose guards are wired to the switchboard as it is imported."""

    def __init__(self, file: Path, switchboard: Switchboard) -> None:
        super().__init__(file.stem, str(file))
        self.file = file
        self.switchboard = switchboard
        self.module: ModuleType | None = None
        self.guards = guards_in(ast.parse(file.read_text()))
        # Wiring edits the tree, so it gets one of its own.
        self.tree = ast.parse(file.read_text())
        numbered = enumerate(guards_in(self.tree), len(switchboard.guards))
        _Wiring({guard.condition: number for number, guard in numbered}).visit(self.tree)
        switchboard.guards += self.guards

    def get_code(self, fullname: str) -> CodeType:
        return compile(ast.fix_missing_locations(self.tree), self.path, "exec")

    def exec_module(self, module: ModuleType) -> None:
        self.module = module
        self.name = module.__name__
        vars(module)[SWITCH] = self.switchboard
        super().exec_module(module)

    def clear_caches(self) -> None:
        """A remembered answer would hide a guard."""
        if self.module is None:
            return
        for value in vars(self.module).values():
            if hasattr(value, "cache_clear") and value.__module__ == self.module.__name__:
                value.cache_clear()


class WiringFinder(MetaPathFinder):
    def __init__(self, files: Sequence[WiredFile]) -> None:
        self.files = {wired.file: wired for wired in files}
        self.finders = list(sys.meta_path)

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        for finder in self.finders:
            if (spec := finder.find_spec(name, path, target)) is not None:
                if spec.origin is not None:
                    spec.loader = self.files.get(Path(spec.origin).resolve(), spec.loader)
                return spec
        return None


@cache
def sources_named_in() -> dict[Path, list[Path]]:
    """By lit file."""
    lines = {file: " ".join(re.findall(r"GUARDS: (.*)", file.read_text())) for file in sorted(LIT.rglob("*.mlir"))}
    return {file: [ROOT / name for name in names.split()] for file, names in lines.items()}


def lit_files_of(file: Path) -> list[Path]:
    folder = LIT / file.parent.relative_to(ROOT)
    own = folder / f"{file.stem}.mlir"
    chosen = [lit_file for lit_file, sources in sources_named_in().items() if lit_file == own or file in sources]
    return chosen or sorted(folder.glob("*.mlir"))


def unnoticed_guards(wired: WiredFile) -> list[Guard]:
    noticed = wired.switchboard.noticed
    for file in lit_files_of(wired.file):
        for line in run_lines(file):
            if noticed.issuperset(wired.guards):
                return []
            wired.clear_caches()
            if not wired.switchboard.passes(line, wired.guards):
                sys.exit(f"error: {file.relative_to(ROOT)} fails with all guards on; run it with lit to see why")
    return [guard for guard in wired.guards if guard not in noticed]


def report(wired: WiredFile, unnoticed: Sequence[Guard], exemptions: dict[str, str]) -> bool:
    """Gives whether all is well. An exemption names a guard, or a function and with it all of its guards."""
    name = wired.file.relative_to(ROOT)
    faults = [guard for guard in unnoticed if guard.name not in exemptions and guard.function not in exemptions]
    stale = exemptions.keys() - {key for guard in unnoticed for key in (guard.name, guard.function)}
    print(f"{name}: {len(wired.guards)} guards, {len(faults)} unnoticed, {len(unnoticed) - len(faults)} exempt")
    for guard in faults:
        print(f"  {name}:{guard.condition.lineno}: {guard.name}  (may always be {guard.off})")
    for key in sorted(stale):
        print(f"  {EXEMPTIONS.name} exempts a guard that is gone or has a case: {key}")
    sys.stdout.flush()
    return not faults and not stale


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    default = f"all in {' and '.join(FOLDERS)} but {', '.join(UNCHECKED)}, and those that a lit file names"
    parser.add_argument("files", nargs="*", type=Path, help=f"source files (default: {default})")
    files = [file.resolve() for file in parser.parse_args().files]
    for file in files:
        if not (file.is_file() and file.suffix == ".py" and file.is_relative_to(ROOT)):
            parser.error(f"{file} is not one of Glow's source files")
    if not files:
        files = [file for folder in FOLDERS for file in sorted((ROOT / folder).rglob("[!_]*.py"))]
        files = [file for file in files if not file.relative_to(ROOT).as_posix().startswith(UNCHECKED)]
        files += [file for sources in sources_named_in().values() for file in sources]
    switchboard = Switchboard()
    wired_files = [WiredFile(file, switchboard) for file in dict.fromkeys(files)]
    sys.meta_path.insert(0, WiringFinder(wired_files))
    exemptions = tomllib.loads(EXEMPTIONS.read_text())
    verdicts = []
    for wired in wired_files:
        name = wired.file.relative_to(ROOT).as_posix()
        verdicts.append(report(wired, unnoticed_guards(wired), exemptions.get(name, {})))
    sys.exit(0 if all(verdicts) else 1)


if __name__ == "__main__":
    main()
