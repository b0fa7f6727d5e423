"""The first pass of repair: one character at a time."""

import numpy as np

from pivotmark.jit import interpretable, kernel, portable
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

NEWLINE, RETURN, SPACE, HYPHEN, TAB = map(ord, "\n\r -\t")
_SOFT_HYPHEN, _KEYCAP, _EN_DASH, _DELETE = map(ord, "\xad\u20e3–\x7f")
_CAPITAL_I, _SMALL_L = map(ord, "Il")
_ONE_LETTER_WORDS = tuple(map(ord, "aAIoy"))
_CELL = 32  # characters; the letters of a cell and its two neighbours show what script is in use
_LONGEST_WORD = 16
_LATIN_LETTERS, _ALIKE_LETTERS, _FOREIGN_LETTERS = 0, 8, 16  # where each count is packed, in bits

# A sign is a change that suggests damage. TYPOGRAPHY may be the model's own, and UNSURE suggests
# nothing.
UNSURE, DAMAGE, TYPOGRAPHY = range(3)
BLOCK = 1024  # signs are counted per block, so that one damaged passage shows in a long text


@interpretable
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
    cells = np.full(size // _CELL + 1, -1, np.int32)
    last_alike, cell, latin, alike, foreign = -4 * _CELL, -1, 0, 0, 0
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
            if i // _CELL != cell:
                cell = i // _CELL
                latin, alike, foreign = _letters_near(text, cell, row_of, kinds, cells)
            # With every letter swapped no Latin one is left, but there is no foreign one either.
            all_swapped = foreign == 0 and alike > _CELL
            if latin <= 3 * foreign and not all_swapped:
                kind = ORDINARY
            elif kind in (LOOK_ALIKE, HALF_ALIKE):
                among_others = all_swapped or i - last_alike <= 2 * _CELL
                alone = before <= SPACE and after <= SPACE
                in_latin, in_foreign = _word_holds(text, i, row_of, kinds)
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
            if _takes_joiner(before, c) or after == _KEYCAP:
                kind = ORDINARY
        elif kind in (FILLER, ODD_SPACE):
            # Beside real spaces a filler parts no words, nor does a space after every letter.
            idle = kind == FILLER or 2 * _count_near(text, i, c) > _CELL
            kind, plain = (
                (INVISIBLE, 0) if idle and _count_near(text, i, SPACE) else (ODD_SPACE, plain)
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
def _letters_near(
    text: np.ndarray, middle: int, row_of: np.ndarray, kinds: np.ndarray, cells: np.ndarray
) -> tuple[int, int, int]:
    """Counts of Latin, look-alike and foreign letters. `cells` keeps what has been counted."""
    total = 0
    for cell in range(max(middle - 1, 0), min(middle + 2, len(cells))):
        if cells[cell] < 0:
            packed = 0
            for c in text[cell * _CELL : (cell + 1) * _CELL]:
                kind = kinds[row_of[c]]
                packed += ((kind == LATIN) | (kind == STYLED)) << _LATIN_LETTERS
                packed += ((kind == LOOK_ALIKE) | (kind == HALF_ALIKE)) << _ALIKE_LETTERS
                packed += (kind == FOREIGN) << _FOREIGN_LETTERS
            cells[cell] = packed
        total += cells[cell]
    return total >> _LATIN_LETTERS & 255, total >> _ALIKE_LETTERS & 255, total >> _FOREIGN_LETTERS


@portable
def _word_holds(
    text: np.ndarray, i: int, row_of: np.ndarray, kinds: np.ndarray
) -> tuple[bool, bool]:
    """Whether the word at `i` has a Latin letter, and whether it has a foreign one."""
    latin = foreign = False
    for step in (-1, 1):
        for at in range(i + step, min(max(i + step * _LONGEST_WORD, -1), len(text)), step):
            kind = kinds[row_of[text[at]]]
            if kind in (ORDINARY, ODD_SPACE, LINE_END):
                break
            latin |= kind in (LATIN, STYLED)
            foreign |= kind == FOREIGN
    return latin, foreign


@portable
def _count_near(text: np.ndarray, i: int, wanted: int) -> int:
    count = 0
    for c in text[max(i - _CELL, 0) : i + _CELL]:
        count += c == wanted
    return count


@portable
def _takes_joiner(c: int, joiner: int) -> bool:
    """Whether `c` is of a script, or part of an emoji, that is written with this invisible mark."""
    if 0x200C <= joiner <= 0x200F and 0x590 <= c <= 0x17FF:  # Hebrew, Arabic and Indic
        return True
    if 0x1800 <= c <= 0x18AF:  # Mongolian
        return 0x180B <= joiner <= 0x180F
    if 0x3400 <= c <= 0x9FFF:  # a chosen form of a Chinese character
        return 0xE0100 <= joiner <= 0xE011F
    in_emoji = 0x2100 <= c <= 0x2BFF or 0x1F000 <= c <= 0x1FAFF or _is_emoji_part(c)
    return in_emoji and _is_emoji_part(joiner)


@portable
def _is_emoji_part(c: int) -> bool:
    return c in (0x200D, 0xFE0E, 0xFE0F) or 0xE0020 <= c <= 0xE007F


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
