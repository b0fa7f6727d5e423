"""Look for what plain repair leaves behind: changed case, stray symbols and broken-up lines.

This runs on every text, so it only gives points. The slower repairs run where there are many.
"""

import numpy as np

from pivotmark.jit import as_text, interpretable_on, kernel, portable
from pivotmark.units.repair.characters import BLANK, BREAK, CAPITAL, DIGIT, SMALL
from pivotmark.units.repair.points import (
    CASE,
    CODE,
    COLUMNS,
    LAYOUT,
    REPEATED,
    STRAY,
    count_break,
    count_capitals,
    count_gap,
)
from pivotmark.units.repair.respell import BLOCK, NEWLINE, SPACE

_STOP, _COMMA, _T, _O, _A, _SMALL_T, _SMALL_H = map(ord, ".,TOAth")
_STRETCH = 512  # characters whose make-up is judged together
_RUN = 8  # so many words in a row, each followed by the same symbols, are no list
_LONGEST_WORD = 16
_FULL_LINE = 75


@interpretable_on("text", as_text)
@kernel
def survey(text: np.ndarray, source: np.ndarray, shapes: np.ndarray, blocks: int) -> np.ndarray:
    """Points by block of the text as given (which `source` points into), and by sort."""
    counts, size = np.zeros((blocks, COLUMNS), np.int32), len(text)
    notable = np.zeros(size // 8 * 8 + 8, np.uint8)
    stops = 0
    for start in range(0, size - 3, _STRETCH):
        own = counts[source[start] // BLOCK]
        stops += _skim(text[start : start + _STRETCH + 3], notable[start:], own)
    notable[0] = size > 0
    by_eights = notable.view(np.uint64)

    i = last_gap = last_end = run = line = paragraphs = sentences = 0
    while i < size:
        if not notable[np.uint64(i)]:
            i = i + 1 if by_eights[np.uint64(i) >> 3] else (i | 7) + 1
            continue
        shape, own = shapes[text[i]], counts[source[i] // BLOCK]
        if shape < BREAK:
            i = count_capitals(text, i, shapes, own) if shape == CAPITAL else i + 1
            continue
        start = i  # of a gap: all that stands between two words
        while start and shapes[text[start - 1]] >= BLANK:
            start -= 1
        end, gap, breaks = start, 0, 0
        while end < size and shapes[text[end]] >= BLANK:
            gap, breaks = gap * 131 + text[end], breaks + (text[end] == NEWLINE)
            end += 1
        i = end
        if breaks or not start:
            count_break(text, start, end, shapes, own)
            paragraphs += breaks > 1
            if end - start == 2 and text[start] == _STOP and start - line > _FULL_LINE:
                sentences += end < size and shapes[text[end]] == CAPITAL
            line = end
        elif end < size and max(shapes[text[start - 1]], shapes[text[end]]) < DIGIT:
            count_gap(text, start, end, shapes, own)
            is_next = gap == last_gap and start - last_end < _LONGEST_WORD
            for at in range(last_end, start if is_next else 0):
                is_next &= shapes[text[at]] <= CAPITAL
            run = run + 1 if is_next else 0
            own[REPEATED] += run >= _RUN and shapes[text[end]] == SMALL
            last_gap, last_end = gap, end

    for block in range(blocks):
        own = counts[block]
        if paragraphs and sentences > 3 * stops:  # a sentence a line
            own[LAYOUT] += 3 * sentences // blocks
        if own[CODE] > 4 + own[STRAY] // 4:
            own[CASE] = own[STRAY] = own[LAYOUT] = 0
        own[STRAY] += 4 * own[REPEATED]
    return counts[:, :CODE]


@portable
def _skim(text: np.ndarray, notable: np.ndarray, own: np.ndarray) -> int:
    """Flag the few characters that need a closer look, and give points for a stretch's make-up.

    Returns how many sentences end inside a line. It has no branches, so that it vectorises.
    """
    latin = spaces = commas = stops = singles = lone = apart = accented = english = titled = (
        np.int32(0)
    )
    one = np.uint64(1)
    for at in range(one, np.uint64(len(text) - 2)):
        before, c, after, then = text[at - one], text[at], text[at + one], text[at + one + one]
        capital, is_latin = _within(c, 65, 90), _within(c | 32, 97, 122)
        stop = (c == _STOP) & (after == SPACE) & _within(then, 65, 90) & (before > 96)
        usual = (
            _within(c, 97, 122)
            | _within(c, 48, 57)
            | (c == SPACE)
            | _within(c, 0xDF, 0xFF)
            | _within(c, 0x430, 0x45F)
            | _within(c, 0x3041, 0xD7FF)
            | ((c == _COMMA) & (after == SPACE) & (before != SPACE))
            | stop
            | (capital & (before <= SPACE) & (after > 96) & (c != _T) & (c != _O) & (c != _A))
        )
        notable[at] = not usual
        latin, stops = np.int32(latin + is_latin), np.int32(stops + stop)
        singles = np.int32(singles + (is_latin & (before == SPACE) & (after == SPACE)))
        spaces = np.int32(spaces + (c == SPACE))
        commas = np.int32(commas + ((c == _COMMA) & (after == SPACE) & (then > 96)))
        opens = _within(after, 65, 90) | _within(after, 0x410, 0x42F)
        titled = np.int32(titled + ((c == SPACE) & opens & (then > 96)))
        lone = np.int32(lone + (_within(c, 0x370, 0x1CFF) & ((before | after) < 128)))
        # Accents are odd where "th" is as common as in English, unless they are Vietnamese.
        accented = np.int32(accented + _within(c, 0xC0, 0x24F) - 2 * _within(c, 0x1EA0, 0x1EFF))
        english = np.int32(english + ((c | 32 == _SMALL_T) & (after | 32 == _SMALL_H)))
        beside_chinese = _within(before, 0x3041, 0x9FFF) & _within(after, 0x3041, 0x9FFF)
        apart = np.int32(apart + ((c == SPACE) & beside_chinese))
    spaced_out = 4 * singles > len(text) > _LONGEST_WORD
    own[REPEATED] += 8 * bool(spaced_out or 3 * commas > 2 * spaces > _STRETCH // 8)
    own[CASE] += titled * (4 * titled > 3 * spaces > _STRETCH // 4)
    own[STRAY] += apart + 2 * lone * (2 * latin > len(text))
    own[STRAY] += accented * (accented > 5 and 100 * english > len(text))
    return int(stops)


@portable
def _within(c: int, first: int, last: int) -> bool:
    return (c >= first) & (c <= last)
