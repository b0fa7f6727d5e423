"""Formatted text written back as Markdown, since that is what a chat model wrote."""

from collections.abc import Iterable, Iterator
from itertools import groupby

BOLD, ITALIC, CODE = "**", "*", "`"
GAP = "\uffff"  # a run that takes up room and shows nothing, such as white text

# A piece of text, and the marks that open its format.
Run = tuple[str, str]


def inline(runs: Iterable[Run]) -> str:
    """The runs in a row. Neighbours of one format share their marks, which hug the words."""
    parts = []
    for marks, alike in groupby(_closed_up(runs), key=lambda run: run[1]):
        text = "".join(piece for piece, _ in alike)
        words = text.strip()
        parts.append(text.replace(words, marks + words + marks[::-1], 1) if words else text)
    return "".join(parts)


def _closed_up(runs: Iterable[Run]) -> Iterator[Run]:
    """The runs without empty ones. A gap becomes a space where it alone parts two words."""
    last, gap = ("\n", ""), False
    for text, marks in runs:
        if text == GAP:
            gap = True
        elif text:
            if gap and last[0][-1].isspace():
                text = text.removeprefix(" ")
            elif gap and not text[0].isspace():
                yield " ", marks if marks == last[1] else ""
            if text:
                yield (last := (text, marks))
            gap = False


def table_row(cells: Iterable[str], *, header: bool = False) -> str:
    texts = [" ".join(cell.split()) for cell in cells]
    row = f"| {' | '.join(texts)} |"
    return f"{row}\n|{' --- |' * len(texts)}" if header else row
