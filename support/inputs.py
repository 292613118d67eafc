"""Knows the files that a command reads, under any of their names, so that nothing which it writes replaces one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from glow.support.errors import GlowError


@dataclass(frozen=True)
class _Inputs:
    paths: dict[tuple[int, int], Path] = field(default_factory=dict)
    """By device and inode."""
    updated: set[str] = field(default_factory=set)
    """The real paths of those that may be replaced all the same."""


_inputs: ContextVar[_Inputs] = ContextVar("inputs")


@contextmanager
def protecting_inputs() -> Iterator[None]:
    """Outside such a block, no file counts as an input."""
    token = _inputs.set(_Inputs())
    try:
        yield
    finally:
        _inputs.reset(token)


def note_input(path: Path) -> None:
    if inputs := _inputs.get(None):
        with suppress(OSError, ValueError):
            if path.is_file():
                inputs.paths.setdefault(_identity(path), path)


def noted_inputs() -> list[Path]:
    return list(_inputs.get(_Inputs()).paths.values())


def allow_update(source: Path, output: Path) -> None:
    """Says that the output is the same kind of file as the source, and so may take its place."""
    if is_same_file(source, output):
        _inputs.get(_Inputs()).updated.add(os.path.realpath(output))


def input_at(path: Path) -> Path | None:
    """The name under which this file was read, if it was."""
    with suppress(OSError, ValueError):
        known = _inputs.get(_Inputs()).paths.get(_identity(path))
        # The inode of a deleted file is given to another.
        if known and known.samefile(path):
            return known
    return None


def check_not_input(output: Path) -> None:
    if (source := input_at(output)) and os.path.realpath(output) not in _inputs.get().updated:
        raise GlowError(f"writing {output} would overwrite the input {source}; give the output another name")


def is_same_file(first: Path, second: Path) -> bool:
    with suppress(OSError, ValueError):
        return first.samefile(second)
    return False


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
