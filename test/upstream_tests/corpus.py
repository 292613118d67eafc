"""Finds the tests, splits them into chunks, and remembers what upstream's tools say about them."""

import hashlib
import os
import pickle
import re
import sqlite3
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CORPUS = Path(os.environ.get("GLOW_MLIR_CORPUS", ROOT / "build/corpus"))
FOLDERS = ("Linalg", "Tensor", "MemRef", "SCF", "Vector", "Arith", "Affine")
SEPARATOR = "// -----"
BATCH = 64
NORMALIZE = ("mlir-opt-22", "--allow-unregistered-dialect", "--mlir-print-local-scope")


@dataclass(frozen=True)
class Chunk:
    name: str
    """Such as `Linalg/loops.mlir:120`, with the line at which it starts."""
    text: str
    normal: str
    """As mlir-opt prints it, or empty if mlir-opt refuses it."""

    @property
    def has_script(self):
        return "transform." in self.normal


def chunks(filters=()):
    """Those of the files whose path starts with one of the filters, such as `Vector` or `Linalg/named-ops`."""
    found = {}
    for path in sorted((CORPUS / "upstream").glob("*/**/*.mlir")):
        name = path.relative_to(CORPUS / "upstream").as_posix()
        if name.startswith(tuple(x.partition(":")[0] for x in filters) or tuple(f"{x}/" for x in FOLDERS)):
            line = 1
            for text in re.split(r"(?m)^// -----.*$", path.read_text(errors="replace")):
                if re.search(r"(?m)^\s*[^/\s]", text):
                    found[f"{name}:{line}"] = re.sub(r"(?m)^\s*?//.*$", lambda m: "\n" * m[0].count("\n"), text)
                line += text.count("\n")
    wanted = [x for x in found if not filters or any(x == f if ":" in f else x.startswith(f) for f in filters)]
    texts = [found[name] for name in wanted]
    return list(map(Chunk, wanted, texts, filtered(NORMALIZE, texts)))


@cache
def _database():
    database = sqlite3.connect(CORPUS / "cache.sqlite", timeout=60, isolation_level=None)
    database.executescript("pragma synchronous=off; create table if not exists memo (key text primary key, value blob)")
    return database


def remembered(tag, items, compute):
    """`compute` takes a list of the items that are not on disk yet, and gives a result for each."""
    keys = [hashlib.sha1(repr((tag, item)).encode()).hexdigest() for item in items]
    rows = {key: _database().execute("select value from memo where key=?", (key,)).fetchone() for key in keys}
    missing = list({key: item for key, item in zip(keys, items) if rows[key] is None}.items())
    for start in range(0, len(missing), BATCH):
        batch = dict(missing[start : start + BATCH])
        new = [(key, pickle.dumps(result)) for key, result in zip(batch, compute(list(batch.values())), strict=True)]
        _database().executemany("insert or replace into memo values (?, ?)", new)
        rows.update((key, (value,)) for key, value in new)
    return [pickle.loads(rows[key][0]) for key in keys]


def filtered(command, texts):
    """What one of upstream's tools prints for each text, which is nothing where it fails."""
    return remembered(command, texts, lambda batch: run_tool(command, batch))


def run_tool(command, texts):
    """One process takes all the texts. If it crashes, each half gets its own."""
    if not texts:
        return []
    words = [*command, "--split-input-file", f"--output-split-marker={SEPARATOR}"]
    joined = f"\n{SEPARATOR}\n".join(texts)
    try:
        done = subprocess.run(
            words, input=joined, capture_output=True, text=True, errors="replace", check=False, timeout=30
        )
        outputs = done.stdout.split(SEPARATOR) if done.returncode in (0, 1) else []
    except subprocess.TimeoutExpired:
        outputs = []
    if len(outputs) == len(texts):
        return [output.strip() for output in outputs]
    if len(texts) == 1:
        return [""]
    half = len(texts) // 2
    return run_tool(command, texts[:half]) + run_tool(command, texts[half:])


def complaint(text):
    """Why mlir-opt refuses a text."""

    def ask(texts):
        return [subprocess.run(NORMALIZE, input=x, capture_output=True, text=True, check=False).stderr for x in texts]

    return remembered("complaint", [text], ask)[0].partition("error: ")[2] or "it crashes"
