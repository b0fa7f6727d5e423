"""Words as the unit of text: the same in any case, punctuation and layout, for every model.

>>> plain, styled = "a well-known fact", "1. **A** WELL-\\n  KNOWN [fаct](https://example.org)!"
>>> WORDS.encode([plain]).ids.tolist() == WORDS.encode([styled]).ids.tolist()
True
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from pivotmark.arrays import Bytes, Ints, TokenIds
from pivotmark.jit import as_text, interpretable_on, kernel
from pivotmark.stats.evidence import Scale
from pivotmark.units.batch import TokenBatch
from pivotmark.units.repair import Examination, examine_words
from pivotmark.units.unicode import code_points
from pivotmark.units.unit import Unit
from pivotmark.units.words.edges import edges
from pivotmark.units.words.fold import Folding, folding
from pivotmark.units.words.reader import (
    IDS_HELD_BACK,
    IDS_PER_BYTE,
    START,
    ReadingState,
    flush,
    read,
)
from pivotmark.units.words.whole import read_each
from pivotmark.wrapping import to_int64


class Words(Unit):
    name = "word"
    scale = Scale(fewest_scored=12, bridge=18, long=450)  # the tokens', at 0.75 words a token

    def encode(self, texts: Sequence[str]) -> TokenBatch:
        written = [_utf8(text) for text in texts]
        ends = np.array([0, *accumulate(map(len, written))])
        data = np.frombuffer(b"".join(written), np.uint8)
        return TokenBatch(*read_each(data, ends, _room(data)))

    def examine(self, text: str) -> Examination:
        return examine_words(text)

    def offsets(self, text: str, ids: TokenIds, indices: Ints) -> Ints:
        return _edges(text)[0][indices]

    def offsets_of_many(
        self, batch: TokenBatch, rows: list[int], texts: list[str], indices: list[list[int]]
    ) -> list[list[int]]:
        each = zip(rows, texts, indices, strict=True)
        return [_kept_edges(batch, row, text)[0].take(own).tolist() for row, text, own in each]

    def breaks(self, batch: TokenBatch, texts: Sequence[str | None]) -> Bytes:
        breaks = np.zeros(len(batch.ids), np.uint8)
        for row, text in enumerate(texts):
            if text is not None:
                breaks[batch.bounds[row] : batch.bounds[row + 1]] = _kept_edges(batch, row, text)[1]
        return breaks

    def growing(self) -> "GrowingWords":
        return GrowingWords()


WORDS = Words()


class GrowingWords:
    """Holds back only a word that may still go on."""

    def __init__(self) -> None:
        self._reader = START

    def add(self, text: str, *, final: bool = False) -> tuple[TokenIds, Ints]:
        self._reader, ids, places = _placed(self._reader, text, final)
        return ids, places[:, 1]


def _utf8(text: str) -> bytes:
    return text.encode(errors="replace")


def _room(data: Bytes) -> TokenIds:
    # The system lends only the pages that get written.
    return np.empty(IDS_PER_BYTE * len(data) + IDS_HELD_BACK, np.uint32)


def _placed(reader: ReadingState, text: str, final: bool) -> tuple[ReadingState, TokenIds, Ints]:
    data = np.frombuffer(_utf8(text), np.uint8)
    return _read_with_places(folding(), reader, data, final, _room(data))


def _edges(text: str) -> tuple[Ints, Bytes]:
    places = _placed(START, text, True)[2]  # first, so that its memory is free again
    return edges(code_points(text), places)


def _kept_edges(batch: TokenBatch, row: int, text: str) -> tuple[Ints, Bytes]:
    return batch.once((_edges, row), lambda: _edges(text))


@interpretable_on("data", as_text)
@kernel
def _read_with_places(
    table: Folding, reader: ReadingState, data: Bytes, final: bool, ids: TokenIds
) -> tuple[ReadingState, TokenIds, Any]:
    places, zero = np.empty((len(ids), 2), np.int64), to_int64(0)
    reader, count = read(table, reader, data, zero, len(data), ids, places, zero, True)
    if final:
        count = flush(reader, ids, places, count, True)
    return reader, ids[:count], places[:count]
