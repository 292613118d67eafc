"""Builds pages in which a name from a model can only ever be text."""

import base64
import hashlib
import html
from collections.abc import Iterable
from importlib.resources import files

from glow.support.text import printable


class Markup(str):
    """What `tag` made. Every other string is escaped."""


def _escaped(content: object) -> str:
    if isinstance(content, Markup):
        return content
    if isinstance(content, Iterable) and not isinstance(content, str):
        return "".join(map(_escaped, content))
    return "" if content is None else html.escape("\n".join(map(printable, str(content).split("\n"))))


def tag(name: str, /, *children: object, **attributes: object) -> Markup:
    """A child may be a list, or None. `class_` is `class`, `data_to` is `data-to`, and None leaves an attribute out."""
    pairs = (f' {key.rstrip("_").replace("_", "-")}="{_escaped(x)}"' for key, x in attributes.items() if x is not None)
    end = "" if name in ("img", "input", "meta") else f"</{name}>"
    return Markup(f"<{name}{''.join(pairs)}>{_escaped(children)}{end}")


def page(title: str, body: object, style: str, script: str = "") -> str:
    """One file, whose policy lets it load nothing and run only its own script."""
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    head = [
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", Markup(files(__package__).joinpath("page.css").read_text() + style)),
    ]
    scripts = [tag("script", Markup(script))] if script else []
    return "<!DOCTYPE html>\n" + tag("html", tag("head", head), tag("body", body, scripts), lang="en") + "\n"
