"""The first pass of repair: one character at a time."""

import numpy as np

from pivotmark.jit import kernel, portable
from pivotmark.units.repair.characters import (
    ACCENT,
    BULLET,
    FOREIGN,
    INVISIBLE,
    JOINER,
    LINE_END,
    LONGEST_SPELLING,
    LOOK_ALIKE,
    ORDINARY,
    PUNCTUATION,
    QUOTE,
)

NEWLINE, RETURN, SPACE, HYPHEN = map(ord, "\n\r -")
_SOFT_HYPHEN, _KEYCAP, _EN_DASH, _WIDE_SPACE = map(ord, "\xad\u20e3–\u3000")
_NEAR = 40  # characters; this close to another script, its letters and marks are at home

# What a change is to the choice of readings.
UNSURE, DAMAGE, TYPOGRAPHY = range(3)
BLOCK = 1024  # signs are counted per block, so that one damaged passage shows in a long text


@kernel
def respell(
    text: np.ndarray,
    keep_typography: bool,
    row_of: np.ndarray,
    kinds: np.ndarray,
    spellings: np.ndarray,
    compositions: np.ndarray,
    made: np.ndarray,
    signs: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The repaired code points, and where in `text` each came from.

    Adds to `made[kind]` and to `signs[block, DAMAGE or TYPOGRAPHY]`.
    """
    size = len(text)
    out = np.empty(LONGEST_SPELLING * size, np.uint32)
    origin = np.empty(LONGEST_SPELLING * size, np.int32)
    unusual = False
    for i in range(size):  # this loop vectorises, and most texts need no other
        out[i], origin[i] = text[i], i
        unusual |= (text[i] > 127) | ((text[i] > NEWLINE) & (text[i] <= RETURN))
    if not unusual:
        return out[:size], origin[:size]

    n = np.uint64(0)  # unsigned, so that no index is checked for being negative
    one = np.uint64(1)
    foreign_behind, foreign_ahead = -_NEAR - 1, -1
    for i in range(size):
        c = text[np.uint64(i)]
        kind = kinds[row_of[c]]
        if kind >= FOREIGN:
            if kind == FOREIGN:
                foreign_behind = i
            out[n], origin[n] = c, i
            n += one
            continue

        before = int(out[n - one]) if n else NEWLINE
        after = int(text[i + 1]) if i + 1 < size else 0
        typographic = kind in (QUOTE, PUNCTUATION, BULLET)
        if typographic and keep_typography:
            kind = ORDINARY
        elif kind == BULLET:
            if before > SPACE or (before == SPACE and n > one and out[n - one - one] > SPACE):
                kind = ORDINARY  # within a line it separates, and starts no item
        elif c == _EN_DASH and not (before == SPACE and after == SPACE):
            kind = ORDINARY  # word processors change only a hyphen between spaces
        elif typographic or kind == LOOK_ALIKE or c == _WIDE_SPACE:
            if i - foreign_behind <= _NEAR:
                kind = ORDINARY
            else:
                foreign_ahead = max(foreign_ahead, i)
                while foreign_ahead < size and kinds[row_of[text[foreign_ahead]]] != FOREIGN:
                    foreign_ahead += 1
                if foreign_ahead < size and foreign_ahead - i <= _NEAR:
                    kind = ORDINARY
        elif kind == JOINER:
            kind = ORDINARY if _takes_joiner(before) or after == _KEYCAP else INVISIBLE
        elif kind == ACCENT:
            composed = _composed(before, c, compositions)
            if composed:
                out[n - one] = composed
            else:
                kind = ORDINARY

        if kind == ORDINARY or (c == _SOFT_HYPHEN and (after in (NEWLINE, RETURN))):
            out[n], origin[n] = c, i  # a soft hyphen at a line's end is left for `reflow`
            n += one
            continue
        made[kind] += 1
        signs[i // BLOCK, TYPOGRAPHY if typographic else DAMAGE] += 1
        if kind == LINE_END and c == RETURN and after == NEWLINE:
            continue
        for place in range(LONGEST_SPELLING):
            plain = spellings[row_of[c], place]
            if plain != 0:
                out[n], origin[n] = plain, i
                n += one
    return out[:n], origin[:n]


@portable
def _takes_joiner(c: int) -> bool:
    """Whether `c` is of Hebrew, Arabic or an Indic script, or part of an emoji."""
    return (
        0x590 <= c <= 0xDFF
        or 0x2100 <= c <= 0x2BFF
        or c == 0x200D
        or c == 0xFE0F
        or 0x1F000 <= c <= 0x1FAFF
        or 0xE0020 <= c <= 0xE007E
    )


@portable
def _composed(letter: int, accent: int, compositions: np.ndarray) -> int:
    """The letter with the accent as one character, or 0."""
    pair = np.int64(letter) << 16 | np.int64(accent)
    low, high = 0, len(compositions) - 1
    while low < high:
        middle = (low + high) // 2
        if compositions[middle] >> 16 < pair:
            low = middle + 1
        else:
            high = middle
    return compositions[low] & 0xFFFF if compositions[low] >> 16 == pair else 0
