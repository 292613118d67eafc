"""A dataset: a folder of images or arrays, or one file of stacked arrays. Samples are read only as they are needed."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from glow.data import images
from glow.data.fitting import Content, Feed, feed_of, input_keys, label_key
from glow.data.images import UnreadableSample
from glow.data.preprocessing import Preprocessing
from glow.data.stacks import READ_ERRORS, Stack, open_stacks
from glow.data.tables import whole_number
from glow.data.truth import read_rows, read_truth
from glow.support.errors import InputError
from glow.support.files import PathLike, decode_text
from glow.support.inputs import note_input
from glow.support.interface import TensorInfo, format_shape
from glow.support.text import printable

ARRAY_SUFFIXES = (".npy", ".npz")
TABLE_SUFFIXES = (".csv", ".tsv")
NOTE_SUFFIXES = (*TABLE_SUFFIXES, ".txt", ".md", ".json", ".yaml", ".yml", ".xml", ".db", ".ini")
"""Files that lie beside samples and are none. Any other file counts as a sample, so that none is dropped unseen."""
NOTE_NAMES = ("readme", "license", "licence", "__macosx")
SHOWN_PROBLEMS = 20


@dataclass(frozen=True)
class Sample:
    name: str
    """Its path within the folder, or the number of its row."""
    label: str | None = None


@dataclass(frozen=True)
class Dataset:
    path: Path
    """The folder of the samples, or their file."""
    samples: Sequence[Sample]
    inputs: Sequence[TensorInfo]
    preprocessing: Preprocessing
    stacks: Mapping[str, Stack] | None = None
    unreadable: dict[str, str] = field(default_factory=dict)
    """Why, by the name of each sample that has failed so far."""

    def __len__(self) -> int:
        return len(self.samples)

    def __iter__(self) -> Iterator[Feed]:
        return (feed for _, feed in self.feeds())

    def feeds(self) -> Iterator[tuple[Sample, Feed]]:
        """The samples that can be read, as the model's inputs. The others go to `unreadable`."""
        for sample in self.samples:
            try:
                feed = feed_of(self.content(sample), self.inputs, self.preprocessing)
            except UnreadableSample as error:
                self.unreadable[sample.name] = str(error)
            else:
                yield sample, feed
        self.require_some()

    def content(self, sample: Sample) -> Content:
        path = self.path / sample.name
        try:
            if self.stacks is not None:
                return {name: stack.row(int(sample.name)) for name, stack in self.stacks.items()}
            if not path.is_file():
                raise UnreadableSample("there is no such file")
            if path.suffix.lower() in ARRAY_SUFFIXES:
                return {name: stack.whole() for name, stack in open_stacks(path).items()}
            if path.suffix.lower() not in images.SUFFIXES and not self.has_images:
                raise UnreadableSample("it is neither an image nor an .npy or .npz file")
            return path.read_bytes()
        except (*READ_ERRORS, InputError) as error:
            reason = error.strerror if isinstance(error, OSError) else str(error).removeprefix(f"cannot read {path}: ")
            raise UnreadableSample(reason) from None

    @property
    def has_images(self) -> bool:
        return any(sample.name.lower().endswith(images.SUFFIXES) for sample in self.samples)

    def require_some(self) -> None:
        if len(self.unreadable) >= len(self.samples):
            raise InputError(f"no sample of {self.path} can be used\n{self.problems()}")

    def problems(self, limit: int | None = SHOWN_PROBLEMS) -> str:
        """Names and counts the unreadable samples. It is empty if there are none."""
        lines = [printable(f"  {name}: {reason}") for name, reason in self.unreadable.items()]
        shown = lines if limit is None or len(lines) <= limit else [*lines[:limit], f"  and {len(lines) - limit} more"]
        return "\n".join([f"{len(lines)} of {len(self)} samples could not be read:", *shown]) if lines else ""


def open_dataset(
    path: PathLike,
    inputs: Sequence[TensorInfo],
    preprocessing: Preprocessing | None = None,
    truth: Path | None = None,
    limit: int | None = None,
) -> Dataset:
    """`truth` is a table of the samples' labels. `limit` takes that many samples, evenly spread."""
    path, preprocessing, stacks = Path(path), preprocessing or Preprocessing(), None
    if not path.exists():
        raise InputError(f"cannot read {path}: No such file or directory")
    note_input(path)
    if path.suffix.lower() in TABLE_SUFFIXES and path.is_file():
        path, truth = path.parent, path
        samples = [sample for sample in _labelled(_files(path), truth) if sample.label is not None]
    elif path.is_dir():
        tables = [table for table in path.iterdir() if table.name.lower() in ("labels.csv", "labels.tsv")]
        samples = _labelled(_files(path), truth or min(tables, default=None))
    elif path.suffix.lower() in images.SUFFIXES:
        path, samples = path.parent, [Sample(path.name)]
    else:
        stacks, samples = _rows(path, inputs)
        samples = _labelled(samples, truth)
    if limit is not None and limit < len(samples):
        samples = [samples[i * len(samples) // limit] for i in range(limit)]
    dataset = Dataset(path, samples, inputs, preprocessing, stacks)
    if dataset.has_images:
        images.image_shape(images.image_taker(inputs), preprocessing)
    return dataset


def lists_files(table: Path) -> bool:
    return any(cell.lower().endswith((*images.SUFFIXES, *ARRAY_SUFFIXES)) for row in read_rows(table) for cell in row)


def _files(folder: Path) -> list[Sample]:
    """In natural order. A sample's label is the sub-folder that it is in, below those that all of them share."""

    def fail(error: OSError) -> None:
        raise InputError(f"cannot read {error.filename}: {error.strerror}")

    paths, seen = [], set()
    for parent, folders, files in os.walk(folder, onerror=fail, followlinks=True):
        seen.add(os.path.realpath(parent))
        folders[:] = [x for x in folders if _is_sample(x) and os.path.realpath(Path(parent, x)) not in seen]
        paths += [Path(parent, name).relative_to(folder) for name in files if _is_sample(name)]
    if not paths:
        raise InputError(f"{folder} has no images and no .npy or .npz files")
    for path in paths:
        note_input(folder / path)
    paths.sort(key=lambda path: [int(x) if i % 2 else x for i, x in enumerate(re.split(r"([0-9]+)", str(path)))])
    shared = min(len(Path(os.path.commonpath([path.parent for path in paths])).parts), len(paths[0].parts))
    depth = min(shared, max(len(path.parts) for path in paths) - 2)
    return [Sample(x.as_posix(), x.parts[depth] if 0 <= depth < len(x.parts) - 1 else None) for x in paths]


def _is_sample(name: str) -> bool:
    return not (name.startswith(".") or name.lower() in NOTE_NAMES or name.lower().endswith(NOTE_SUFFIXES))


def _labelled(samples: list[Sample], truth: Path | None) -> list[Sample]:
    """A file that the table lists and the folder lacks is a sample too, which will be reported as unreadable."""
    if truth is None:
        return samples
    labels, absent = read_truth(truth, [sample.name for sample in samples])
    return [*(replace(x, label=labels.get(x.name)) for x in samples), *(Sample(name, "") for name in absent)]


def _rows(path: Path, inputs: Sequence[TensorInfo]) -> tuple[dict[str, Stack], list[Sample]]:
    stacks = open_stacks(path)
    try:
        used = {name: stacks[key] for name, key in input_keys(stacks, inputs).items()}
    except InputError as error:
        raise InputError(f"{path} does not fit the model: {error}") from None
    key = label_key(stacks, inputs)
    every = used | ({key: stacks[key]} if key else {})
    counts = {stack.shape[0] if stack.shape else 0 for stack in every.values()}
    if len(counts) != 1 or 0 in counts:
        shapes = ", ".join(f"'{name}' is {format_shape(stack.shape)}" for name, stack in every.items())
        raise InputError(f"the arrays of {path} must each have a row for every sample, but {shapes}")
    labels: list[str | None] = [None] * counts.pop()
    if key is not None:
        stored = stacks[key].whole().reshape(len(labels), -1)
        # Several columns are a one-hot encoding.
        values = (stored.argmax(axis=1) if stored.shape[1] > 1 else stored[:, 0]).tolist()
        texts = [decode_text(x, f"'{key}' of {path}", InputError) if isinstance(x, bytes) else str(x) for x in values]
        labels = [text if (number := whole_number(text)) is None else str(number) for text in texts]
    return used, [Sample(str(row), label) for row, label in enumerate(labels)]
