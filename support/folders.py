"""Replaces a folder in one step, so that a process that is killed leaves either the old one or the new."""

import ctypes
import fcntl
import glob
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from glow.support.files import temporary_beside

AT_FDCWD, RENAME_EXCHANGE = -100, 2
"""Linux's numbers."""


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """Yields an empty folder that takes the place of `path` only if the block succeeds."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(target)
    fresh = temporary_beside(target)
    try:
        fresh.mkdir()
        with _locked(fresh):
            yield fresh
            _put_in_place(fresh, target)
    finally:
        shutil.rmtree(fresh, ignore_errors=True)


@contextmanager
def _locked(folder: Path) -> Iterator[bool]:
    """Yields whether the lock was free. The system releases it when its owner dies."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        is_ours = False
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_ours = True
        yield is_ours
    finally:
        os.close(descriptor)


def _remove_abandoned(target: Path) -> None:
    """Deletes what killed processes left half written. An empty folder may be one that is about to be locked."""
    for folder in target.parent.glob(f".{glob.escape(target.name)}.{'[0-9a-f]' * 8}.tmp"):
        with suppress(OSError):
            if any(folder.iterdir()):
                with _locked(folder) as is_abandoned:
                    if is_abandoned:
                        shutil.rmtree(folder)


def _put_in_place(fresh: Path, target: Path) -> None:
    """Afterwards `fresh` is gone, or holds what `target` did."""
    if not target.exists():
        fresh.rename(target)
        return
    shutil.copymode(target, fresh)
    if _exchange(fresh, target):
        return
    old = target.rename(temporary_beside(target))
    try:
        fresh.rename(target)
    finally:
        old.rename(fresh if target.exists() else target)


def _exchange(first: Path, second: Path) -> bool:
    """Swaps two names atomically, where the C library and the file system can."""
    rename = getattr(ctypes.CDLL(None), "renameat2", None)
    return rename is not None and not rename(AT_FDCWD, bytes(first), AT_FDCWD, bytes(second), RENAME_EXCHANGE)
