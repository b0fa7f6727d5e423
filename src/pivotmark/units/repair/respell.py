"""The first pass of repair: one character at a time."""

import numpy as np

from pivotmark.jit import as_text, interpretable_on, kernel, portable
from pivotmark.units.repair.characters import (
    ACCENT,
    BULLET,
    FILLER,
    FOREIGN,
    HALF_ALIKE,
    INVISIBLE,
    LATIN,
    LINE_END,
    LONGEST_SPELLING,
    LOOK_ALIKE,
    ODD_SPACE,
    ORDINARY,
    OVERLAY,
    PUNCTUATION,
    QUOTE,
    STYLED,
    WIDE_MARK,
    WIDE_SPACE,
)
from pivotmark.units.repair.surroundings import (
    CELL,
    count_near,
    letters_near,
    takes_joiner,
    word_holds,
)

NEWLINE, RETURN, SPACE, HYPHEN, TAB = map(ord, "\n\r -\t")
_SOFT_HYPHEN, _KEYCAP, _EN_DASH, _DELETE = map(ord, "\xad\u20e3–\x7f")
_CAPITAL_I, _SMALL_L = map(ord, "Il")
_ONE_LETTER_WORDS = tuple(map(ord, "aAIoy"))

# A sign is a change that suggests damage. TYPOGRAPHY may be the model's own, and UNSURE suggests
# nothing.
UNSURE, DAMAGE, TYPOGRAPHY = range(3)
BLOCK = 1024  # signs are counted per block, so that one damaged passage shows in a long text


@interpretable_on("text", as_text)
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
        c = text[i]
        out[i], origin[i] = c, i
        unusual |= (c >= _DELETE) | ((c < SPACE) & (c != NEWLINE) & (c != TAB))
    if not unusual:
        return out[:size], origin[:size]

    n = np.uint64(0)  # unsigned, so that no index is checked for being negative
    one = np.uint64(1)
    cells = np.full(size // CELL + 1, -1, np.int32)
    last_alike, cell, latin, alike, foreign = -4 * CELL, -1, 0, 0, 0
    for i in range(size):
        c = text[np.uint64(i)]
        kind = kinds[row_of[c]]
        if kind >= FOREIGN:
            out[n], origin[n] = c, i
            n += one
            continue

        before = int(out[n - one]) if n else NEWLINE
        after = int(text[i + 1]) if i + 1 < size else 0
        plain = spellings[row_of[c], 0]
        typographic = kind in (QUOTE, PUNCTUATION, BULLET)
        if typographic and keep_typography:
            kind = ORDINARY
        elif kind == BULLET:
            if before > SPACE or (before == SPACE and n > one and out[n - one - one] > SPACE):
                kind = ORDINARY  # within a line it separates, and starts no item
        elif (typographic or kind == WIDE_MARK) and kinds[row_of[before]] == FOREIGN:
            kind = ORDINARY
        elif c == _EN_DASH and not (before == SPACE and after == SPACE):
            kind = ORDINARY  # word processors change only a hyphen between spaces
        elif typographic or kind in (LOOK_ALIKE, HALF_ALIKE, STYLED, WIDE_MARK) or c == WIDE_SPACE:
            if i // CELL != cell:
                cell = i // CELL
                latin, alike, foreign = letters_near(text, cell, row_of, kinds, cells)
            # With every letter swapped no Latin one is left, but there is no foreign one either.
            all_swapped = foreign == 0 and alike > CELL
            if latin <= 3 * foreign and not all_swapped:
                kind = ORDINARY
            elif kind in (LOOK_ALIKE, HALF_ALIKE):
                among_others = all_swapped or i - last_alike <= 2 * CELL
                alone = before <= SPACE and after <= SPACE
                in_latin, in_foreign = word_holds(text, i, row_of, kinds)
                if (in_latin and kind == LOOK_ALIKE) or (
                    among_others
                    and (in_latin or not in_foreign)
                    and (not alone or plain in _ONE_LETTER_WORDS)
                ):
                    kind, last_alike = LOOK_ALIKE, i
                    if plain == _CAPITAL_I and 97 <= before <= 122:
                        plain = _SMALL_L  # the two look alike themselves
                else:
                    kind = ORDINARY
            elif kind in (STYLED, WIDE_MARK):
                kind, last_alike = LOOK_ALIKE, i
        elif kind == INVISIBLE:
            if takes_joiner(before, c) or after == _KEYCAP:
                kind = ORDINARY
        elif kind in (FILLER, ODD_SPACE):
            # Beside real spaces a filler parts no words, nor does a space after every letter.
            idle = kind == FILLER or 2 * count_near(text, i, c) > CELL
            kind, plain = (
                (INVISIBLE, 0) if idle and count_near(text, i, SPACE) else (ODD_SPACE, plain)
            )
        elif kind == OVERLAY:
            composed = _composed(before, c, compositions)
            if composed:
                out[n - one], kind = composed, ACCENT
            elif c == _KEYCAP or (before > 127 and kinds[row_of[before]] != LATIN):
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
            if place:
                plain = spellings[row_of[c], place]
            if plain != 0:
                out[n], origin[n] = plain, i
                n += one
    return out[:n], origin[:n]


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
