"""Reading and writing files, with errors that name the file and writes that are all or nothing."""

import codecs
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import BinaryIO

from glow.support.errors import GlowError, IRError

PathLike = str | os.PathLike[str]

STANDARD_STREAM = "-"
STANDARD_INPUT = "<stdin>"
"""What messages and locations call it."""


def read_bytes(path: Path, error: type[GlowError] = GlowError) -> bytes:
    try:
        return path.read_bytes()
    except OSError as cause:
        raise error(f"cannot read {path}: {cause.strerror}") from None


@cache
def standard_input() -> bytes:
    """It can be read only once, and an error quotes from it later."""
    return sys.stdin.buffer.read() if sys.stdin else b""


def read_text(name: str) -> str:
    """The text of a file of IR or of `STANDARD_INPUT`, whatever its line ends and byte-order mark."""
    data = standard_input() if name == STANDARD_INPUT else read_bytes(Path(name), IRError)
    # Windows PowerShell writes UTF-16 when output is redirected.
    encoding = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    try:
        return data.decode(encoding).replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError:
        raise IRError(f"{name} is not IR: it is not UTF-8 text") from None


Stamp = tuple[int, ...]

_reads: ContextVar[dict[Path, Stamp]] = ContextVar("reads")


def stamp_of(path: Path) -> Stamp:
    """It changes when the file is written or replaced."""
    status = path.stat()
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def note_read(path: Path) -> None:
    """Whoever opens a file that a model refers to calls this, so that the cache knows what the result depends on."""
    _reads.get({}).setdefault(path, stamp_of(path))


@contextmanager
def recording_reads() -> Iterator[dict[Path, Stamp]]:
    token = _reads.set({})
    try:
        yield _reads.get()
    finally:
        _reads.reset(token)


def temporary_beside(path: Path) -> Path:
    """An unused name on the same file system, from which a rename is atomic."""
    return path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")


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
