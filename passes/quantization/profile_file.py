"""A profile as a YAML file, which people read and edit. An error in it gives the line."""

import math
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from glow.passes.quantization.errors import QuantizationError
from glow.passes.quantization.profile import Channels, Histogram, Profile, Statistics
from glow.support.arrays import Array
from glow.support.errors import suggestion
from glow.support.files import PathLike, decode_text, read_bytes, replacing

VERSION = 1
HEADER = """\
# The ranges of a model's tensors, for `model-compiler --load-profile` and `glow.quantize`.
# You may edit the min and the max of a tensor. Such a range is then used as it stands, by every method.
"""
LONGEST_SIMPLE_KEY = 1024
"""YAML needs a question mark before a longer one."""
CHANNEL_KEYS = ("min", "max", "mean", "rms")
LARGEST_F32 = float(np.finfo(np.float32).max)


def write_profile(profile: Profile, path: PathLike) -> None:
    with replacing(Path(path)) as file:
        file.write(profile_text(profile).encode())


def profile_text(profile: Profile) -> str:
    """A line for each tensor."""
    lines = [f"version: {VERSION}", f'model: "{profile.fingerprint}"', f"samples: {profile.samples}", "tensors:"]
    histograms, channels = ["histograms:"], ["channels:"]
    for position, (name, statistics) in enumerate(profile.tensors.items()):
        key = yaml.safe_dump(name, default_style='"', allow_unicode=True, width=math.inf).strip()
        key = key if len(key.encode()) < LONGEST_SIMPLE_KEY else f"? {key}\n  "
        lines.append(f"  {key}: {{min: {_text(statistics.low)}, max: {_text(statistics.high)}, position: {position}}}")
        if (found := statistics.histogram) is not None:
            counts = _words(found.counts, ".0f")
            histograms.append(f"  {key}: {{width: {_text(found.width)}, first: {found.first}, counts: {counts}}}")
        if (each := statistics.channels) is not None:
            vectors = zip(CHANNEL_KEYS, (each.low, each.high, each.mean, np.sqrt(each.square)))
            texts = (f"{name}: {_words(vector, '.5g')}" for name, vector in vectors)
            channels.append(f"  {key}: {{count: {each.count}, {', '.join(texts)}}}")
    return HEADER + "\n".join([*lines, *histograms, *channels, ""])


def _words(vector: Array, form: str) -> str:
    """One string. A list would take a line for each number once a program has rewritten the file, and load slowly."""
    return '"' + " ".join(format(number, form) for number in vector.tolist()) + '"'


def _text(number: float) -> str:
    return str(yaml.safe_dump(number).splitlines()[0])


def read_profile(path: PathLike) -> Profile:
    text = decode_text(read_bytes(Path(path), QuantizationError), path, QuantizationError)
    text = text.replace("\N{NO-BREAK SPACE}", " ")
    try:
        # The nodes know their lines, and their text is not yet taken for a date or a boolean.
        documents = list(yaml.compose_all(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)))
    except yaml.MarkedYAMLError as error:
        line = (error.problem_mark.line if error.problem_mark else 0) + 1
        start = error.context_mark
        since = f", {error.context} from line {start.line + 1}" if start and start.line + 1 != line else ""
        raise QuantizationError(f"{path}:{line}: invalid YAML: {error.problem}{since}") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, max(text.find(chr(error.character)), 0)) + 1
        raise QuantizationError(f"{path}:{line}: not a profile: it has characters that YAML does not allow") from None
    documents = [document for document in documents if document.value]
    if not documents:
        raise QuantizationError(f"{path}:1: the profile is empty")
    reader = _Reader(str(path))
    if len(documents) > 1:
        raise reader.error(documents[1], "a second YAML document starts here")
    return reader.profile(documents[0])


@dataclass(frozen=True)
class _Reader:
    path: str

    def error(self, node: yaml.Node, message: str) -> QuantizationError:
        return QuantizationError(f"{self.path}:{node.start_mark.line + 1}: {message}")

    def profile(self, root: yaml.Node) -> Profile:
        version = self.mapping(root, "a profile").get("version")
        if version is None:
            raise self.error(root, "not a profile that model-profiler wrote: it has no 'version'")
        if self.number(version, "the version") != VERSION:
            raise self.error(version, f"the profile has version {version.value}, and this Glow reads version {VERSION}")
        top = self.fields(root, "the profile", ("version", "tensors"), ("model", "samples", "histograms", "channels"))
        details = [self.mapping(top[key], f"'{key}'") if key in top else {} for key in ("histograms", "channels")]
        # A program that rewrites the file may sort the names.
        entries = sorted(self.mapping(top["tensors"], "'tensors'").items(), key=lambda entry: self.position(*entry))
        tensors = {name: self.statistics(name, node, *(x.get(name) for x in details)) for name, node in entries}
        samples = self.whole_number(top["samples"], "'samples'") if "samples" in top else 0
        fingerprint = self.text(top["model"], "'model'") if "model" in top else ""
        return Profile(tensors, samples, fingerprint, self.path)

    def position(self, name: str, node: yaml.Node) -> float:
        given = self.mapping(node, f"tensor '{name}'").get("position")
        return math.inf if given is None else self.whole_number(given, f"the position of tensor '{name}'")

    def statistics(
        self, name: str, node: yaml.Node, histogram: yaml.Node | None, channels: yaml.Node | None
    ) -> Statistics:
        fields = self.fields(node, f"tensor '{name}'", ("min", "max"), ("position",))
        low, high = (self.number(fields[key], f"the {key} of tensor '{name}'") for key in ("min", "max"))
        if low > high:
            raise self.error(fields["min"], f"tensor '{name}' has a min of {low:g}, above its max of {high:g}")
        return Statistics(
            low,
            high,
            None if histogram is None else self.histogram(histogram, f"the histogram of '{name}'"),
            None if channels is None else self.channels(channels, f"the channels of '{name}'"),
        )

    def channels(self, node: yaml.Node, what: str) -> Channels:
        fields = self.fields(node, what, ("count", *CHANNEL_KEYS))
        low, high, mean, rms = (self.vector(fields[key], f"the {key} of {what}") for key in CHANNEL_KEYS)
        if not low.size == high.size == mean.size == rms.size:
            raise self.error(node, f"{what} must have equally many numbers for each of {', '.join(CHANNEL_KEYS)}")
        return Channels(max(self.whole_number(fields["count"], f"the count of {what}"), 1), low, high, mean, rms**2)

    def vector(self, node: yaml.Node, what: str) -> Array:
        with suppress(ValueError):
            numbers = np.array(self.text(node, what).split(), np.float64)
            if numbers.size and np.isfinite(numbers).all():
                return numbers
        raise self.error(node, f"{what} must be numbers with spaces between them")

    def histogram(self, node: yaml.Node, what: str) -> Histogram:
        fields = self.fields(node, what, ("width", "first", "counts"))
        width = self.number(fields["width"], f"the width of {what}")
        if not 0 < width < math.inf:
            raise self.error(fields["width"], f"the width of {what} must be positive")
        counts = self.vector(fields["counts"], f"the counts of {what}")
        if counts.min() < 0 or not counts.any():
            raise self.error(fields["counts"], f"the counts of {what} cannot be negative, or all zero")
        first = self.whole_number(fields["first"], f"the first bin of {what}")
        return Histogram(width, first, counts)

    def mapping(self, node: yaml.Node, what: str) -> dict[str, Any]:
        if node.tag.endswith(":null"):
            return {}
        if not isinstance(node, yaml.MappingNode):
            raise self.error(node, f"{what} must be a mapping of `name: value`")
        found = {}
        for key, value in node.value:
            if (name := self.text(key, "a key")) in found:
                raise self.error(key, f"'{name}' is given twice")
            found[name] = value
        return found

    def fields(self, node: yaml.Node, what: str, needed: Collection[str], optional: Collection[str] = ()) -> Any:
        found, known = self.mapping(node, what), (*needed, *optional)
        for key, _ in node.value if found else ():
            if key.value not in known:
                raise self.error(key, f"{what} has the unknown key '{key.value}'{suggestion(key.value, known)}")
        for name in needed:
            if name not in found:
                raise self.error(node, f"{what} has no '{name}'")
        return found

    def text(self, node: yaml.Node, what: str) -> str:
        if not isinstance(node, yaml.ScalarNode):
            raise self.error(node, f"{what} must be a single value")
        return str(node.value).strip() if what != "a key" else str(node.value)

    def number(self, node: yaml.Node, what: str) -> float:
        text = self.text(node, what)
        try:
            value = float(text.lower().replace(".inf", "inf"))
        except ValueError:
            value = math.nan
        if math.isnan(value) or LARGEST_F32 < abs(value) < math.inf:
            raise self.error(node, f"{what} must be a number that an f32 holds, not '{text}'")
        return value

    def whole_number(self, node: yaml.Node, what: str) -> int:
        value = self.number(node, what)
        if not value.is_integer() or abs(value) > 2**53:
            raise self.error(node, f"{what} must be a whole number, not '{node.value}'")
        return int(value)
