"""The second pass of repair: lines and the spaces in them."""

import numpy as np

from pivotmark.jit import kernel, portable
from pivotmark.units.repair.characters import EXTRA_SPACE, HYPHENATION, PARAGRAPH, WRAP
from pivotmark.units.repair.lines import (
    BLANK,
    DOUBLED,
    END,
    FIRST,
    IS_ITEM,
    KIND,
    LAST,
    PROSE,
    START,
)
from pivotmark.units.repair.respell import BLOCK, DAMAGE, HYPHEN, NEWLINE, SPACE, UNSURE

_SOFT_HYPHEN, _STOP, _BANG, _QUERY, _COLON, _QUOTE = map(ord, '\xad.!?:"')
_NARROWEST, _WIDEST = 25, 200  # characters in a wrapped line
_NEIGHBOURS = 3  # lines on each side that show how wide a full line is
_CODE_INDENT = 4
_LONG_LINE = 100  # a line this long that ends a sentence is a paragraph

# What a line break is.
_KEPT, _MAYBE_WRAP, _SURE_WRAP, _AFTER_HYPHEN = range(4)


@kernel
def reflow(
    text: np.ndarray, source: np.ndarray, lines: np.ndarray, made: np.ndarray, signs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Rejoin wrapped lines, part paragraphs with a blank line, and leave single spaces.

    Takes and returns code points with their origins, and counts as `respell` does.
    """
    breaks = np.empty(len(lines), np.uint8)
    wraps = hyphens = blanks = 0
    for row in range(len(lines)):
        breaks[row] = _break_after(text, lines, row)
        wraps += breaks[row] != _KEPT
        hyphens += breaks[row] == _AFTER_HYPHEN
        blanks += lines[row, KIND] == BLANK and 0 < row < len(lines) - 1
    # Without hyphenation, few lines end in a hyphen, and that hyphen belongs to its word.
    hyphenated = hyphens >= 2 and hyphens >= 0.07 * wraps

    out = np.empty(len(text) + len(lines), np.uint32)
    origin = np.empty(len(text) + len(lines), np.int32)
    n, joined, in_item = 0, False, False
    for row in range(len(lines)):
        start, first, last = lines[row, START], lines[row, FIRST], lines[row, LAST]
        end, kind = lines[row, END], lines[row, KIND]
        if start == len(text):
            break
        sign = DAMAGE if kind == PROSE and first - start < _CODE_INDENT else UNSURE
        block = source[start] // BLOCK
        if joined:
            start = first
        else:
            in_item = lines[row, IS_ITEM] == 1

        if lines[row, DOUBLED]:
            for i in range(start, last):
                if i > first and _is_extra_space(text, i, kind == PROSE):
                    made[EXTRA_SPACE] += 1
                    signs[source[i] // BLOCK, sign] += _is_extra_space(text, i, False)
                else:
                    out[n], origin[n] = text[i], source[i]
                    n += 1
        else:
            here, there = np.uint64(start), np.uint64(n)  # unsigned, so that the copy vectorises
            for step in range(np.uint64(last - start)):
                out[there + step], origin[there + step] = text[here + step], source[here + step]
            n += last - start
        if end == len(text):
            break

        joined = breaks[row] != _KEPT
        if not joined:
            made[EXTRA_SPACE] += last < end
            parted = not blanks and kind == PROSE and _ends_paragraph(text, lines, row, in_item)
            if parted:
                made[PARAGRAPH] += 1
                # Other scripts take many more tokens a paragraph, so its end matters little.
                telling = last - first > _LONG_LINE and text[last - 3] < 128
                signs[block, sign if telling else UNSURE] += 1
            for _ in range(1 + parted):
                out[n], origin[n] = NEWLINE, source[end]
                n += 1
            continue
        signs[block, UNSURE if breaks[row] == _MAYBE_WRAP else sign] += 1
        if text[last - 1] == _SOFT_HYPHEN or (breaks[row] == _AFTER_HYPHEN and hyphenated):
            made[HYPHENATION] += 1
            n -= 1
            continue
        made[WRAP] += 1
        if text[last - 1] != HYPHEN or text[last - 2] == SPACE:
            out[n], origin[n] = SPACE, source[end]
            n += 1
    return out[:n], origin[:n]


@portable
def _is_extra_space(text: np.ndarray, i: int, prose: bool) -> bool:
    """Outside prose, more than two spaces in a row align columns, and stay."""
    if text[i] != SPACE or text[i - 1] != SPACE:
        return False
    return prose or (text[i - 2] != SPACE and text[i + 1] != SPACE)


@portable
def _break_after(text: np.ndarray, lines: np.ndarray, row: int) -> int:
    """A line was wrapped if the next word would have made it about as wide as its neighbours."""
    if row + 1 == len(lines) or lines[row, KIND] != PROSE:
        return _KEPT
    last, following = lines[row, LAST], lines[row + 1, FIRST]
    width = last - lines[row, START]
    if lines[row + 1, KIND] == BLANK or lines[row + 1, IS_ITEM] or width > _WIDEST:
        return _KEPT
    full, among_unwrapped = width, False
    for near in range(max(row - _NEIGHBOURS, 0), min(row + _NEIGHBOURS + 1, len(lines))):
        other = lines[near, LAST] - lines[near, START]
        if other <= _WIDEST:
            full = max(full, other)
        else:
            among_unwrapped = True
    word = following
    while word < lines[row + 1, LAST] and text[word] != SPACE:
        word += 1
    filled = (width + 1 + word - following) / full
    if full < _NARROWEST:
        return _KEPT
    if _is_small(text[following]) and filled >= 0.7:
        if text[last - 1] == HYPHEN and _is_small(text[last - 2]):
            return _AFTER_HYPHEN
        return _SURE_WRAP if lines[row + 1, KIND] == PROSE else _MAYBE_WRAP
    if among_unwrapped:
        return _KEPT
    return _MAYBE_WRAP if filled >= (0.93 if _ends_sentence(text, last) else 0.85) else _KEPT


@portable
def _ends_paragraph(text: np.ndarray, lines: np.ndarray, row: int, in_item: bool) -> bool:
    if lines[row + 1, KIND] == BLANK or (in_item and lines[row + 1, IS_ITEM]):
        return False
    return _ends_sentence(text, lines[row, LAST])


@portable
def _ends_sentence(text: np.ndarray, last: int) -> bool:
    c = text[last - 2] if text[last - 1] == _QUOTE else text[last - 1]
    return c in (_STOP, _BANG, _QUERY, _COLON)


@portable
def _is_small(c: int) -> bool:
    """Whether `c` is a small Latin, Greek or Cyrillic letter."""
    return 97 <= c <= 122 or 0xDF <= c <= 0xFF or 0x3AC <= c <= 0x3CE or 0x430 <= c <= 0x45F
