"""Reads lists and tables as editors and spreadsheets save them."""

import csv
import re
import unicodedata
from collections import Counter
from pathlib import Path

from glow.support.errors import InputError
from glow.support.files import decode_text, read_bytes

DELIMITERS = "\t;,|"


def read_lines(path: Path) -> list[str]:
    """Without the space around each, and without comments or the line in which Excel names its delimiter."""
    text = decode_text(read_bytes(path, InputError), path, InputError)
    if "\0" in text:
        raise InputError(f"{path} is not a text file; save it as plain text or CSV, in UTF-8")
    lines = unicodedata.normalize("NFC", text).rstrip("\x1a").replace("\xa0", " ").splitlines()
    return [line.strip(" \ufeff") for line in lines if not line.startswith(("# ", "sep="))]


def is_blank(line: str) -> bool:
    """A spreadsheet writes an empty row as its delimiters."""
    return not line.strip(f'{DELIMITERS} "')


def split_rows(lines: list[str], delimiter: str) -> list[list[str]]:
    try:
        rows = [next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []) for line in lines]
    except csv.Error as error:
        raise InputError(f"a line cannot be read as CSV: {error}") from None
    return [[cell.strip() for cell in row] for row in rows]


def delimiter_of(lines: list[str]) -> str | None:
    """The one that splits most lines into the same number of cells, if any splits half of them."""

    def support(delimiter: str) -> int:
        return max(Counter(len(row) for row in split_rows(lines, delimiter) if len(row) > 1).values(), default=0)

    best = max(DELIMITERS, key=support)
    return best if support(best) * 2 >= len(lines) else None


def whole_number(cell: str) -> int | None:
    """A spreadsheet may write 7 as 7.0 or 7,0, and `numpy.savetxt` as 7.0e+00."""
    if not re.fullmatch(r"\d{1,15}([.,]0*|\.\d*[eE]\+?\d\d?)?", cell):
        return None
    number = float(cell.replace(",", "."))
    return int(number) if number.is_integer() else None
