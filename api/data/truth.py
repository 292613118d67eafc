"""The right label of each sample, from a table of files and labels."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from glow.data.images import SUFFIXES
from glow.data.tables import delimiter_of, is_blank, read_lines, split_rows, whole_number
from glow.support.errors import InputError

LABEL_HEADINGS = ("label", "labels", "class", "target", "category", "class_id", "label_id", "class_name", "y")
_SUFFIX = "|".join(map(re.escape, (*SUFFIXES, ".npy", ".npz")))
_FILE_AND_LABEL = re.compile(rf'(.+(?:{_SUFFIX})"?)\s+(.+)', re.IGNORECASE)


def read_rows(path: Path) -> list[list[str]]:
    """Without a delimiter, the label is what follows the file's suffix or else the last space, as in Caffe's lists."""
    lines = [line for line in read_lines(path) if not is_blank(line)]
    delimiter = delimiter_of(lines)
    return split_rows(lines, delimiter) if delimiter else list(map(_split_at_space, lines))


def _split_at_space(line: str) -> list[str]:
    match = _FILE_AND_LABEL.fullmatch(line)
    return [cell.strip('"') for cell in (match.groups() if match else line.rsplit(None, 1))]


class SampleFinder:
    """A table may name a file by a longer or a shorter path, without its suffix, or as Windows spells it."""

    def __init__(self, names: Sequence[str]) -> None:
        self._exact = set(names)
        self._by_path = {_loosely(name).parts: name for name in names}
        self._by_ending: dict[tuple[str, ...], set[str]] = {}
        for name in names:
            for parts in (_loosely(name).parts, _loosely(name).with_suffix("").parts):
                for start in range(len(parts)):
                    self._by_ending.setdefault(parts[start:], set()).add(name)

    def find(self, cell: str) -> str | None:
        if cell in self._exact:
            return cell
        parts = _loosely(cell).parts
        if len(found := self._by_ending.get(parts, ())) == 1:
            return min(found)
        return next(filter(None, (self._by_path.get(parts[start:]) for start in range(len(parts)))), None)


def _loosely(name: str) -> PurePosixPath:
    return PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/").casefold())


def read_truth(path: Path, names: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """The labels by the name of a sample, and the files that the table lists and that are not among `names`."""
    rows, finder = read_rows(path), SampleFinder(names)
    width = max(map(len, rows), default=0)
    rows = [row + [""] * (width - len(row)) for row in rows]
    # A data frame's index may happen to match the stems of numbered files, so whole names count for more.
    matches = Counter[int]()
    for column in range(width):
        cells = {row[column] for row in rows}
        matches[column] = sum(1 + ("." in cell) for cell in cells if cell and finder.find(cell))
    if width < 2 or not any(matches.values()):
        raise InputError(f"{path} has no column of the samples' names, such as '{names[0]}', beside one of labels")
    files = matches.most_common(1)[0][0]
    start = next(i for i, row in enumerate(rows) if finder.find(row[files]))
    while start and "." in rows[start - 1][files] and sum(map(bool, rows[start - 1])) > 1:
        start -= 1
    heading = rows[start - 1] if start else []
    column = _label_column(path, heading, rows[start:], files)
    labels: dict[str, str] = {}
    absent = []
    for row in rows[start:]:
        number = whole_number(row[column])
        label = row[column] if number is None else str(number)
        if (name := finder.find(row[files])) is None:
            absent += [row[files]] if label and row[files] and row != heading else []
        elif label and labels.setdefault(name, label) != label:
            raise InputError(f"{path} gives {name} two labels, '{labels[name]}' and '{label}'")
    return labels, absent


def _label_column(path: Path, heading: list[str], body: list[list[str]], files: int) -> int:
    others = [i for i in range(len(body[0])) if i != files and any(row[i] for row in body)]
    words = [cell.casefold().replace(" ", "_") for cell in heading]
    named = [words.index(word) for word in LABEL_HEADINGS if word in words and words.index(word) in others]
    if len(others) > 1 and heading:
        others = [i for i in others if heading[i]]
    if not named and len(others) != 1:
        raise InputError(f"{path} does not say which column has the labels; fill one, and give it the heading 'label'")
    return (named or others)[0]
