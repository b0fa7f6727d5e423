"""Formatted text written back as Markdown, since that is what a chat model wrote."""

from collections.abc import Iterable
from itertools import groupby

BOLD, ITALIC, CODE = "**", "*", "`"

# A piece of text, and the marks that open its format.
Run = tuple[str, str]


def inline(runs: Iterable[Run]) -> str:
    """The runs in a row. Neighbours of one format share their marks, which hug the words."""
    parts = []
    for marks, alike in groupby(runs, key=lambda run: run[1]):
        text = "".join(piece for piece, _ in alike)
        words = text.strip()
        parts.append(text.replace(words, marks + words + marks[::-1], 1) if words else text)
    return "".join(parts)


def table_row(cells: Iterable[str], *, header: bool = False) -> str:
    texts = [" ".join(cell.split()) for cell in cells]
    row = f"| {' | '.join(texts)} |"
    return f"{row}\n|{' --- |' * len(texts)}" if header else row
