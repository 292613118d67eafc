"""A bundle on disk: a folder with a manifest, the weights and the code objects. docs/formats.md describes it."""

import hashlib
import json
import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from glow.support.arrays import Array
from glow.support.dtypes import dtype_named
from glow.support.errors import BundleError
from glow.support.files import read_bytes, temporary_beside
from glow.support.interface import TRAITS, Interface, TensorInfo
from glow.support.version import VERSION
from glow.targets.backend import Bundle
from glow.targets.machine import Machine

FORMAT = "glow-bundle"
FORMAT_VERSION = 1
MANIFEST, WEIGHTS = "manifest.json", "weights.bin"


def is_bundle(path: Path) -> bool:
    return (path / MANIFEST).is_file()


def check_destination(path: Path) -> None:
    """Saving replaces a whole folder, so that may hold nothing but an earlier bundle."""
    if not path.exists():
        return
    if not path.is_dir():
        raise BundleError(f"cannot save the bundle: {path} exists and is not a folder")
    try:
        own = {MANIFEST, WEIGHTS, *(entry["file"] for entry in _read_manifest(path)["objects"])}
    except (BundleError, KeyError, TypeError):
        own = set()
    if others := sorted(entry.name for entry in path.iterdir() if entry.name not in own):
        raise BundleError(f"cannot save the bundle: {path} holds '{others[0]}', which is not part of a bundle")


def save_bundle(bundle: Bundle, path: Path) -> None:
    objects = {f"code{number}.o": code for number, code in enumerate(bundle.objects)}
    manifest = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "glow_version": VERSION,
        "backend": bundle.backend,
        "machine": asdict(bundle.machine),
        "inputs": list(map(_encode, bundle.interface.inputs)),
        "outputs": list(map(_encode, bundle.interface.outputs)),
        "objects": [{"file": name, "sha256": hashlib.sha256(code).hexdigest()} for name, code in objects.items()],
        "weights_bytes": bundle.weights.size,
        "state_bytes": bundle.state_bytes,
        "scratch_bytes": bundle.scratch_bytes,
    }
    target = path.resolve()
    fresh, old = temporary_beside(target), temporary_beside(target)
    try:
        check_destination(path)
        fresh.mkdir(parents=True)
        for name, code in objects.items():
            (fresh / name).write_bytes(code)
        (fresh / WEIGHTS).write_bytes(bundle.weights.data)
        (fresh / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n")
        if target.exists():
            target.rename(old)
        fresh.rename(target)
    except OSError as cause:
        raise BundleError(f"cannot write {path}: {cause.strerror}") from None
    finally:
        if old.exists() and not target.exists():
            old.rename(target)
        for leftover in (fresh, old):
            shutil.rmtree(leftover, ignore_errors=True)


def load_bundle(path: Path) -> Bundle:
    """The weights are mapped, not read."""
    manifest = _read_manifest(path)
    try:
        if manifest["format_version"] > FORMAT_VERSION:
            raise BundleError(
                f"{path} has format version {manifest['format_version']}; this Glow reads up to {FORMAT_VERSION}"
            )
        state_bytes, scratch_bytes = int(manifest["state_bytes"]), int(manifest["scratch_bytes"])
        if min(state_bytes, scratch_bytes) < 0:
            raise ValueError
        return Bundle(
            manifest["backend"],
            Machine(**manifest["machine"] | {"features": tuple(manifest["machine"]["features"])}),
            Interface(tuple(map(_decode, manifest["inputs"])), tuple(map(_decode, manifest["outputs"]))),
            tuple(_read_object(path / entry["file"], entry["sha256"]) for entry in manifest["objects"]),
            _map_weights(path / WEIGHTS, manifest["weights_bytes"]),
            state_bytes,
            scratch_bytes,
        )
    except (KeyError, TypeError, ValueError):
        raise BundleError(f"{path / MANIFEST} is damaged: an entry is missing or has the wrong form") from None


def _read_manifest(path: Path) -> Any:
    if not is_bundle(path):
        raise BundleError(
            f"{path} is not a bundle: " + (f"it has no {MANIFEST}" if path.exists() else "it does not exist")
        )
    try:
        manifest = json.loads(read_bytes(path / MANIFEST, BundleError))
    except ValueError:
        raise BundleError(f"{path / MANIFEST} is damaged: it is not JSON") from None
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise BundleError(f"{path / MANIFEST} is not the manifest of a Glow bundle")
    return manifest


def _encode(info: TensorInfo) -> dict[str, object]:
    return {"name": info.name, "dtype": info.dtype.name, "shape": info.shape, **info.traits}


def _decode(entry: Any) -> TensorInfo:
    return TensorInfo(
        entry["name"], dtype_named(entry["dtype"]), tuple(entry["shape"]), *(name in entry for name in TRAITS)
    )


def _read_object(path: Path, digest: str) -> bytes:
    code = read_bytes(path, BundleError)
    if hashlib.sha256(code).hexdigest() != digest:
        raise BundleError(f"{path} is truncated or damaged")
    return code


def _map_weights(path: Path, size: int) -> Array:
    try:
        if path.stat().st_size != size:
            raise BundleError(f"{path} is truncated or damaged: it has {path.stat().st_size} bytes, not {size}")
        return np.asarray(np.memmap(path, np.uint8, mode="r")) if size else np.empty(0, np.uint8)
    except OSError as cause:
        raise BundleError(f"cannot read {path}: {cause.strerror}") from None
