"""A text cut into the stretches that a page shows plain, highlighted or not at all."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pivotmark.stats.locating.answers import Passage

LONGEST_SHOWN_WHOLE = 100_000
_MARGIN = 1_000  # of a longer text, the characters shown at each end of an unmarked stretch


class Stretch(NamedTuple):
    text: str = ""
    passage: int | None = None  # its number on the page, from 1
    left_out: int = 0  # characters


def stretches(text: str, passages: Sequence[Passage]) -> Iterator[Stretch]:
    """Where two keys' passages overlap, the one that starts first keeps the shared part."""
    shorten = len(text) > LONGEST_SHOWN_WHOLE
    done = 0
    for number, passage in sorted(enumerate(passages, 1), key=lambda pair: pair[1].start):
        # Past any leading blank lines, so that the passage's number stands by its first word.
        start = max(done, passage.end - len(text[passage.start : passage.end].lstrip()))
        yield from _unmarked(text[done:start], shorten)
        done = max(start, passage.end)
        yield Stretch(text[start:done], passage=number)
    yield from _unmarked(text[done:], shorten)


def _unmarked(text: str, shorten: bool) -> Iterator[Stretch]:
    if shorten and len(text) > 3 * _MARGIN:
        yield Stretch(text[:_MARGIN])
        yield Stretch(left_out=len(text) - 2 * _MARGIN)
        yield Stretch(text[-_MARGIN:])
    elif text:
        yield Stretch(text)
