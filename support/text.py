"""Text from a model or a dataset, made safe to print."""

from collections.abc import Sequence


def printable(text: object) -> str:
    """Control characters are spelt out, since they could end a line or command a terminal."""
    return "".join(x if x.isprintable() else x.encode("unicode_escape").decode() for x in str(text))


def ending(text: str, length: int) -> str:
    """Names differ at their ends."""
    text = printable(text)
    return text if len(text) <= length else "\u2026" + text[len(text) - length + 1 :]


def text_table(rows: Sequence[Sequence[object]], right: Sequence[int] = ()) -> list[str]:
    """Indented lines of aligned columns. Those numbered in `right` align to the right."""
    cells = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells)]
    aligned = ([x.rjust(n) if i in right else x.ljust(n) for i, (x, n) in enumerate(zip(row, widths))] for row in cells)
    return [f"  {'  '.join(row)}".rstrip() for row in aligned]
