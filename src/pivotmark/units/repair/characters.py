"""Which characters are repaired, and into what: tables for the kernel in `respell`."""

import unicodedata
from collections.abc import Iterable

import numpy as np

# What can be undone. The numbers index NAMES and the kernels' counts.
(
    LINE_END,
    INVISIBLE,
    LOOK_ALIKE,
    ODD_SPACE,
    LIGATURE,
    ACCENT,
    QUOTE,
    PUNCTUATION,
    BULLET,
    WRAP,
    HYPHENATION,
    EXTRA_SPACE,
    PARAGRAPH,
) = range(13)
NAMES = (
    "line ends",
    "invisible characters",
    "look-alike letters",
    "odd spaces",
    "ligatures",
    "split accents",
    "curly quotes",
    "dashes and ellipses",
    "bullets",
    "hard wraps",
    "hyphenation",
    "extra spaces",
    "paragraph breaks",
)
# Further kinds of character, which only the kernel tells apart.
JOINER = 13  # invisible, but part of emoji and of Arabic and Indic spelling
FOREIGN = 14  # a letter that no Latin one resembles
ORDINARY = 15

LONGEST_SPELLING = 3

_CYRILLIC = ("асеіјорѕхуһԁԛԝӏАВСЕНІЈКМОРЅТХУԚԜ", "aceijopsxyhdqwlABCEHIJKMOPSTXYQW")
# Of the small Greek letters only those that formulas do not use.
_GREEK_AND_OTHERS = ("οϲϳΑΒΕΖΗΙΚΜΝΟΡΤΥΧօսհոɡ", "ocjABEZHIKMNOPTYXouhng")


def _span(first: int, last: int) -> str:
    return "".join(map(chr, range(first, last + 1)))


def _all_to(characters: str, spelling: str) -> Iterable[tuple[str, str]]:
    return ((character, spelling) for character in characters)


def _compatible(characters: str) -> Iterable[tuple[str, str]]:
    plain = ((c, unicodedata.normalize("NFKC", c)) for c in characters)
    return (pair for pair in plain if pair[1].isascii())


def _spellings() -> dict[int, list[tuple[str, str]]]:
    invisible = "\xad\u034f\u061c\u180e\u200b\u3164\ufeff" + _span(0x202A, 0x202E)
    joiners = _span(0x200C, 0x200F) + _span(0xFE00, 0xFE0F) + _span(0xE0000, 0xE01EF)
    wide_and_styled = _span(0xFF10, 0xFF19) + _span(0xFF21, 0xFF5A) + _span(0x1D400, 0x1D6A3)
    return {
        LINE_END: [*_all_to("\r\x0b\x0c\x85\u2028\u2029", "\n")],
        INVISIBLE: [*_all_to(invisible + _span(0x2060, 0x206F), "")],
        JOINER: [*_all_to(joiners, "")],
        LOOK_ALIKE: [
            *zip(*_CYRILLIC, strict=True),
            *zip(*_GREEK_AND_OTHERS, strict=True),
            *_compatible(wide_and_styled),
        ],
        ODD_SPACE: [*_all_to("\xa0\u1680\u202f\u205f\u2800\u3000" + _span(0x2000, 0x200A), " ")],
        LIGATURE: [*_compatible(_span(0xFB00, 0xFB06))],
        ACCENT: [*_all_to(_span(0x300, 0x34E) + "\u3099\u309a", "")],
        QUOTE: [*_all_to("‘’‚‛ʼ", "'"), *_all_to("“”„‟", '"')],
        PUNCTUATION: [*_all_to("\u2010\u2011–", "-"), ("…", "...")],
        BULLET: [*_all_to("•◦▪●‣\uf0a7\uf0b7", "-")],
    }


def _tables() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rows = [(ORDINARY, ""), (FOREIGN, "")]
    row_of = np.zeros(0x110000, np.uint8)
    for first, last in ((0x370, 0x1CFF), (0x1F00, 0x1FFF), (0x3001, 0xD7FF), (0xFF01, 0xFFDC)):
        row_of[first : last + 1] = 1
    numbers: dict[tuple[int, str], int] = {row: number for number, row in enumerate(rows)}
    for kind, pairs in _spellings().items():
        for character, spelling in pairs:
            row_of[ord(character)] = numbers.setdefault((kind, spelling), len(numbers))
    kinds = np.array([kind for kind, _ in numbers], np.uint8)
    padded = np.array([spelling for _, spelling in numbers], f"U{LONGEST_SPELLING}")
    return row_of, kinds, padded.view(np.uint32).reshape(-1, LONGEST_SPELLING)


def _compositions() -> np.ndarray:
    """Sorted numbers that pack a letter, an accent and the two as one, 16 bits each."""
    packed = []
    for letter in _span(0xC0, 0x4FF) + _span(0x1E00, 0x1EFF) + _span(0x3040, 0x30FF):
        parts = unicodedata.decomposition(letter).split()
        if len(parts) == 2 and parts[0][0] != "<" and unicodedata.is_normalized("NFC", letter):
            packed.append(int(parts[0], 16) << 32 | int(parts[1], 16) << 16 | ord(letter))
    return np.array(sorted(packed), np.int64)


# A character's row gives its kind, and its plain spelling padded with zeros.
ROW_OF, KINDS, SPELLINGS = _tables()
COMPOSITIONS = _compositions()
