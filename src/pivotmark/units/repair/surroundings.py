"""What stands around a character, which decides whether it is at home there."""

import numpy as np

from pivotmark.jit import portable
from pivotmark.units.repair.characters import (
    FOREIGN,
    HALF_ALIKE,
    LATIN,
    LINE_END,
    LOOK_ALIKE,
    ODD_SPACE,
    ORDINARY,
    STYLED,
)

CELL = 32  # characters; the letters of a cell and its two neighbours show what script is in use
_LONGEST_WORD = 16
_LATIN_LETTERS, _ALIKE_LETTERS, _FOREIGN_LETTERS = 0, 8, 16  # where each count is packed, in bits


@portable
def letters_near(
    text: np.ndarray, middle: int, row_of: np.ndarray, kinds: np.ndarray, cells: np.ndarray
) -> tuple[int, int, int]:
    """Counts of Latin, look-alike and foreign letters. `cells` keeps what has been counted."""
    total = 0
    for cell in range(max(middle - 1, 0), min(middle + 2, len(cells))):
        if cells[cell] < 0:
            packed = 0
            for c in text[cell * CELL : (cell + 1) * CELL]:
                kind = kinds[row_of[c]]
                packed += ((kind == LATIN) | (kind == STYLED)) << _LATIN_LETTERS
                packed += ((kind == LOOK_ALIKE) | (kind == HALF_ALIKE)) << _ALIKE_LETTERS
                packed += (kind == FOREIGN) << _FOREIGN_LETTERS
            cells[cell] = packed
        total += cells[cell]
    return total >> _LATIN_LETTERS & 255, total >> _ALIKE_LETTERS & 255, total >> _FOREIGN_LETTERS


@portable
def word_holds(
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
def count_near(text: np.ndarray, i: int, wanted: int) -> int:
    count = 0
    for c in text[max(i - CELL, 0) : i + CELL]:
        count += c == wanted
    return count


@portable
def takes_joiner(c: int, joiner: int) -> bool:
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
