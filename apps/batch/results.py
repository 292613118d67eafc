"""A folder with an .npz file for each sample, which is also the record of what is done.

A file appears whole or not at all. Its zip comment is a digest of the sample and the job, so a rerun can tell a result
that still holds from one of another model, or of a sample that has changed.
"""

import hashlib
import zipfile
from contextlib import suppress
from pathlib import Path

from glow.apps.batch.jobs import Job, Result
from glow.data.datasets import Dataset, Sample
from glow.data.fitting import Content
from glow.runtime.feeds import read_arrays, write_arrays
from glow.support.arrays import raw_bytes
from glow.support.errors import GlowError, InputError
from glow.support.files import replacing_path

SEAL_PREFIX = b"glow-result 1 "
"""With the format's version."""


class ResultFolder:
    def __init__(self, path: Path, job: Job, dataset: Dataset) -> None:
        if dataset.path.is_dir() and path.resolve().is_relative_to(dataset.path.resolve()):
            raise InputError(f"{path} is inside the dataset, where a rerun would take the results for samples")
        self._path = path
        self._make(path)
        self._job = repr([job.task, *(model.prepared.digest() for model in job.models)]).encode()

    def seal(self, content: Content) -> bytes:
        digest = hashlib.sha256(self._job)
        if isinstance(content, bytes):
            digest.update(content)
        else:
            for name, array in content.items():
                digest.update(repr((name, array.dtype, array.shape)).encode())
                digest.update(raw_bytes(array))
        return SEAL_PREFIX + digest.hexdigest().encode()

    def read(self, sample: Sample, seal: bytes) -> Result | None:
        """None unless the stored result has this seal, and is sound."""
        with suppress(InputError):
            if self._stored_seal(sample) == seal:
                return read_arrays(self._file(sample))
        return None

    def write(self, sample: Sample, seal: bytes, result: Result) -> None:
        file = self._file(sample)
        self._make(file.parent)
        with replacing_path(file) as unsealed:
            write_arrays(unsealed, result)
            with zipfile.ZipFile(unsealed, "a") as archive:
                archive.comment = seal

    def discard(self, sample: Sample) -> None:
        """A sample that now fails must not seem to have a result."""
        if self._stored_seal(sample).startswith(SEAL_PREFIX):
            self._file(sample).unlink()

    def _file(self, sample: Sample) -> Path:
        """The whole name is kept, since a folder may hold both a.jpg and a.png."""
        return self._path / f"{sample.name}.npz"

    def _stored_seal(self, sample: Sample) -> bytes:
        try:
            with zipfile.ZipFile(self._file(sample)) as archive:
                return archive.comment
        except (OSError, ValueError, zipfile.BadZipFile):
            return b""

    @staticmethod
    def _make(folder: Path) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as cause:
            raise GlowError(f"cannot make the folder {folder}: {cause.strerror}") from None
