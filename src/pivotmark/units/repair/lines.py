"""What each line of a text looks like: its extent, and whether it is prose or a list item."""

import numpy as np

from pivotmark.jit import as_text, interpretable_on, kernel, portable
from pivotmark.units.repair.respell import HYPHEN, NEWLINE, SPACE, TAB

_STOP, _CLOSE, _STAR, _PLUS, _HASH, _BULLET, _BAR, _TICK = map(ord, ".)*+#•|`")

# A line runs from START to END, and its words from FIRST to LAST. DOUBLED counts the spaces that
# follow another.
START, FIRST, LAST, END, KIND, DOUBLED, IS_ITEM = range(7)
# Kinds of line. CHINESE is prose without spaces, and takes in Japanese.
BLANK, OTHER, PROSE, CHINESE = range(4)


@interpretable_on("text", as_text)
@kernel
def describe_lines(text: np.ndarray) -> np.ndarray:
    """One row per line, with the columns START to IS_ITEM."""
    ends = np.empty(len(text) + 1, np.int32)
    count = 0
    for i in range(len(text)):
        if text[i] == NEWLINE:
            ends[count] = i
            count += 1
    ends[count] = len(text)

    lines = np.empty((count + 1, 7), np.int32)
    start = 0
    for row in range(count + 1):
        first, last = start, int(ends[row])
        while first < last and text[first] in (SPACE, TAB):
            first += 1
        while last > first and text[last - 1] == SPACE:
            last -= 1
        letters = spaces = doubled = symbols = chinese = np.int32(0)
        for i in range(np.uint64(first + 1), np.uint64(last)):  # sums that vectorise
            c, before = text[i], text[i - np.uint64(1)]
            letters = np.int32(letters + ((np.uint32((c | 32) - 97) < 26) | (c >= 0xC0)))
            spaces = np.int32(spaces + (c == SPACE))
            doubled = np.int32(doubled + ((c == SPACE) & (before == SPACE)))
            symbols = np.int32(symbols + _is_symbol(c))
            chinese = np.int32(chinese + (np.uint32(c - 0x3001) < 0x7000))
        ink, words = last - first - 1 - spaces, spaces - doubled + 1
        prose = words >= 3 and ink <= 14 * words and letters >= 0.65 * ink and 25 * symbols <= ink
        lines[row, START], lines[row, FIRST], lines[row, LAST] = start, first, last
        lines[row, END], lines[row, DOUBLED] = ends[row], doubled
        kind = CHINESE if 2 * chinese > ink > 0 else PROSE if prose else OTHER
        lines[row, KIND] = BLANK if first == last else kind
        lines[row, IS_ITEM] = _starts_item(text, first, last)
        start = ends[row] + 1
    return lines


@portable
def _is_symbol(c: int) -> bool:
    """Whether `c` is a tab or one of < = > [ \\ ] ^ _ { | } ~, which mark code and tables."""
    return bool((np.uint32(c - 60) < 3) | (np.uint32((c | 32) - 123) < 5) | (c == TAB))


@portable
def _starts_item(text: np.ndarray, first: int, last: int) -> bool:
    """Whether the line opens a list item, a heading, a table row or a code fence."""
    if first == last:
        return False
    c, i = text[first], first + 1
    if c in (_HASH, _BAR) or (c == _TICK and i < last and text[i] == _TICK):
        return True
    if 48 <= c <= 57:
        while i < last and i < first + 2 and 48 <= text[i] <= 57:
            i += 1
        if i == last or (text[i] != _STOP and text[i] != _CLOSE):
            return False
        i += 1
    elif c not in (HYPHEN, _STAR, _PLUS, _BULLET):
        return False
    return i < last and text[i] <= SPACE
