"""Which characters are repaired, and into what: tables for the kernels, from Unicode's data."""

import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np

from pivotmark.units.unicode import CODE_POINTS, UnicodeTable, table

# What the kernels can undo. The numbers index NAMES and the kernels' counts.
(
    LINE_END,
    INVISIBLE,
    LOOK_ALIKE,
    ODD_SPACE,
    LIGATURE,
    VARIANT,
    ACCENT,
    OVERLAY,
    QUOTE,
    PUNCTUATION,
    BULLET,
    WRAP,
    HYPHENATION,
    EXTRA_SPACE,
    PARAGRAPH,
) = range(15)
NAMES = (
    "line ends",
    "invisible characters",
    "look-alike letters",
    "odd spaces",
    "ligatures",
    "variant forms",
    "split accents",
    "marks on letters",
    "curly quotes",
    "dashes and ellipses",
    "bullets",
    "hard wraps",
    "hyphenation",
    "extra spaces",
    "paragraph breaks",
)
# Further kinds of character, which are counted as one of the above when they are repaired.
(
    FILLER,  # invisible by Unicode's rules, but as wide as a space in most fonts
    STYLED,  # a full-width, mathematical or circled form of a Latin letter or a digit
    WIDE_MARK,  # full-width punctuation, which Chinese and Japanese use
    HALF_ALIKE,  # somewhat like a Latin letter: taken for one only among other look-alikes
    # These are never repaired.
    FOREIGN,  # a letter that no Latin one resembles
    LATIN,
    ORDINARY,
) = range(15, 22)

# A character's shape is its part in a sentence. UNSPACED letters are of scripts without spaces.
SMALL, CAPITAL, UNSPACED, CASELESS, DIGIT, BLANK, BREAK, SYMBOL = range(8)

LONGEST_SPELLING = 3
WIDE_SPACE = 0x3000  # the last of the spaces, and at home in Chinese and Japanese
_NON_JOINER = 0x200C  # stands inside Persian words
_LATIN_1_END = 0x100  # below this, forms such as ª and µ are everyday spelling
_ALPHABETS_END = 0x250  # below this, Latin letters such as ı and þ belong to some alphabet
_GREEK_END = 0x400  # below this, variants such as ϕ and ϵ have uses of their own
# Letters that no mapping of Unicode's folds, but whose names say what they are.
_NAMED_STYLES = (
    "LATIN LETTER SMALL CAPITAL",
    "PARENTHESIZED LATIN SMALL LETTER",
    "PARENTHESIZED LATIN CAPITAL LETTER",
    "NEGATIVE CIRCLED LATIN CAPITAL LETTER",
    "NEGATIVE SQUARED LATIN CAPITAL LETTER",
)
# What word processors put in place of what was typed, and their bullets.
_TYPOGRAPHY = (
    (QUOTE, "‘’‛ʼ", "'"),
    (QUOTE, "“”„‟", '"'),
    (PUNCTUATION, "…", "..."),
    (BULLET, "•◦▪●‣\uf0a7\uf0b7", "-"),
)


class Tables(NamedTuple):
    row_of: np.ndarray  # by code point: its row in `kinds` and `spellings`
    kinds: np.ndarray
    spellings: np.ndarray  # padded with zeros
    compositions: np.ndarray  # sorted; each packs a letter, an accent and the two as one
    shapes: np.ndarray  # by code point


@cache
def tables() -> Tables:
    unicode = table()
    letter, latin = unicode.is_category("L"), unicode.is_script("Latn")
    plain_kinds = (ORDINARY, FOREIGN, LATIN, OVERLAY, INVISIBLE)
    rows = {(kind, ""): row for row, kind in enumerate(plain_kinds)}
    row_of = (letter & ~unicode.is_script("Zyyy")).astype(np.uint16)
    for row, members in enumerate(
        (
            letter & latin,
            unicode.is_category("Mn", "Me") & unicode.is_script("Zinh"),
            unicode.is_category("Cc") | unicode.ignorable,
        ),
        start=2,
    ):
        row_of[members] = row
    spelled = {point: (kind, spelling) for point, kind, spelling in _spellings(unicode)}
    row_of[list(spelled)] = [rows.setdefault(row, len(rows)) for row in spelled.values()]
    padded = np.array([spelling for _, spelling in rows], f"U{LONGEST_SPELLING}")
    return Tables(
        row_of,
        np.array([kind for kind, _ in rows], np.uint8),
        padded.view(np.uint32).reshape(-1, LONGEST_SPELLING),
        _compositions(),
        _shapes(unicode),
    )


def _spellings(unicode: UnicodeTable) -> Iterator[tuple[int, int, str]]:
    """Code points with their kinds and plain spellings. A later entry overrules an earlier one."""
    named = dict(_named_letters())
    yield from _look_alikes(unicode, named)
    yield from _compatible_forms(unicode)
    yield from ((point, STYLED, plain) for point, plain in named.items())
    spaces = "".join(map(chr, np.flatnonzero(unicode.is_category("Zs"))))
    fillers = "".join(map(chr, np.flatnonzero(unicode.ignorable & unicode.is_category("L"))))
    for kind, members, plain in (
        *_TYPOGRAPHY,
        (FILLER, fillers, " "),
        (ODD_SPACE, spaces + "\u2800", " "),  # and the braille pattern without dots
        (LINE_END, "\r\x0b\x0c\x85\u2028\u2029", "\n"),
        (ORDINARY, " \t\n", ""),
    ):
        yield from ((ord(member), kind, plain) for member in members)


def _named_letters() -> Iterator[tuple[int, str]]:
    for style in _NAMED_STYLES:
        for letter in ascii_uppercase:
            with suppress(KeyError):  # there is no small capital X
                point = ord(unicodedata.lookup(f"{style} {letter}"))
                yield point, letter.lower() if "SMALL" in style else letter


def _look_alikes(unicode: UnicodeTable, named: dict[int, str]) -> Iterator[tuple[int, int, str]]:
    """Letters and punctuation that UTS 39 finds confusable with one ASCII character."""
    letters: dict[str, str] = {}
    for point, prototype in unicode.prototype.as_dict().items():
        plain = {"rn": "m", "''": '"'}.get(prototype, prototype)
        if len(plain) > 1 or point < 128 or not (plain.isascii() or ord(plain) in named):
            continue
        category = unicode.categories[unicode.category[point]]
        if not plain.isascii():
            yield point, HALF_ALIKE, named[ord(plain)]
        elif plain.isalpha() and category.startswith(("L", "Nd", "Nl")):
            letters[chr(point)] = "I" if plain == "l" and category == "Lu" else plain
        elif not plain.isalnum() and category[0] == "P":
            yield point, QUOTE if plain in "'\"" else PUNCTUATION, plain
    for letter, plain in letters.items():  # as they stand after a change of case
        if len(other := letter.swapcase()) == 1 and not other.isascii():
            yield ord(other), HALF_ALIKE, plain.swapcase()
    for letter, plain in letters.items():
        yield ord(letter), HALF_ALIKE if ord(letter) < _ALPHABETS_END else LOOK_ALIKE, plain


def _compatible_forms(unicode: UnicodeTable) -> Iterator[tuple[int, int, str]]:
    """NFKC, but for signs such as ², ½ and ™, which models write and which mean something."""
    forms = unicode.compatible
    categories = (unicode.categories[index] for index in unicode.category[forms.points].tolist())
    for (point, plain), category in zip(forms.as_dict().items(), categories, strict=True):
        if point < _LATIN_1_END or len(plain) > LONGEST_SPELLING:
            continue
        if len(plain) > 1:
            if category[0] == "L":
                yield point, LIGATURE, plain
        elif not plain.isascii():
            if plain.isalpha() and point >= _GREEK_END:
                yield point, VARIANT, plain
        elif plain.isalpha() or category == "Nd":
            yield point, STYLED, plain
        elif point > 0xFE00:
            yield point, WIDE_MARK, plain


def _compositions() -> np.ndarray:
    packed = []
    for point in (*range(0xC0, 0x700), *range(0x1E00, 0x2000), *range(0x3040, 0x3100)):
        parts = unicodedata.decomposition(chr(point)).split()
        if len(parts) == 2 and parts[0][0] != "<" and unicodedata.is_normalized("NFC", chr(point)):
            packed.append(int(parts[0], 16) << 32 | int(parts[1], 16) << 16 | point)
    return np.array(sorted(packed), np.int64)


def _shapes(unicode: UnicodeTable) -> np.ndarray:
    shapes = np.full(CODE_POINTS, SYMBOL, np.uint8)
    letter = unicode.is_category("L", "M") & ~unicode.ignorable
    letter[_NON_JOINER] = True
    shapes[letter] = CASELESS
    shapes[letter & unicode.is_script("Hani", "Hira", "Kana", "Thai", "Laoo", "Khmr")] = UNSPACED
    for shape, category in ((SMALL, "Ll"), (CAPITAL, "Lu"), (DIGIT, "Nd")):
        shapes[unicode.is_category(category)] = shape
    shapes[ord(" ")], shapes[ord("\n")] = BLANK, BREAK
    return shapes
