"""Reading and writing files, with errors that name the file and writes that are all or nothing."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from glow.support.errors import GlowError

PathLike = str | os.PathLike[str]


def read_bytes(path: Path, error: type[GlowError] = GlowError) -> bytes:
    try:
        return path.read_bytes()
    except OSError as cause:
        raise error(f"cannot read {path}: {cause.strerror}") from None


def temporary_beside(path: Path) -> Path:
    """An unused name on the same file system, from which a rename is atomic."""
    return path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Yields a file that takes the place of `path` only if the block succeeds."""
    try:
        if path.exists() and not path.is_file():
            # A device or a pipe, such as /dev/null, must be written to and never renamed over.
            with path.open("wb") as file:
                yield file
            return
        target = path.resolve()
        temporary = temporary_beside(target)
        try:
            with temporary.open("wb") as file:
                yield file
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as cause:
        raise GlowError(f"cannot write {path}: {cause.strerror}") from None
