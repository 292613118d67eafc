"""What a search has measured, in a file from which it resumes. docs/formats.md describes it."""

import hashlib
import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from glow.apps.tuning.bench import Survey
from glow.apps.tuning.search import Search
from glow.support.errors import GlowError
from glow.support.files import read_bytes, replacing
from glow.support.inputs import allow_update
from glow.support.version import VERSION

FORMAT, FORMAT_VERSION = "glow-tuning", 1
SUFFIX = ".history.json"


def history_beside(output: Path) -> Path:
    return output.with_name(output.name + SUFFIX)


def digest_of(survey: Survey, threads: int) -> str:
    """Of all that the measurements depend on. The values of the weights are not among that."""
    conditions = [VERSION, survey.processor, survey.texts, survey.input_shapes, threads]
    return hashlib.sha256(json.dumps(conditions, sort_keys=True).encode()).hexdigest()


def write_history(path: Path, digest: str, searches: Sequence[Search]) -> None:
    kernels = {search.kernel.name: _entries(search) for search in searches}
    document = {"format": FORMAT, "format_version": FORMAT_VERSION, "digest": digest, "kernels": kernels}
    with replacing(path) as file:
        file.write(json.dumps(document).encode())


def _entries(search: Search) -> list[dict[str, object]]:
    changes = search.kernel.changes
    measured: list[dict[str, object]] = [{"changes": changes(x), "ratios": y} for x, y in search.ratios.items()]
    return measured + [{"changes": changes(x), "failure": reason} for x, reason in search.failures.items()]


def read_history(path: Path, digest: str, searches: Sequence[Search]) -> bool:
    """Gives the searches what they had measured. False if that was under other conditions."""
    allow_update(path, path)
    try:
        document = json.loads(read_bytes(path))
        if document["format"] != FORMAT:
            raise ValueError
        if (version := document["format_version"]) > FORMAT_VERSION:
            raise GlowError(f"{path} has format version {version}, and this Glow reads up to {FORMAT_VERSION}")
        if document["digest"] != digest:
            return False
        for search in searches:
            for entry in document["kernels"].get(search.kernel.name, ()):
                _restore(search, entry)
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError):
        raise GlowError(f"{path} is damaged, or is not a history of tuning; delete it to start afresh") from None
    return True


def _restore(search: Search, entry: dict[str, Any]) -> None:
    choice = search.kernel.with_changes(entry["changes"])
    if "failure" in entry:
        search.drop(choice, str(entry["failure"]))
    elif entry["ratios"] and all(0 < ratio < math.inf for ratio in entry["ratios"]):
        search.note(choice, entry["ratios"])
    else:
        raise ValueError
