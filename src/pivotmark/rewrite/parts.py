"""A paragraph as parts of one sentence each: a small model summarises anything longer."""

import re
from itertools import pairwise

from pivotmark.rewrite.fixed import ABBREVIATION, CODE_SPAN, QUOTATION

_FEWEST_WORDS = 6
_SHORTEST_PARAGRAPH = 12  # words; less is a caption, or a line of verse or of an address
_MOST_WORDS = 150  # the embedding model reads 256 tokens
_MOST_CHARACTERS = 1500
_LONG_QUOTATION = 6  # words; a sentence with one has little left to rewrite

_GAP = re.compile(r"""[.!?]["'”’)\]]*(\s+)(?=[^\sa-z])""")
_WORD = re.compile(r"""["'“‘(]?[^\W\d_]+(?:['’-][^\W\d_]+)*[.,;:!?"'”’)]*""")
_PROGRAM = re.compile(r"""(?<!\S)(?:#|=|//|[{}])(?!\S)|"{3}|'{3}""")

Span = tuple[int, int]


def sentences(text: str) -> list[Span]:
    """None ends inside a quotation or code."""
    masked = text
    for pattern in (CODE_SPAN, QUOTATION):
        masked = pattern.sub(lambda found: found[0][:-2].replace(" ", "_") + found[0][-2:], masked)
    edges = [0]
    for gap in _GAP.finditer(masked):
        if not ABBREVIATION.search(text, max(gap.start() - 8, 0), gap.start() + 1):
            edges += gap.span(1)
    return list(pairwise([*edges, len(text)]))[::2]


def parts(paragraph: str) -> list[Span]:
    """The sentences that are worth rewording."""
    if len(paragraph.split()) < _SHORTEST_PARAGRAPH:
        return []
    return [span for span in sentences(paragraph) if _is_prose(paragraph[slice(*span)])]


def _is_prose(text: str) -> bool:
    pieces = text.split()
    words = sum(bool(_WORD.fullmatch(piece)) for piece in pieces)
    fits = len(pieces) <= _MOST_WORDS and len(text) <= _MOST_CHARACTERS
    program = _PROGRAM.search(CODE_SPAN.sub("", text))
    quotes = any(len(each.split()) >= _LONG_QUOTATION for each in QUOTATION.findall(text))
    return fits and not program and not quotes and words >= max(_FEWEST_WORDS, 0.7 * len(pieces))
