"""What was put among the words in plain ASCII: entities, footnote numbers and strewn commas.

Each search runs on every text, so it first looks for the one character that it needs.
"""

import re
from array import array
from collections.abc import Callable, Iterable
from html import unescape
from typing import NamedTuple

import numpy as np

from pivotmark.arrays import Ints
from pivotmark.units.repair.needs import CHANGES_IN_BLOCK, CHARACTERS_PER_CHANGE
from pivotmark.units.repair.respell import BLOCK

# Text that was escaped twice has "&amp;nbsp;".
_ENTITY = re.compile(r"&(?:amp;){0,3}(?:[A-Za-z][A-Za-z0-9]{1,30}|#\d{1,7}|#[xX][\da-fA-F]{1,6});")
# In code an index follows a short name, counts from 0, or has an operator after it.
_FOOTNOTE = re.compile(
    r"""\[(?:(?<=[^\W\d_]{2}\[)|(?<=[.,;:!?"')’”]\[)|(?<=\w \[))"""
    r"""\^?[1-9]\d{0,2}(?:(?:\]\[|[,–-] ?)\d{1,3}){0,9}\](?=[.,;:!?]*(?:\s(?![-+*/=<>!])|$))"""
)
_FEWEST_FOOTNOTES = 3
# Prose hardly ever has a comma after these, and they are a quarter of its words.
_LEAD_ON = "the of a an to in for with by from as at its their your our is are was were can has"
_MISPLACED = re.compile(f",(?:{'|'.join(f'(?<= {word},)' for word in _LEAD_ON.split())}) [a-z]")
_CHARACTERS_PER_COMMA, _COMMAS_PER_MISPLACED = 70, 14
_COMMA = re.compile(r",(?= (?!(?:and|but|or|which|including|such|making)\b))")
_OPENS_SENTENCE = re.compile(r"(?:^|[.?!:] |\n)(?:[A-Z]\w*(?:ly|er|re|ll)|(?:In|For) \w+)$")


class Cleared(NamedTuple):
    """A text without one kind of clutter."""

    repair: str
    text: str
    ends: Ints  # of each change, in `text`
    shifts: Ints  # how much shorter it is than the original, before each change and after the last

    def to_original(self, offsets: Ints) -> Ints:
        return offsets + self.shifts[self.ends.searchsorted(offsets, "right")]


def without_entities(text: str) -> Cleared | None:
    if "&" not in text:
        return None
    spans = (found.span() for found in _ENTITY.finditer(text))
    return _cleared("entities", text, spans, _character)


def without_clutter(text: str) -> Cleared | None:
    return without_entities(text) or _without_footnotes(text) or _without_commas(text)


def _character(entity: str) -> str:
    while (plain := unescape(entity)) != entity and plain.endswith(";"):
        entity = plain
    return plain.replace("\xa0", " ")


def _without_footnotes(text: str) -> Cleared | None:
    if "[" not in text:
        return None
    notes = (found.span() for found in _FOOTNOTE.finditer(text))
    spans = ((start - (text[start - 1] == " "), end) for start, end in notes)
    cleared = _cleared("footnote numbers", text, spans)
    return cleared if cleared and len(cleared.ends) >= _FEWEST_FOOTNOTES else None


def _without_commas(text: str) -> Cleared | None:
    """The writer's own cannot be told from the rest, so only the likeliest of them stay."""
    commas = text.count(",")
    if commas * _CHARACTERS_PER_COMMA < len(text) or 2 * text.count(", ") < commas:  # as in CSV
        return None
    misplaced = sum(1 for _ in _MISPLACED.finditer(text))
    if misplaced < 2 or misplaced * _COMMAS_PER_MISPLACED < commas:
        return None
    spans = (
        found.span()
        for found in _COMMA.finditer(text)
        if not _OPENS_SENTENCE.search(text, max(found.start() - 24, 0), found.start())
    )
    return _cleared("strewn commas", text, spans)


def _cleared(
    repair: str,
    text: str,
    spans: Iterable[tuple[int, int]],
    replacement: Callable[[str], str] = lambda _: "",
) -> Cleared | None:
    """None where the changes are too few to be worth a reading."""
    parts: list[str] = []
    ends, shifts, done = array("q"), array("q", [0]), 0
    for start, end in spans:
        if (new := replacement(text[start:end])) != text[start:end]:
            parts.append(text[done:start] + new)
            shifts.append(shifts[-1] + end - start - len(new))
            ends.append(end - shifts[-1])
            done = end
    runs = zip(ends, ends[CHANGES_IN_BLOCK - 1 :], strict=False)
    if len(ends) * CHARACTERS_PER_CHANGE <= len(text) and all(b - a > BLOCK for a, b in runs):
        return None
    return Cleared(repair, "".join([*parts, text[done:]]), np.array(ends), np.array(shifts))
