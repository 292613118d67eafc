"""A sidecar is a file that a model names and that holds its weights: ONNX's external data, or IR's weights file."""

import filecmp
import itertools
import mmap
import os
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, TypeVar

from glow.support.errors import GlowError, GlowWarning
from glow.support.files import Stamp, replacing, stamp_of, temporary_beside, temporary_file, writing
from glow.support.inputs import input_at, is_same_file, note_input
from glow.support.permissions import copy_permissions

T = TypeVar("T")


@dataclass(frozen=True)
class Read:
    path: Path
    stamp: Stamp


@dataclass(frozen=True)
class _Recording:
    reads: dict[str, Read]
    notify: Callable[[Path], None]


_recordings: ContextVar[tuple[_Recording, ...]] = ContextVar("recordings", default=())


@contextmanager
def recording_reads(notify: Callable[[Path], None] = lambda path: None) -> Iterator[dict[str, Read]]:
    """Collects the sidecars that are found meanwhile, by the names that the model gives them.

    `notify` is told of each before it is read.
    """
    recording = _Recording({}, notify)
    token = _recordings.set((*_recordings.get(), recording))
    try:
        yield recording.reads
    finally:
        _recordings.reset(token)


def sidecar_folder(model: Path, names: Collection[str], error: type[GlowError]) -> Path:
    """The folder that holds a model's sidecars: its own, or if it is a link, that of the file which it leads to.

    A sidecar may be a link too, but only to somewhere under those two, so that a model cannot read a user's other
    files. That suffices for a cache whose models and sidecars are all links into one store.
    """
    folders = (model.parent, Path(os.path.realpath(model)).parent)
    roots = [os.path.realpath(folder) for folder in folders]
    folder = next((x for x in folders if all(os.path.lexists(x / name) for name in names)), model.parent)
    for name in names:
        if "\0" in name or os.path.isabs(name) or ".." in Path(name).parts:
            raise error(f"{model} has its weights in {name!r}, outside the model's folder")
        path = folder / name
        note_input(path)
        real = Path(os.path.realpath(path))
        if not any(real.is_relative_to(root) for root in roots):
            raise error(f"{path} is a link to {real}, outside the model's folder; put the file itself there")
        # Whoever reads a missing one says so.
        with suppress(OSError):
            for recording in _recordings.get():
                if name not in recording.reads:
                    recording.reads[name] = Read(path, stamp_of(path))
                    recording.notify(path)
    return folder


@contextmanager
def _exchanging(sidecar: Path, data: Path, model: Path) -> Iterator[None]:
    """Hides the sidecar while the model is replaced, so that no crash leaves one version with the other's weights.

    `data` then takes its place. If the model has stayed as it was, the sidecar comes back.
    """
    hidden, old_model = temporary_beside(sidecar), model.stat()
    with writing(sidecar):
        try:
            sidecar.replace(hidden)
            yield
        finally:
            if not os.path.samestat(old_model, model.stat()):
                data.replace(sidecar)
                hidden.unlink()
            elif hidden.exists():
                hidden.replace(sidecar)


@dataclass(frozen=True)
class SidecarFormat:
    suffix: str
    is_mentioned: Callable[[str, mmap.mmap], bool]
    """Whether a file with these contents is a model that has a sidecar of this name."""

    def write(self, path: Path, write_sidecar: Callable[[BinaryIO], T], model: Callable[[str, T], bytes]) -> None:
        """Writes a model and its sidecar. `model` is given the sidecar's name, and what `write_sidecar` returned."""
        target = Path(os.path.realpath(path)) if os.path.islink(path) else path
        with ExitStack() as after_model, replacing(path) as file:
            data = after_model.enter_context(temporary_file(target))
            with data.open("wb") as data_file:
                written = write_sidecar(data_file)
            sidecar = next(x for x in self._candidates(target) if self._suits(x, data, path))
            file.write(model(sidecar.name, written))
            file.flush()
            with writing(sidecar):
                if predecessor := next(filter(Path.exists, (sidecar, target)), None):
                    copy_permissions(predecessor, data)
                if sidecar.exists() and not filecmp.cmp(sidecar, data, shallow=False):
                    after_model.enter_context(_exchanging(sidecar, data, target))
                else:
                    data.replace(sidecar)
        if sidecar != (usual := next(self._candidates(target))):
            message = f"the weights of {path} are in {sidecar}, since another model may need {usual}"
            warnings.warn(message, GlowWarning, stacklevel=2)

    def _candidates(self, model: Path) -> Iterator[Path]:
        yield model.with_name(f"{model.name}{self.suffix}")
        yield from (model.with_name(f"{model.name}.{number}{self.suffix}") for number in itertools.count(1))

    def _suits(self, sidecar: Path, data: Path, model: Path) -> bool:
        """Whether the model would find its data there, and no other would lose its own."""
        beside_link = model.with_name(sidecar.name)
        if sidecar.is_symlink() or (os.path.lexists(beside_link) and not is_same_file(beside_link, sidecar)):
            return False
        if not sidecar.exists() or filecmp.cmp(sidecar, data, shallow=False):
            return True
        if input_at(sidecar) and not input_at(model):
            return False
        # A sidecar that the old model does not name may belong to one that was moved away.
        return self._uses(model, sidecar) and not self._is_shared(sidecar, model)

    def _is_shared(self, sidecar: Path, model: Path) -> bool:
        own, real = os.path.realpath(model), os.path.realpath(sidecar)
        others = (file for file in sidecar.parent.iterdir() if file != sidecar and os.path.realpath(file) != own)
        return any(os.path.realpath(file) == real or self._uses(file, sidecar) for file in others)

    def _uses(self, model: Path, sidecar: Path) -> bool:
        # An empty file cannot be mapped.
        with suppress(OSError, ValueError):
            if model.is_file():
                with model.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as contents:
                    return self.is_mentioned(sidecar.name, contents)
        return False
