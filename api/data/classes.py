"""The names of a classifier's classes, from a file in any of the forms that they are published in."""

import ast
import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

from glow.data.tables import DELIMITERS, delimiter_of, is_blank, read_lines, split_rows, whole_number
from glow.support.errors import InputError, suggestion

NAME_HEADINGS = ("display_name", "class_name", "label_name", "name", "label", "class", "category", "description")
BACKGROUNDS = ("background", "__background__", "_background_", "dummy", "???")
"""TensorFlow's lists start with such a class, which models from elsewhere do not have."""
DISTINCT_SHARE = 0.8
"""More of a list's names than this differ. COCO's repeats "N/A", and has 0.89."""
PLURAL_LETTERS = len("children") - len("child")
_NUMBERED = re.compile(r"(?P<number>\d+)(?P<mark>\s*[:.](?!\d)|\s*[)=]|\s)\s*(?P<name>\S.*)")
_SYNSET = re.compile(r"(n\d{8})\W+")


def read_class_names(path: Path, count: int | None = None) -> list[str]:
    """By class number. `count` is how many classes the model has."""
    lines = read_lines(path)
    names = _from_literal("\n".join(lines).strip(), path)
    if names is None:
        filled = [line for line in lines if not is_blank(line)]
        names = _from_table(filled, path) or _from_numbered(filled, path, count) or _from_list(lines, count)
    if count is not None and len(names) == count + 1 and names[0].casefold() in BACKGROUNDS:
        names = names[1:]
    if not names or count not in (None, len(names)):
        raise InputError(f"{path} names {len(names)} classes" + (f", but the model has {count}" if count else ""))
    return names


def _from_literal(text: str, path: Path) -> list[str] | None:
    """JSON or Python: a list, names by number or numbers by name, or the configuration of a Hugging Face model."""
    is_json = path.suffix.lower() == ".json"
    if not (is_json or (text.startswith(("[", "{")) and text.endswith(("]", "}")))):
        return None
    for parse in (json.loads, ast.literal_eval):
        try:
            value = parse(text)
        except (ValueError, SyntaxError, TypeError, RecursionError):
            continue
        if isinstance(value, dict):
            value = next((value[key] for key in ("id2label", "names", "labels", "classes") if key in value), value)
        if isinstance(value, dict) and all(isinstance(number, int) for number in value.values()):
            value = {number: name for name, number in value.items()}
        entries = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
        pairs = [(whole_number(str(k)), " ".join(map(str, x)) if isinstance(x, list) else x) for k, x in entries]
        if pairs and all(number is not None and isinstance(name, str | int) for number, name in pairs):
            return _by_number([(number or 0, str(name)) for number, name in pairs], path)
        raise InputError(f"{path} is neither a list of class names nor a dictionary of them by number")
    if is_json:
        raise InputError(f"{path} is not valid JSON")
    return None


def _from_table(lines: list[str], path: Path) -> list[str] | None:
    """A table has a column of class numbers. Without one, a comma is part of a name, as in ImageNet's."""
    if (delimiter := delimiter_of(lines)) is None:
        return None
    rows = split_rows(lines, delimiter)
    start = next((i for i, row in enumerate(rows) if len(row) > 1 and any(whole_number(x) is not None for x in row)), 0)
    body = rows[start:]
    columns = range(min(map(len, body), default=0))
    numbers = next((i for i in columns if all(whole_number(row[i]) is not None for row in body)), None)
    others = [i for i in columns if i != numbers and any(row[i] for row in body)]
    if numbers is None or not others or start > len(body):
        return None
    headings = [_folded(cell).replace(" ", "_") for cell in rows[start - 1]] if start else []
    named = [headings.index(name) for name in NAME_HEADINGS if name in headings and headings.index(name) in others]
    if not named and numbers == 0:
        # Nothing quotes the commas in "0,tench, Tinca tinca".
        pairs = [(whole_number(row[0]) or 0, ", ".join(filter(None, row[1:]))) for row in body]
        has_decimal_commas = all(re.match(r"\d+,\d", line) for line in lines) and _are_quantities(pairs)
        return None if has_decimal_commas else _by_number(pairs, path)
    return _by_number([(whole_number(row[numbers]) or 0, row[(named or others)[0]]) for row in body], path)


def _from_numbered(lines: list[str], path: Path, count: int | None) -> list[str] | None:
    """Such as "0 tench" or "0: tench". In "10 km/h", "1.5 mm" and "2 stars", the number is part of the name."""
    matches = list(filter(None, map(_NUMBERED.fullmatch, lines)))
    pairs = [(int(match["number"]), _unquoted(match["name"])) for match in matches]
    if not pairs or len(pairs) < len(lines) or min(pairs)[0] > 1 or max(pairs)[0] >= 2 * len(pairs):
        return None
    if all(match["mark"].isspace() for match in matches):
        has_gaps = max(pairs)[0] - min(pairs)[0] + 1 != len(pairs)
        if _are_quantities(pairs) or (has_gaps and count == len(pairs)):
            return None
    return _by_number(pairs, path)


def _are_quantities(pairs: Sequence[tuple[int, str]]) -> bool:
    """Whether the words after the numbers are units, which do not tell the classes apart."""
    singular = _folded(dict(pairs).get(1, ""))
    stem = singular.removesuffix("y")

    def unit(name: str) -> str:
        is_plural = stem and name.startswith(stem) and len(name) <= len(singular) + PLURAL_LETTERS
        return singular if is_plural else name.removesuffix("s")

    return len({unit(_folded(name)) for _, name in pairs}) <= DISTINCT_SHARE * len(pairs)


def _from_list(lines: list[str], count: int | None) -> list[str]:
    """An empty line is a class without a name only where the model's count needs it to be."""
    names = [_unquoted(line) for line in lines if not is_blank(line)]
    if len(names) == 1 and count != 1 and (delimiter := delimiter_of(names)):
        return [name for name in split_rows([line for line in lines if line], delimiter)[0] if name]
    if names and count != len(names) and _folded(names[0]).replace(" ", "_").rstrip("s") in NAME_HEADINGS:
        return names[1:]
    return [_unquoted(line) for line in lines] if len(names) < len(lines) == count else names


def _by_number(pairs: Sequence[tuple[int, str]], path: Path) -> list[str]:
    """Lists count from 0 or from 1. A number that is left out names itself."""
    names: dict[int, str] = {}
    for number, name in pairs:
        if names.setdefault(number, name) != name:
            raise InputError(f"{path} gives class {number} two names, '{names[number]}' and '{name}'")
    if max(names) > 100 * len(names):
        raise InputError(f"{path} has {len(names)} classes, with numbers up to {max(names)}")
    first = 1 if min(names) == 1 and max(names) == len(names) else 0
    return [names.get(number, str(number)) for number in range(first, max(names) + 1)]


def _unquoted(text: str) -> str:
    text = text.strip().strip(DELIMITERS).strip()
    is_quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "\"'"
    return text[1:-1].replace('""', '"').strip() if is_quoted else text


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def class_numbers(labels: Iterable[str], names: Sequence[str] | None, count: int) -> dict[str, int]:
    """The class that each label of a dataset stands for: by name, by number, or else in alphabetical order."""
    distinct = sorted(set(labels))
    known: dict[str, int] = {}
    # Whole names come first, so that no other class's synonym takes the place of one.
    for spellings in (lambda name: [name], lambda name: [_folded(name)], _synonyms, _plain_numbers):
        for number, name in enumerate(names or ()):
            for spelling in spellings(name):
                known.setdefault(spelling, number)
    numbers = {label: known.get(label, known.get(_folded(label), whole_number(label))) for label in distinct}
    if names is None and len(distinct) == count and None in numbers.values():
        return {label: number for number, label in enumerate(distinct)}
    for label, found in numbers.items():
        if found is None and names is None:
            raise InputError(
                f"the dataset has {len(distinct)} labels, such as '{label}', and the model has {count} classes; "
                "give their names with --labels"
            )
        if found is None or found >= count:
            raise InputError(f"the label '{label}' is none of the {count} classes{suggestion(label, names or ())}")
    return {label: number or 0 for label, number in numbers.items()}


def _plain_numbers(name: str) -> list[str]:
    """A dataset's label "01" or "1.0" is read as 1, and still means the class of that name."""
    return [] if (number := whole_number(name)) is None else [str(number)]


def _synonyms(name: str) -> list[str]:
    """ImageNet's "n01440764 tench, Tinca tinca" answers to each of its parts."""
    parts = [part for part in _SYNSET.split(name, maxsplit=1) if part]
    return [_folded(spelling) for part in parts for spelling in (part, *part.split(","))]
