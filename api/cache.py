"""Keeps compiled models on disk, by a digest of everything that went into them."""

import hashlib
import os
import shutil
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from importlib import import_module, metadata
from pathlib import Path

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, ModuleOp

from glow.dialects.printer import to_text
from glow.dialects.weights import Elements, array_of
from glow.runtime.storage import load_bundle, save_bundle
from glow.support.arrays import raw_bytes
from glow.support.errors import BundleError
from glow.targets.backend import Bundle
from glow.targets.machine import host

MAX_BYTES = 4 * 2**30
"""Beyond this, the entries that were used longest ago are deleted."""
PACKAGES = ("support", "targets", "dialects", "lowering", "interpreter", "passes", "backends")
"""Those whose code decides what a module compiles to."""


def cache_folder() -> Path:
    if given := os.environ.get("GLOW_CACHE_DIR"):
        return Path(given)
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "glow"


def cached(module: ModuleOp, options: str, compile: Callable[[], Bundle]) -> Bundle:
    """The bundle for this module and these options, which `compile` makes if there is no sound entry for it."""
    digest = hashlib.sha256()
    for part in _ingredients(module, options):
        digest.update(hashlib.sha256(part).digest())
    entry = cache_folder() / f"{digest.hexdigest()[:40]}.bundle"
    with suppress(BundleError):
        bundle = load_bundle(entry)
        with suppress(OSError):
            entry.touch()
        return bundle
    bundle = compile()
    if bundle.weights.size < MAX_BYTES:
        _store(bundle, entry)
    return bundle


def _ingredients(module: ModuleOp, options: str) -> Iterator[bytes | memoryview]:
    # Locations are part of the result, since run-time errors name them.
    yield from (text.encode() for text in (_compiler_digest(), repr(host()), options, to_text(module, locations=True)))
    for op in module.walk():
        attributes = [*op.attributes.values(), *op.properties.values()]
        for attribute in attributes:
            if isinstance(attribute, Elements):
                yield raw_bytes(array_of(attribute))
            elif isinstance(attribute, ArrayAttr | DictionaryAttr):
                attributes.extend(attribute.data.values() if isinstance(attribute, DictionaryAttr) else attribute.data)


@cache
def _compiler_digest() -> str:
    digest = hashlib.sha256(" ".join(map(metadata.version, ("xdsl", "llvmlite", "numpy"))).encode())
    for package in PACKAGES:
        for path in sorted(Path(import_module(f"glow.{package}").__path__[0]).rglob("*")):
            if path.suffix in (".py", ".json", ".ll"):
                digest.update(path.read_bytes())
    return digest.hexdigest()


def _store(bundle: Bundle, entry: Path) -> None:
    shutil.rmtree(entry, ignore_errors=True)
    try:
        save_bundle(bundle, entry)
    except BundleError as error:
        # Another process may have just stored the same entry, which is as good.
        if not os.path.isdir(entry):
            warnings.warn(f"the compiled model is not cached: {error}", stacklevel=2)
        return
    with suppress(OSError):
        total = 0
        for old in sorted(entry.parent.glob("*.bundle"), key=lambda path: -path.stat().st_mtime_ns):
            total += sum(file.stat().st_size for file in old.iterdir())
            if total > MAX_BYTES and old != entry:
                shutil.rmtree(old)
