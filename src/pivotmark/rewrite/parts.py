"""A paragraph as parts of one sentence each, which are judged one at a time."""

import re
from itertools import pairwise

from pivotmark.rewrite.fixed import ABBREVIATION, CODE_SPAN, QUOTATION

_FEWEST_WORDS = 3
_SHORTEST_PARAGRAPH = 6  # words; less is a caption or a label
_MOST_WORDS = 150  # the embedding model reads 256 tokens
_MOST_CHARACTERS = 1500

_GAP = re.compile(r"""[.!?]["'”’)\]*_]*(?:\[\^?\w+\])*(\s+)(?=[^\sa-z])""")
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
    pieces = QUOTATION.sub("", text).split()
    words = sum(bool(_WORD.fullmatch(piece.strip("*"))) for piece in pieces)
    fits = len(text.split()) <= _MOST_WORDS and len(text) <= _MOST_CHARACTERS
    program = _PROGRAM.search(CODE_SPAN.sub("", text))
    return fits and not program and words >= max(_FEWEST_WORDS, 0.6 * len(pieces))
