"""Which line breaks were the writer's, and which came from wrapping."""

import numpy as np

from pivotmark.jit import as_text, interpretable_on, kernel, portable
from pivotmark.units.repair.lines import (
    BLANK,
    CHINESE,
    DOUBLED,
    END,
    FIRST,
    IS_ITEM,
    KIND,
    LAST,
    PROSE,
    START,
)
from pivotmark.units.repair.respell import HYPHEN, SPACE

# What a line break is. A CUT fell after a fixed number of characters, and replaced no space.
KEPT, MAYBE_WRAP, SURE_WRAP, AFTER_HYPHEN, CUT = range(5)

_SENTENCE_ENDS = tuple(map(ord, ".!?:。！？："))
_CLOSING = tuple(map(ord, '"”」*'))
_HASH = ord("#")
_NARROWEST, _WIDEST = 25, 200  # characters in a wrapped line
_NARROWEST_CHINESE = 8
_NEIGHBOURS = 3  # lines on each side that show how wide a full line is


@interpretable_on("text", as_text)
@kernel
def judge_breaks(text: np.ndarray, lines: np.ndarray, suspect: bool) -> np.ndarray:
    """What follows each line. In `suspect` text any line may be wrapped, and case tells little."""
    blanks = filled = as_wide = cut_width = 0
    for row in range(1, len(lines) - 1):
        blanks += lines[row, KIND] == BLANK
        width = lines[row, END] - lines[row, START]
        if lines[row, KIND] != BLANK and lines[row + 1, KIND] != BLANK:
            filled += 1
            if width == lines[row - 1, END] - lines[row - 1, START]:
                inked = lines[row, LAST] - lines[row, FIRST] - 3 * lines[row, DOUBLED]
                # Padded lines are equally wide too, and so are sentences from one template.
                as_wide += inked >= width - 2 and not ends_sentence(text, lines[row, LAST])
                cut_width = width
    if as_wide < 3 or 5 * as_wide < 3 * filled:
        cut_width = -1

    breaks = np.full(len(lines), KEPT, np.uint8)
    for row in range(len(lines) - 1):
        kind = lines[row, KIND]
        if kind == BLANK or lines[row + 1, KIND] == BLANK:
            continue
        if lines[row, END] - lines[row, START] == cut_width:
            breaks[row] = CUT
        elif lines[row + 1, IS_ITEM]:
            continue
        elif kind == CHINESE:
            breaks[row] = _after_chinese(text, lines, row)
        elif suspect:
            breaks[row] = _after_suspect(text, lines, row, blanks > 0)
        elif kind == PROSE and not _share_margin(
            text[lines[row, FIRST]], text[lines[row + 1, FIRST]]
        ):
            breaks[row] = _after_prose(text, lines, row)
    return breaks


@portable
def _after_prose(text: np.ndarray, lines: np.ndarray, row: int) -> int:
    """A line was wrapped if the next word would have made it about as wide as its neighbours."""
    last = lines[row, LAST]
    full, among_unwrapped = _full_width(lines, row)
    if last - lines[row, START] > _WIDEST or full < _NARROWEST:
        return KEPT
    filled = _width_with_next_word(text, lines, row) / full
    if is_small(text[lines[row + 1, FIRST]]) and filled >= 0.7:
        if _splits_word(text, last):
            return AFTER_HYPHEN
        return SURE_WRAP if lines[row + 1, KIND] == PROSE else MAYBE_WRAP
    if among_unwrapped:
        return KEPT
    return MAYBE_WRAP if filled >= (0.93 if ends_sentence(text, last) else 0.85) else KEPT


@portable
def _share_margin(first: int, next_first: int) -> bool:
    """Whether two lines start with one symbol, or with digits. Such a margin has to go first."""
    if 48 <= first <= 57:
        return 48 <= next_first <= 57
    return first == next_first and not is_small(first | 32) and not 0x370 <= first < 0x2000


@portable
def _after_suspect(text: np.ndarray, lines: np.ndarray, row: int, has_blanks: bool) -> int:
    """Where blank lines part the paragraphs, only a heading ends with a single break."""
    last = lines[row, LAST]
    if _splits_word(text, last):
        return AFTER_HYPHEN
    full, _ = _full_width(lines, row)
    filled = _width_with_next_word(text, lines, row) / max(full, 1)
    if full < _NARROWEST:
        return SURE_WRAP
    if ends_sentence(text, last):
        return MAYBE_WRAP if has_blanks or filled >= 0.93 else KEPT
    if text[lines[row, FIRST]] == _HASH:
        return KEPT
    is_heading = filled < 0.6 and (row == 0 or lines[row - 1, KIND] == BLANK)
    return KEPT if is_heading and not is_small(text[lines[row + 1, FIRST]]) else SURE_WRAP


@portable
def _after_chinese(text: np.ndarray, lines: np.ndarray, row: int) -> int:
    full, among_unwrapped = _full_width(lines, row)
    width = lines[row, LAST] - lines[row, START]
    if width > _WIDEST or full < _NARROWEST_CHINESE:
        return KEPT
    if ends_sentence(text, lines[row, LAST]):
        return MAYBE_WRAP if width >= 0.93 * full and not among_unwrapped else KEPT
    return SURE_WRAP if width >= 0.6 * full else KEPT  # Latin letters are half as wide


@portable
def _full_width(lines: np.ndarray, row: int) -> tuple[int, bool]:
    """The widest of the lines near `row`, and whether one was too wide to count."""
    full, among_unwrapped = 0, False
    for near in range(max(row - _NEIGHBOURS, 0), min(row + _NEIGHBOURS + 1, len(lines))):
        width = lines[near, LAST] - lines[near, START]
        if width <= _WIDEST:
            full = max(full, width)
        else:
            among_unwrapped = True
    return full, among_unwrapped


@portable
def _width_with_next_word(text: np.ndarray, lines: np.ndarray, row: int) -> int:
    end = first = lines[row + 1, FIRST]
    while end < lines[row + 1, LAST] and text[end] != SPACE:
        end += 1
    return lines[row, LAST] - lines[row, START] + 1 + end - first


@portable
def _splits_word(text: np.ndarray, last: int) -> bool:
    return text[last - 1] == HYPHEN and is_small(text[last - 2] | 32)


@portable
def ends_sentence(text: np.ndarray, last: int) -> bool:
    return (text[last - 2] if text[last - 1] in _CLOSING else text[last - 1]) in _SENTENCE_ENDS


@portable
def is_small(c: int) -> bool:
    """Whether `c` is a small Latin, Greek or Cyrillic letter."""
    return 97 <= c <= 122 or 0xDF <= c <= 0xFF or 0x3AC <= c <= 0x3CE or 0x430 <= c <= 0x45F
