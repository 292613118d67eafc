"""A profile still loads after a person or a program has saved it, or the error gives its line."""

import numpy as np
import pytest
import yaml

from glow import GlowError
from glow.passes.quantization.profile import Profile, Statistics
from glow.passes.quantization.profile_file import profile_text, read_profile
from oracle import normal

NAMES = ["x", "no", "12", "a: b #c", 'say "é"\\', " ", "long/" * 300]
PROFILE = Profile(
    {name: Statistics.of(normal(9, 2) * 1e-6, 1) for name in NAMES} | {"mask": Statistics(-np.inf, 0.0)}, 3, "012e3"
)
SHORT = "version: 1\ntensors:\n  x: {min: -1, max: 2}\n  y:\n    min: 0\n    max: 1e-3\n"


def load(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "profile.yaml").write_bytes(text.encode(encoding))
    return read_profile(path)


@pytest.mark.parametrize(
    ("change", "encoding"),
    [
        (str, "utf-8"),
        (lambda text: text.replace("\n", "  \r\n").rstrip(), "utf-8-sig"),
        (lambda text: f"---\n{text}\n\n# Checked.\n---\n", "utf-16"),
        (lambda text: yaml.safe_dump(yaml.safe_load(text), indent=4), "utf-8"),
        (lambda text: "# Geprüft\n" + yaml.safe_dump(yaml.safe_load(text), default_flow_style=True), "utf-8"),
    ],
)
def test_saving_changes_nothing(tmp_path, change, encoding):
    loaded = load(tmp_path, change(profile_text(PROFILE)), encoding)
    assert (loaded.samples, loaded.fingerprint, list(loaded.tensors)) == (3, "012e3", list(PROFILE.tensors))
    for name, expected in PROFILE.tensors.items():
        found = loaded.tensors[name]
        assert (found.low, found.high) == (expected.low, expected.high)
        if name != "mask":
            np.testing.assert_array_equal(found.histogram.edges, expected.histogram.edges)
            np.testing.assert_array_equal(found.histogram.counts, expected.histogram.counts)
            np.testing.assert_allclose(found.channels.square, expected.channels.square, rtol=1e-3)


def test_a_name_in_a_legacy_encoding_is_refused(tmp_path):
    with pytest.raises(GlowError, match=r"is not UTF-8 text .* line 3"):
        load(tmp_path, SHORT.replace("  x:", "  вход:"), "cp1251")


def test_ranges_alone_are_a_profile(tmp_path):
    assert load(tmp_path, SHORT).tensors == {"x": Statistics(-1, 2), "y": Statistics(0, 0.001)}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version: 1", "version: 2", ":1: the profile has version 2"),
        ("version: 1", "", ":2: not a profile"),
        ("tensors", "tensor", ":2: .*did you mean 'tensors'"),
        ("max: 2", "max: two", ":3: the max of tensor 'x' must be a number"),
        ("max: 2", "max: .nan", ":3: the max of tensor 'x' must be a number"),
        ("max: 2", "max: -2", ":3: tensor 'x' has a min of -1, above"),
        ("max: 2}", "max: 2", ":4: invalid YAML.*from line 3"),
        ("max: 2", "max: 2,5", ":3: tensor 'x' has the unknown key '5'"),
        ("  y:", "  x:", ":4: 'x' is given twice"),
        ("    min: 0\n", "", ":5: tensor 'y' has no 'min'"),
        ("    max: 1e-3", "\tmax: 1", ":6: invalid YAML"),
        ("min: 0", "min: [0]", ":5: the min of tensor 'y' must be a single value"),
        ("min: 0", "min: \0", ":5: not a profile"),
        ("1e-3", "1\nhistograms:\n  x: {width: 1, first: 0, counts: 1 a}", ":8: the counts of the histogram of 'x'"),
        (SHORT, "# Nothing.", ":1: the profile is empty"),
        (SHORT, "- 1", ":1: a profile must be a mapping"),
    ],
)
def test_a_mistake_is_shown_with_its_line(tmp_path, old, new, message):
    with pytest.raises(GlowError, match=f"profile.yaml{message}"):
        load(tmp_path, SHORT.replace(old, new))
