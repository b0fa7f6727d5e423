"""Arabic and Hebrew lines, put from the order on the page into the order of writing.

The order that PDFium gives depends on the program that made the file, and is often wrong within
words. Where each letter stands is always right.
"""

import re
import unicodedata
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from pivotmark.documents.readers.layout.line import RIGHT_TO_LEFT, Line

# Over a line's kinds of character: R and L are letters by their direction, and 0 is a digit.
_RIGHTWARD_RUN = re.compile(r"L(?:[^R]*[L0])?|0+(?:[.,:/]0+)*%?")
_LEFTWARD_RUN = re.compile(r"R(?:[^L]*R)?")
_PAIRS = {bracket: pair for pair in ("()", "[]", "{}", "«»") for bracket in pair}


class Glyph(NamedTuple):
    text: str
    left: float
    top: float
    right: float
    bottom: float
    word: int = 0  # as PDFium parts them

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2


def lines_from_glyphs(glyphs: list[Glyph], leftward: bool, gutter: float) -> list[Line]:
    """The lines, cut at gaps of `gutter` line heights. `leftward` is the page's direction."""
    rows: list[list[Glyph]] = []
    word = 0
    for glyph in glyphs:
        word += glyph.text == " "
        glyph = glyph._replace(word=word)
        if glyph.text == " " and glyph.right - glyph.left < 0.01:
            continue  # PDFium's guess at a space, whose place on the page is not to be trusted
        level = rows and rows[-1][0].top < (glyph.top + glyph.bottom) / 2 < rows[-1][0].bottom
        if level or (rows and unicodedata.combining(glyph.text)):
            rows[-1].append(glyph)
        else:
            rows.append([glyph])
    return [line for row in rows for line in _row_lines(_with_marks(row), leftward, gutter)]


def _row_lines(placed: list[Glyph], leftward: bool, gutter: float) -> list[Line]:
    if not placed:
        return []
    top, bottom = median(g.top for g in placed), median(g.bottom for g in placed)
    pieces, edges, reach = [[placed[0].text]], [placed[0].left], placed[0].right
    for before, glyph in pairwise(placed):
        gap = (glyph.left - reach) / max(bottom - top, 1e-6)
        if gap > gutter:
            pieces.append([])
            edges += [reach, glyph.left]
        elif gap > _least_space(before, glyph):
            pieces[-1].append(" ")
        pieces[-1].append(glyph.text)
        reach = max(reach, glyph.right)
    lines = [
        Line(_as_written(piece, leftward), left, top, right, bottom)
        for piece, left, right in zip(pieces, edges[::2], [*edges[1::2], reach], strict=True)
    ]
    return lines[::-1] if leftward else lines


def _least_space(a: Glyph, b: Glyph) -> float:
    """The gap that parts two glyphs, in line heights. Letters such as alef stand well apart."""
    if a.word != b.word:
        return 0.12
    return 0.4 if _kind(a.text) == _kind(b.text) else 0.22


def _with_marks(glyphs: list[Glyph]) -> list[Glyph]:
    """The glyphs from left to right, each vowel mark joined to its letter."""
    marks = [glyph for glyph in glyphs if unicodedata.combining(glyph.text)]
    # The letters of a ligature share one box, and stay in PDFium's order.
    placed = sorted(
        (glyph for glyph in glyphs if not unicodedata.combining(glyph.text)),
        key=lambda glyph: glyph.middle,
    )
    letters = [n for n, glyph in enumerate(placed) if glyph.text != " "]
    for mark in marks if letters and len(marks) * len(letters) < 10**6 else ():
        n = min(letters, key=lambda n: abs(placed[n].middle - mark.middle))
        placed[n] = placed[n]._replace(text=placed[n].text + mark.text)
    return placed


def _kind(unit: str) -> str:
    if RIGHT_TO_LEFT.match(unit) and unit[0].isalpha():
        return "R"
    return "L" if unit[0].isalpha() else "0" if unit[0].isdigit() else unit[0]


def _turned(units: list[str], runs: re.Pattern[str]) -> list[str]:
    """The units with each run reversed."""
    for run in runs.finditer("".join(map(_kind, units))):
        units[run.start() : run.end()] = units[run.start() : run.end()][::-1]
    return units


def _as_written(units: list[str], leftward: bool) -> str:
    """Undoes the bidirectional algorithm (Unicode annex 9), for one level of embedding."""
    if not any(_kind(unit) == "R" for unit in units) and any(map(str.isalpha, units)):
        return " ".join("".join(units).split())
    if leftward:
        units = _turned(units, _RIGHTWARD_RUN)[::-1]
    else:
        for run in _LEFTWARD_RUN.finditer("".join(map(_kind, units))):
            span = slice(*run.span())
            units[span] = _turned(units[span], _RIGHTWARD_RUN)[::-1]
    # Files disagree on whether a bracket is stored mirrored, but a space tells which it is.
    for n, (before, after) in enumerate(zip([" ", *units], [*units[1:], " "], strict=False)):
        if units[n] in _PAIRS and before[0].isalnum() != after[0].isalnum():
            units[n] = _PAIRS[units[n]][before[0].isalnum()]
    letters = (unicodedata.normalize("NFKC", u) if RIGHT_TO_LEFT.match(u) else u for u in units)
    return " ".join("".join(letters).split())
