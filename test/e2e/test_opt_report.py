import os
import subprocess
from html.parser import HTMLParser

import onnx
import pytest
from opt_runner import PLUGIN, SCALARS, glow_opt, saved

import oracle

MARKUP = "</pre><script>document.title='run'</script><img src=x>"
OWN_TAGS = (
    "html head meta title style body nav main section h1 h2 p div a span details summary ul li code b pre ins del"
)


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text, self.open = set(), {}, ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.open = tag
        assert all(value.startswith("#") for name, value in attributes if name in ("href", "src"))

    def handle_data(self, data):
        self.text[self.open] = self.text.get(self.open, "") + data


@pytest.fixture
def report(tmp_path):
    """Of a model whose names are markup, and which fails in its second pass."""
    model = oracle.model("(float[4] x) => (float[4] y) { y = Add(x, x) }")
    model.graph.node[0].name = model.graph.node[0].output[0] = model.graph.output[0].name = MARKUP
    onnx.save(model, path := tmp_path / "<i>model.onnx")
    words = [PLUGIN, "-p", "convert-onnx-to-linalg,say,convert-to-llvm", "--report", tmp_path / "report.html"]
    glow_opt(path, *words, status=1)
    return tmp_path / "report.html"


def assert_is_text(page):
    assert page.tags <= set(OWN_TAGS.split())
    assert "<i>model.onnx" in page.text["title"]
    assert f"node '{MARKUP}': 'arith.addf' says hello [say]" in page.text["pre"]
    assert "is not ready for LLVM" in page.text["pre"]


def test_text_from_a_model_stays_text(report):
    assert_is_text(Page(report.read_text()))


def test_in_chromium(report, tmp_path):
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    words = [*flags.split(), "disable-sync", f"user-data-dir={tmp_path}/profile", "dump-dom"]
    words += ["no-sandbox"] if os.geteuid() == 0 else []
    browser = oracle.optional_tool("chromium", "chromium-browser", "google-chrome")
    command = [browser, *(f"--{word}" for word in words), report.as_uri()]
    assert_is_text(Page(subprocess.run(command, capture_output=True, text=True, check=True, timeout=300).stdout))


def test_the_diff_shows_only_what_changed(tmp_path):
    """The dead op comes first, so all other values are renumbered."""
    text = SCALARS.replace("%0 = arith.addf", "%0 = arith.divf").replace("mulf %0", "mulf %1")
    glow_opt(saved(tmp_path, text), "--cse", "--dce", "--report", tmp_path / "report.html")
    page = Page((tmp_path / "report.html").read_text())
    assert page.text["del"].split() == ["-", "%0", "=", "arith.divf", "%x,", "%y", ":", "f32"]
    assert "ins" not in page.tags
    assert page.text["b"] == "-1" and "The pass changed nothing." in page.text["p"]
