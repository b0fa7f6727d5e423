"""A paragraph as runs of a few sentences: a small model summarises anything longer."""

import re
from collections.abc import Iterator
from itertools import pairwise

from pivotmark.rewrite.fixed import ABBREVIATION, CODE_SPAN, QUOTATION

_FEWEST_WORDS = 12  # fewer would end before the mark begins
_ENOUGH_WORDS = 30  # a run ends with the sentence that reaches this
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
    """The stretches that are worth paraphrasing."""
    return [(start, end) for start, end in _runs(paragraph) if _is_prose(paragraph[start:end])]


def _runs(paragraph: str) -> Iterator[Span]:
    run: Span | None = None
    for start, end in sentences(paragraph):
        sentence = paragraph[start:end]
        quotes = any(len(q.split()) >= _LONG_QUOTATION for q in QUOTATION.findall(sentence))
        # A short sentence joins a full run, since it could not stand alone.
        full = run and len(paragraph[slice(*run)].split()) >= _ENOUGH_WORDS
        last_and_short = end == len(paragraph) and len(sentence.split()) < _FEWEST_WORDS
        if run and (quotes or (full and not last_and_short)):
            yield run
            run = None
        if not quotes:
            run = (run[0] if run else start, end)
    if run:
        yield run


def _is_prose(text: str) -> bool:
    pieces = text.split()
    words = sum(bool(_WORD.fullmatch(piece)) for piece in pieces)
    fits = len(pieces) <= _MOST_WORDS and len(text) <= _MOST_CHARACTERS
    program = _PROGRAM.search(CODE_SPAN.sub("", text))
    return fits and not program and words >= max(_FEWEST_WORDS, 0.7 * len(pieces))
