"""Pieces of a user's text for the terminal, on one line and never as markup."""

import re
from itertools import chain, pairwise

from rich.text import Text

from pivotmark.report.escaping import printable
from pivotmark.stats.locating.answers import Passage, Span
from pivotmark.verify.extent import within

_HIGHLIGHT = "black on bright_yellow"


def excerpt_of(text: str, passage: Passage, unproven: list[Span], room: int) -> Text:
    """The passage's two ends in their surroundings. Brackets enclose what has evidence."""
    start, end, margin = passage.start, passage.end, room // 6
    shown = [Span(start, end)]
    if end - start > room:
        shown = [Span(start, start + room // 2), Span(end - room // 2, end)]
    inside = Text(" […] ").join(_bracketed(text, part, unproven) for part in shown)
    before = "…" * (start > margin) + text[max(start - margin, 0) : start]
    after = text[end : end + margin] + "…" * (end + margin < len(text))
    return Text.assemble((one_line(before), "dim"), inside, (one_line(after), "dim"))


def _bracketed(text: str, part: Span, unproven: list[Span]) -> Text:
    edges = [part.start, *chain.from_iterable(within(unproven, [part])), part.end]
    shown = Text()
    for number, (start, end) in enumerate(pairwise(edges)):
        piece = one_line(text[start:end])
        if number % 2 or not piece.strip():
            shown.append(piece)
        else:
            shown.append(" " * piece.startswith(" ")).append(f"»{piece.strip()}«", _HIGHLIGHT)
            shown.append(" " * piece.endswith(" "))
    return shown


def one_line(text: str) -> str:
    return printable(re.sub(r"\s+", " ", text))
