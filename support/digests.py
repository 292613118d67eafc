"""Hashes files beside other work."""

import hashlib
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from types import TracebackType
from typing import Self

from glow.support.files import Stamp, stamp_of

CHUNK_BYTES = 2**22
"""After each, a thread may wait for milliseconds to get the interpreter's lock back."""


def file_digest(path: Path) -> str:
    if not path.is_file():
        raise ValueError("a pipe can be read only once")
    digest, chunk = hashlib.sha256(), memoryview(bytearray(min(path.stat().st_size + 1, CHUNK_BYTES)))
    with path.open("rb", buffering=0) as file:
        while count := file.readinto(chunk):
            digest.update(chunk[:count])
    return digest.hexdigest()


class FileDigests:
    """Hashes each file once. Use it in a `with` statement."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._stamps: dict[Path, Stamp] = {}
        self._digests: dict[Path, Future[str]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

    def start(self, path: Path) -> None:
        """Notes the file's state now, and hashes it in the background."""
        if path not in self._digests:
            self._stamps[path] = stamp_of(path)
            self._digests[path] = self._thread.submit(file_digest, path)

    def of(self, path: Path) -> str:
        if path not in self._digests:
            self._stamps[path] = stamp_of(path)
            digest, self._digests[path] = file_digest(path), Future()
            self._digests[path].set_result(digest)
        return self._digests[path].result()

    def are_current(self) -> bool:
        """Whether no file has changed since its start."""
        return all(stamp_of(path) == stamp for path, stamp in self._stamps.items())
