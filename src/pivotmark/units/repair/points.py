"""What the survey gives points for: from 1, if untouched text often has it, to 6."""

import numpy as np

from pivotmark.jit import portable
from pivotmark.units.repair.characters import CAPITAL, DIGIT, SMALL, UNSPACED
from pivotmark.units.repair.respell import NEWLINE, SPACE, TAB
from pivotmark.units.repair.words import ends_link, starts_link

# The sorts of points, then two further counts: signs of source code, and of one gap repeated.
CASE, STRAY, LAYOUT, CODE, REPEATED, COLUMNS = range(6)

_STOP, _BANG, _QUERY, _COMMA, _STAR, _TICK, _QUOTED, _QUOTE = map(ord, '.!?,*`>"')
_APOSTROPHE, _EQUALS, _SLASH = map(ord, "'=/")
_ENDS_OF_A_AND_AN = tuple(map(ord, "an"))
_PAIRS_OF_CODE = tuple(ord(first) << 32 | ord(second) for first, second in ("``", "()", "__"))
_ENDS_OF_CODE = tuple(map(ord, ";{}"))
_USUAL = tuple(map(ord, ".,;:!?()[]\"'%$£€-/&_—–…’”»«“‘„¿¡"))
_JOINTS_OF_CODE = tuple(map(ord, "._([=/,:<"))
_JOINTS_OF_WORDS = tuple(map(ord, "-'’—–&"))
_LONGEST_GAP = 12


@portable
def count_capitals(text: np.ndarray, start: int, shapes: np.ndarray, own: np.ndarray) -> int:
    """For a run of capitals, whose end is returned."""
    end = start + 1
    while end < len(text) and shapes[text[end]] == CAPITAL:
        end += 1
    if start < 2:
        return end
    if shapes[text[start - 1]] == SMALL:
        own[CASE] += 1
    elif text[start - 1] == SPACE and shapes[text[start - 2]] <= CAPITAL:
        after_small = shapes[text[start - 2]] == SMALL
        if end - start > 3:
            own[CASE] += 1 + (after_small and end - start > 5)
        elif after_small and end < len(text) and (end > start + 1 or text[end] != SPACE):
            own[CASE] += 4 * starts_link(text, start, shapes)
    return end


@portable
def count_break(
    text: np.ndarray, start: int, end: int, shapes: np.ndarray, own: np.ndarray
) -> None:
    """For a gap that opens a line."""
    line = end
    while line > start and text[line - 1] != NEWLINE:
        line -= 1
    while line < end and text[line] <= SPACE:
        line += 1
    own[LAYOUT] += 4 * (line < end and text[line] == _QUOTED)
    if start < 4 or end == len(text):
        return
    own[CODE] += text[start] in _ENDS_OF_CODE or text[start + 1] in _ENDS_OF_CODE
    before, after = shapes[text[start - 1]], shapes[text[end]]
    is_blank_line = text[start] == text[start + 1] == NEWLINE
    if text[start] in (_STOP, _BANG, _QUERY):
        own[CASE] += 6 * (after == SMALL and _ends_long_word(text, start, shapes))
    elif before == UNSPACED:
        own[LAYOUT] += after == UNSPACED and text[start] == NEWLINE and end - start < 6
    elif ends_link(text, start, shapes) or (before == after == SMALL and is_blank_line):
        own[LAYOUT] += 3
    elif before == SMALL:
        own[LAYOUT] += after in (SMALL, DIGIT)
    elif before == CAPITAL:
        own[LAYOUT] += after == CAPITAL and text[start] == NEWLINE


@portable
def count_gap(text: np.ndarray, start: int, end: int, shapes: np.ndarray, own: np.ndarray) -> None:
    """For a gap between two letters on one line."""
    first, last = text[start], text[end - 1]
    before, after = shapes[text[start - 1]], shapes[text[end]]
    if end - start > _LONGEST_GAP:
        return
    if UNSPACED in (before, after):
        is_usual = (
            0x2000 <= first <= 0x2030 or 0x3000 <= first <= 0x30FF or 0xFE10 <= first <= 0xFF65
        )
        own[STRAY] += before == after and not (is_usual or first in _USUAL)
        return
    spaced = odd = False
    for at in range(start, end):
        c = text[at]
        spaced |= c == SPACE
        paired = c in (_STAR, _TICK) and c in (text[at - 1], text[at + 1])  # as in Markdown
        of_a_script = 0x370 <= c < 0x2000  # such as the Arabic comma
        odd |= not (c == SPACE or paired or of_a_script or c in _USUAL)
        own[CODE] += (int(c) << 32 | int(text[at + 1])) in _PAIRS_OF_CODE
    if not spaced:
        _count_joint(text, start, end, shapes, own)
    elif first == SPACE and text[start + 1] == _EQUALS and _opens_line(text, start):
        own[CODE] += 2
    elif odd:
        own[STRAY] += 2
    elif last == _QUOTE and end - start > 2 and text[end - 3] == _QUOTE:
        own[STRAY] += 2 * (first != _COMMA)
    elif first == SPACE and last == SPACE and text[start + 1] in (_COMMA, _STOP):
        own[STRAY] += 2 * (end - start == 3)
    elif first == SPACE and last == _STAR:
        own[STRAY] += after == SMALL and text[end - 2] == _STAR
    elif last == SPACE and after == SMALL:
        if end - start == 2 and first == _STOP:
            own[CASE] += 6 * (start > 3 and _ends_long_word(text, start, shapes))
        is_dialect = first == _APOSTROPHE and text[start - 1] in _ENDS_OF_A_AND_AN
        if first != _COMMA and not is_dialect and ends_link(text, start, shapes):
            own[STRAY] += 3


@portable
def _count_joint(
    text: np.ndarray, start: int, end: int, shapes: np.ndarray, own: np.ndarray
) -> None:
    """For a gap that has no space."""
    first, after = text[start], shapes[text[end]]
    if first in (_COMMA, _STOP) and shapes[text[start - 1]] == SMALL:
        if starts_link(text, end, shapes):
            own[STRAY] += 4
            return
        if after == (SMALL if first == _COMMA else CAPITAL):
            return  # as likely a clause that lost its space as a piece of code
    if first not in _JOINTS_OF_WORDS and first != _STOP and ends_link(text, start, shapes):
        own[STRAY] += 4 * (first != _SLASH)  # but for "and/or"
        own[CODE] -= 6  # so the other joints near it are no code either
    elif first in _JOINTS_OF_CODE:
        own[CODE] += 1
    elif first not in _JOINTS_OF_WORDS and first not in _USUAL:
        own[STRAY] += 1 + (first == TAB and after == SMALL)


@portable
def _opens_line(text: np.ndarray, end: int) -> bool:
    """Whether the word that ends at `end` is the first of its line."""
    at = end - 1
    while at > max(end - 40, 1) and text[at] > SPACE:
        at -= 1
    return text[at] == NEWLINE or text[at - 1] <= SPACE


@portable
def _ends_long_word(text: np.ndarray, end: int, shapes: np.ndarray) -> bool:
    """Four small letters: too many for a usual abbreviation."""
    shape = SMALL
    for at in range(end - 4, end):
        shape |= shapes[text[at]]
    return shape == SMALL
