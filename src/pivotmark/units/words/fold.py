"""What each character is to the mark on words. This is part of the format (docs/formats.md)."""

from functools import cache
from typing import NamedTuple

import numpy as np

from pivotmark.units.unicode import Mapping, code_points, table

# A symbol is one of these, or the code point of a folded letter.
NOTHING, GAP, SPACE, NEWLINE, HYPHEN, SOFT_HYPHEN, BRACKET, OPENING, CLOSING = range(9)
FIRST_LETTER = ord("a")
LAST_CODE = 0x3FFFF  # it and all above it are NOTHING

# Small letters that look Latin, or whose capitals do: the result must not depend on case.
LOOK_ALIKES = (
    "ıɑɡавекмнорстухѕіјһԁԛԝӏүαβεζηικμνορστυχϳօսհո",
    "iagabekmhopctyxsijhdqwiyabezhikmnopctyxjouhn",
)
_SPECIAL = {
    NOTHING: "'‘’ʼ*`\u115f\u1160\ufffe" + chr(LAST_CODE),
    SPACE: " \t\v\f\x85\u2028\u2029",
    NEWLINE: "\r\n",
    HYPHEN: "-‐–",
    SOFT_HYPHEN: "\xad",
    BRACKET: "]",
    OPENING: "(",
    CLOSING: ")",
}
JOINING = "".join(_SPECIAL[symbol] for symbol in (NOTHING, HYPHEN, BRACKET))


class Folding(NamedTuple):
    symbols: np.ndarray  # by code point; -i where the character folds to several, at `runs[i]`
    runs: np.ndarray  # each ends with NOTHING


@cache
def folding() -> Folding:
    """Compatibility forms, case, accents and look-alikes, by the frozen Unicode table."""
    unicode, symbols = table(), _plain_symbols()
    steps = [unicode.compatible, _hangul(), unicode.decomposed, unicode.case_folded]
    changes = np.zeros(len(symbols), bool)
    for step in steps:
        changes[step.points[step.points < LAST_CODE]] = True
    changed = np.flatnonzero(changes)

    # All the changed characters as one text, with a NUL before each and after the last.
    codes = np.insert(np.zeros(len(changed) + 1, np.int64), np.arange(len(changed)) + 1, changed)
    for step in steps:
        codes = step.applied(codes)
    codes = codes[(symbols[codes] != NOTHING) | (codes == 0)]
    runs, ends = np.where(codes, symbols[codes], NOTHING), np.flatnonzero(codes == 0)
    starts = ends[:-1] + 1
    symbols[changed] = np.where(ends[1:] - starts > 1, -starts, runs[starts])
    return Folding(symbols, runs)


def _plain_symbols() -> np.ndarray:
    """The symbol of each character that is already folded."""
    unicode, size = table(), LAST_CODE + 1
    symbols = np.arange(size, dtype=np.int32)
    symbols[~unicode.is_category("L", "Mc")[:size]] = GAP
    symbols[unicode.is_category("Mn", "Me", "Cf")[:size]] = NOTHING
    symbols[code_points(LOOK_ALIKES[0])] = code_points(LOOK_ALIKES[1])
    for symbol, characters in _SPECIAL.items():
        symbols[code_points(characters)] = symbol
    return symbols


def _hangul() -> Mapping:
    """Each syllable's two or three letters (the Unicode Standard, section 3.12)."""
    index = np.arange(19 * 21 * 28)
    letters = np.stack([0x1100 + index // 588, 0x1161 + index // 28 % 21, 0x11A7 + index % 28], 1)
    present = letters != 0x11A7
    return Mapping(0xAC00 + index, np.append(0, present.sum(axis=1).cumsum()), letters[present])
