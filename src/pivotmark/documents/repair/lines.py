"""What each line of a text looks like: its extent, and whether it is prose or a list item."""

import numpy as np

from pivotmark.documents.repair.respell import HYPHEN, NEWLINE, SPACE
from pivotmark.jit import kernel, portable

_TAB, _STOP, _CLOSE, _STAR, _PLUS, _HASH, _BULLET, _BAR, _TICK = map(ord, "\t.)*+#•|`")


def _counters() -> np.ndarray:
    """Per character, three 21-bit counts in one number, so that one sum takes all of them."""
    counters = np.zeros(256, np.int64)
    counters[[*range(65, 91), *range(97, 123), *range(0xC0, 0x100)]] = 1
    counters[SPACE] = 1 << 21
    counters[list(b"={}[]<>_|\\\t@$")] = 1 << 42
    return counters


_COUNTERS = _counters()
_COUNT = (1 << 21) - 1  # more than a piece of text can hold

# A line runs from START to END, and its words from FIRST to LAST. DOUBLED counts the spaces that
# follow another.
START, FIRST, LAST, END, KIND, DOUBLED, IS_ITEM = range(7)
BLANK, OTHER, PROSE = range(3)  # kinds


@kernel
def describe_lines(text: np.ndarray) -> np.ndarray:
    """One row per line, with the columns START to IS_ITEM."""
    breaks = 0
    for i in range(len(text)):
        breaks += text[i] == NEWLINE
    lines = np.empty((breaks + 1, 7), np.int32)
    start = 0
    for row in range(breaks + 1):
        first, last, end, kind, doubled = _describe(text, start)
        lines[row, START], lines[row, FIRST], lines[row, LAST] = start, first, last
        lines[row, END], lines[row, KIND], lines[row, DOUBLED] = end, kind, doubled
        lines[row, IS_ITEM] = _starts_item(text, first, last)
        start = end + 1
    return lines


@portable
def _describe(text: np.ndarray, start: int) -> tuple[int, int, int, int, int]:
    first = start
    while first < len(text) and (text[first] == SPACE or text[first] == _TAB):
        first += 1
    end, counts, doubled, before = first, 0, 0, np.uint32(0)
    while end < len(text) and text[np.uint64(end)] != NEWLINE:
        c = text[np.uint64(end)]
        counts += _COUNTERS[np.uint8(min(c, 0xFF))]
        doubled += (c == SPACE) & (before == SPACE)
        before = c
        end += 1
    last = end
    while last > first and text[last - 1] == SPACE:
        last -= 1
    if last == first:
        return first, last, end, BLANK, 0
    letters, spaces, symbols = counts & _COUNT, counts >> 21 & _COUNT, counts >> 42
    ink, words = end - first - spaces, spaces - doubled + 1
    prose = words >= 3 and ink <= 14 * words and letters >= 0.65 * ink and 25 * symbols <= ink
    return first, last, end, PROSE if prose else OTHER, doubled


@portable
def _starts_item(text: np.ndarray, first: int, last: int) -> bool:
    """Whether the line opens a list item, a heading, a table row or a code fence."""
    if first == last:
        return False
    c, i = text[first], first + 1
    if c == _HASH or c == _BAR or (c == _TICK and i < last and text[i] == _TICK):
        return True
    if 48 <= c <= 57:
        while i < last and i < first + 2 and 48 <= text[i] <= 57:
            i += 1
        if i == last or (text[i] != _STOP and text[i] != _CLOSE):
            return False
        i += 1
    elif not (c == HYPHEN or c == _STAR or c == _PLUS or c == _BULLET):
        return False
    return i < last and text[i] <= SPACE
