"""The lines of a page's text, in the order drawn, and cut where they cross a gutter."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from ctypes import c_double
from itertools import pairwise
from math import hypot, pi
from statistics import mode

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from pivotmark.documents.limits import MAX_BYTES
from pivotmark.documents.readers.layout.line import (
    RIGHT_TO_LEFT,
    UNSPACED,
    Line,
    runs_right_to_left,
)
from pivotmark.documents.readers.pdf.boxes import Box, as_read
from pivotmark.documents.readers.pdf.right_to_left import Glyph, lines_from_glyphs
from pivotmark.errors import PivotmarkError

_LINE_HYPHEN = "\ufffe"  # how PDFium gives a hyphen together with the line end after it
_LINE = re.compile(f"\\S[^\r\n{_LINE_HYPHEN}]*{_LINE_HYPHEN}?")
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_SPACE_BY_UNSPACED = re.compile(f"(?<={UNSPACED.pattern}) | (?={UNSPACED.pattern})")
# Fonts draw a Chinese radical and its character with one shape, and may name the radical.
_PLAIN = {n: unicodedata.normalize("NFKC", chr(n)) for n in range(0x2F00, 0x2FD6)}
_PLAIN[ord(_LINE_HYPHEN)] = "-"
_GUTTER = 0.9  # line heights
_NARROWEST_COLUMN = 8  # characters; less is a bullet or a number


def lines_of(page: pdfium.PdfTextPage) -> tuple[list[Line], int]:
    """The lines, and by how many quarters the text is turned."""
    if page.count_chars() > MAX_BYTES // 2:
        raise PivotmarkError("the PDF swells to too much text; split it")
    text = _Text(page)
    lines = (Line(_plain(line.text), *line[1:]) for line in text.lines())
    return [line for line in lines if line.text], text.turns


class _Text:
    def __init__(self, page: pdfium.PdfTextPage) -> None:
        self._page, self._rect, self._matrix = page.raw, raw.FS_RECTF(), raw.FS_MATRIX()
        # PDFium counts in UTF-16, so characters past it are held as two until a line is cut out.
        self._text = _ASTRAL.sub(_as_pair, page.get_text_range(errors="replace"))
        count = page.count_chars()
        self._aligned = count == len(self._text)
        sample = (self._index(len(self._text) * n // 10) for n in range(1, 10))
        angles = (max(raw.FPDFText_GetCharAngle(page, index), 0) for index in sample)
        self.turns = mode(round(angle / (pi / 2)) % 4 for angle in angles)

    def lines(self) -> Iterator[Line]:
        has_leftward, has_unspaced = RIGHT_TO_LEFT.search(self._text), UNSPACED.search(self._text)
        leftward = runs_right_to_left(self._text)
        glyphs: list[Glyph] = []  # PDFium may cut a line where its direction changes
        for match in _LINE.finditer(self._text):
            start, end = match.start(), match.start() + len(match[0].rstrip())
            if has_leftward and (leftward or RIGHT_TO_LEFT.search(match[0])):
                glyphs += (Glyph(self._text[at], *self._box(at)) for at in range(start, end))
                continue
            if glyphs:
                yield from lines_from_glyphs(glyphs, leftward, _GUTTER)
                glyphs = []
            for a, b in pairwise([start, *self._gutters(start, end), end]):
                yield self._line(a, b, bool(has_unspaced))
        yield from lines_from_glyphs(glyphs, leftward, _GUTTER)

    def _index(self, at: int) -> int:
        return at if self._aligned else raw.FPDFText_GetCharIndexFromTextIndex(self._page, at)

    def _ink(self, at: int) -> Box:
        rect = self._rect
        raw.FPDFText_GetLooseCharBox(self._page, self._index(at), rect)
        return as_read((rect.left, rect.bottom, rect.right, rect.top), self.turns)

    def _box(self, at: int) -> Box:
        """As high as the type, whatever the letter: not every font states its own height."""
        left, top, right, bottom = self._ink(at)
        index, x, y, matrix = self._index(at), c_double(), c_double(), self._matrix
        raw.FPDFText_GetCharOrigin(self._page, index, x, y)
        raw.FPDFText_GetMatrix(self._page, index, matrix)
        size = abs(raw.FPDFText_GetFontSize(self._page, index)) * hypot(matrix.c, matrix.d)
        size = size if 3 * size > bottom - top else bottom - top  # a bitmap font
        baseline = as_read((x.value, y.value, x.value, y.value), self.turns)[1]
        return left, baseline - 0.9 * size, right, baseline + 0.25 * size

    def _is_guessed(self, at: int) -> bool:
        """Whether PDFium put this space in for a gap."""
        return bool(raw.FPDFText_IsGenerated(self._page, self._index(at)) == 1)

    def _line(self, start: int, end: int, has_unspaced: bool) -> Line:
        text = self._text[start:end].rstrip()
        last = start + len(text) - 1
        # Mid-line, so that a bullet or a footnote's number does not matter.
        middle = start + len(text[: len(text) // 2 + 1].rstrip()) - 1
        _, top, _, bottom = self._box(middle)
        first_box, last_box = self._ink(start), self._ink(last)
        if has_unspaced:  # typesetters leave a gap between Chinese and Latin letters
            text = _SPACE_BY_UNSPACED.sub(
                lambda space: "" if self._is_guessed(start + space.start()) else " ", text
            )
        return Line(
            text, min(first_box[0], last_box[0]), top, max(first_box[2], last_box[2]), bottom
        )

    def _gutters(self, start: int, end: int) -> Iterator[int]:
        """Where a line that was drawn across several columns enters the next."""
        first = self._index(start)
        count = raw.FPDFText_CountRects(self._page, first, self._index(end - 1) - first + 1)
        if count < 2 or end - start <= _NARROWEST_COLUMN:
            return
        _, top, _, bottom = self._box(start)
        a, b, c, d = (c_double() for _ in range(4))
        reach, cut = None, start
        for number in range(count):
            raw.FPDFText_GetRect(self._page, number, a, b, c, d)
            left, _, right, _ = as_read((a.value, d.value, c.value, b.value), self.turns)
            if reach is not None and left - reach > _GUTTER * (bottom - top):
                at = bisect_left(range(end), left + 0.01, cut, key=lambda n: self._ink(n)[2])
                if cut + _NARROWEST_COLUMN <= at < end:
                    yield (cut := at)
            reach = right


def _as_pair(match: re.Match[str]) -> str:
    high, low = divmod(ord(match[0]) - 0x10000, 0x400)
    return chr(0xD800 + high) + chr(0xDC00 + low)


def _plain(text: str) -> str:
    if not text.isascii():
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").translate(_PLAIN)
    return text.strip()
