"""Reading and writing files, with errors that name the file and writes that are all or nothing."""

import io
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import BinaryIO

from glow.support.errors import GlowError, IRError
from glow.support.inputs import check_not_input, note_input
from glow.support.permissions import PRIVATE_FILE, copy_permissions

PathLike = str | os.PathLike[str]
Stamp = tuple[int, ...]

STANDARD_STREAM = "-"
STANDARD_INPUT = "<stdin>"
"""What messages and locations call it."""
USUAL_MODE = 0o666
"""Of a new file, before the umask."""


def read_bytes(path: Path, error: type[GlowError] = GlowError) -> bytes:
    note_input(path)
    try:
        return path.read_bytes()
    except OSError as cause:
        raise error(f"cannot read {path}: {cause.strerror}") from None


def decode_text(data: bytes, name: object, error: type[GlowError]) -> str:
    """The text of a user's file, with any line ends. It is in one of Unicode's encodings, which show in the bytes."""
    try:
        return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data)).read()
    except UnicodeDecodeError as cause:
        line = cause.object.count(b"\n", 0, cause.start) + 1
        raise error(
            f"{name} is not UTF-8 text (byte 0x{cause.object[cause.start]:02x} in line {line}); "
            "save it as UTF-8, or convert it with `iconv -f ITS-ENCODING -t UTF-8`"
        ) from None


@cache
def standard_input() -> bytes:
    """It can be read only once, and an error quotes from it later."""
    return sys.stdin.buffer.read() if sys.stdin else b""


def read_text(name: str) -> str:
    """The text of a file of IR, or of `STANDARD_INPUT`."""
    return decode_text(standard_input() if name == STANDARD_INPUT else read_bytes(Path(name), IRError), name, IRError)


@dataclass(frozen=True)
class TextFile:
    """A file that is read once, since it may be a pipe."""

    name: str
    text: str

    @staticmethod
    def read(path: PathLike) -> "TextFile":
        return TextFile(os.fspath(path), read_text(os.fspath(path)))


def stamp_of(path: Path) -> Stamp:
    """It changes when the file is written or replaced."""
    status = path.stat()
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def is_device(path: Path) -> bool:
    """A device or a pipe, such as /dev/null, must be written to and never renamed over."""
    return os.path.exists(path) and not os.path.isfile(path)


def temporary_beside(path: Path) -> Path:
    """An unused name on the same file system, from which a rename is atomic."""
    return path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")


@contextmanager
def temporary_file(beside: Path) -> Iterator[Path]:
    """An empty file, which is private if it may come to replace one. It is deleted unless it has been renamed."""
    temporary = temporary_beside(beside)
    temporary.touch(PRIVATE_FILE if beside.exists() else USUAL_MODE, exist_ok=False)
    try:
        yield temporary
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turns the system's errors into ones that name the file."""
    try:
        yield
    except OSError as cause:
        raise GlowError(f"cannot write {path}: {cause.strerror}") from None


@contextmanager
def replacing_path(path: Path) -> Iterator[Path]:
    """Yields the name of a file that takes the place and the permissions of `path` only if the block succeeds."""
    check_not_input(path)
    with writing(path):
        if is_device(path):
            yield path
            return
        target = Path(os.path.realpath(path))
        with temporary_file(target) as temporary:
            yield temporary
            if target.exists():
                copy_permissions(target, temporary)
            temporary.replace(target)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """As `replacing_path`, with the file open."""
    with replacing_path(path) as temporary, temporary.open("wb") as file:
        yield file
