"""Documents as words, and the short runs of words (shingles) by which they are compared.

Lengths count letters, so that they mean as much in a script without spaces. A word counts up to
six, which makes an English one about four.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pivotmark.arrays import Bools, Ints, TokenIds
from pivotmark.documents.document import Document
from pivotmark.jit import expect_work, interpretable, kernel
from pivotmark.units.batch import TokenBatch
from pivotmark.units.repair.clutter import without_entities
from pivotmark.units.unit import Unit
from pivotmark.units.words import WORDS
from pivotmark.units.words.reader import LETTERS
from pivotmark.wrapping import GOLDEN, add, mix, times, to_int64

PHRASE = 20  # letters: about five words, which unrelated texts seldom have in common
_LETTERS_IN_A_TOKEN = 3


class Shingles(NamedTuple):
    hashes: Ints
    starts: Ints  # in the batch's words, rising
    ends: Ints


class Speller:
    """Reads texts as words, or as letters for keys on sequences. Ids stand for themselves."""

    def __init__(self, units: Sequence[Unit]) -> None:
        self._unit = units[0] if all(unit.name == "letter" for unit in units) else WORDS

    def words(self, documents: Sequence[Document]) -> TokenBatch:
        """Of sound documents. The low bits of an id count its letters."""
        texts = (document.text or "" for document in documents)
        batch = self._unit.encode([c.text if (c := without_entities(t)) else t for t in texts])
        if self._unit is not WORDS:
            batch = TokenBatch(_as_words(batch.ids, 1), batch.bounds)
        if all(document.text is not None for document in documents):
            return batch
        return TokenBatch.of(
            [
                batch[row] if each.text is not None else _as_words(each.ids, _LETTERS_IN_A_TOKEN)
                for row, each in enumerate(documents)
            ]
        )

    def places(self, document: Document, words: TokenIds) -> Ints:
        """Where each of the document's words starts, and then its end."""
        every = np.arange(len(words) + 1)
        if document.text is None:
            return every
        if cleared := without_entities(document.text):
            return cleared.to_original(self._unit.offsets(cleared.text, words, every))
        return self._unit.offsets(document.text, words, every)


def _as_words(ids: object, letters: int) -> TokenIds:
    return np.asarray(ids, np.uint32) * np.uint32(LETTERS + 1) + np.uint32(letters)


def shingles(batch: TokenBatch, letters: int) -> Shingles:
    """From each word, the shortest run within its document that has so many letters."""
    expect_work(len(batch.ids) // 4)
    return Shingles(*_shingles(batch.ids, batch.bounds, letters))


@interpretable
@kernel
def _shingles(words: TokenIds, bounds: Ints, letters: int) -> tuple[Ints, Ints, Ints]:
    found, count = np.empty((3, len(words)), np.int64), 0
    for row in range(1, len(bounds)):
        for start in range(bounds[row - 1], bounds[row]):
            state, length, end = to_int64(0), to_int64(0), start
            while length < letters and end < bounds[row]:
                word = to_int64(words[end])
                state, length = (
                    times(add(state ^ (state >> 29), word), GOLDEN),
                    length + (word & LETTERS),
                )
                end += 1
            if length >= letters:
                found[0, count], found[1, count], found[2, count] = mix(state), start, end
                count += 1
    return found[0, :count], found[1, :count], found[2, :count]


def covered(count: int, starts: Ints, ends: Ints) -> Bools:
    """Which of `count` places lie in any of the stretches."""
    changes = np.bincount(starts, minlength=count + 1) - np.bincount(ends, minlength=count + 1)
    return changes.cumsum()[:count] > 0


def runs(chosen: Bools) -> Ints:
    """The start and end of each run of chosen places."""
    padded = np.concatenate([[False], chosen, [False]])
    return np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2)


def runs_shorter_than(letters: int, chosen: Bools, words: TokenIds) -> Bools:
    """The chosen words that stand in runs of fewer letters."""
    found, before = runs(chosen), np.concatenate([[0], (words & LETTERS).cumsum(dtype=np.int64)])
    return covered(len(words), *found[before[found[:, 1]] - before[found[:, 0]] < letters].T)
