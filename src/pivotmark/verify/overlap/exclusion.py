"""Supplied text, such as an assignment, and where a document quotes it."""

from collections.abc import Sequence

import numpy as np

from pivotmark.arrays import Bools, Ints, TokenIds
from pivotmark.documents.document import Document
from pivotmark.errors import PivotmarkError
from pivotmark.units.batch import TokenBatch
from pivotmark.units.unit import Unit
from pivotmark.verify.overlap.shingles import (
    PHRASE,
    Speller,
    covered,
    runs_shorter_than,
    shingles,
)

# A quotation is any phrase of the source, and whatever lies between two of its fragments that
# stand about as far apart in both texts. That takes in light edits.
_FRAGMENT = 9  # letters
_FARTHEST, _DRIFT = 12, 4  # words between two fragments, and how much the two distances may differ
_NEIGHBOURS = 4  # a fragment is tried with so many later ones, since some match by chance
_SCRAP = 12  # letters; fewer beside a quotation are cut with it


class _Index:
    """The shingles of the sources, sorted."""

    def __init__(self, sources: TokenBatch, letters: int) -> None:
        hashes, starts, _ = shingles(sources, letters)
        self._letters = letters
        self.hashes, first = np.unique(hashes, return_index=True)
        self._starts = starts[first]
        self._maybe = np.zeros(1 << min((32 * len(first)).bit_length(), 26), np.bool_)
        self._maybe[self.hashes & (len(self._maybe) - 1)] = True

    def matches(self, batch: TokenBatch) -> Ints:
        """Rows of starts and ends in the batch, and of starts in the sources."""
        hashes, starts, ends = shingles(batch, self._letters)
        tried = np.flatnonzero(self._maybe[hashes & (len(self._maybe) - 1)])
        places = self.hashes.searchsorted(hashes[tried]).clip(max=len(self.hashes) - 1)
        found = self.hashes[places] == hashes[tried]
        return np.array([starts[tried[found]], ends[tried[found]], self._starts[places[found]]])


class Exclusion:
    def __init__(self, sources: Sequence[Document], units: Sequence[Unit]) -> None:
        speller = Speller(units)
        # A document that is given as ids is compared with the sources' ids.
        texts = [source.text for source in sources if source.text is not None]
        encoded = [unit.encode(texts) for unit in units if unit.takes_ids]
        as_ids = [Document(None, list(ids[row])) for ids in encoded for row in range(len(ids))]
        words = speller.words([*sources, *as_ids])
        self._phrases, self._fragments = _Index(words, PHRASE), _Index(words, _FRAGMENT)
        if not len(self._phrases.hashes):
            raise PivotmarkError("the text to exclude is too short to recognise: give a sentence")

    def quoted(self, batch: TokenBatch) -> dict[int, Bools]:
        """By row that quotes the sources: which of its words do."""
        starts, ends, origins = self._fragments.matches(batch)
        rows = batch.bounds.searchsorted(starts, "right")
        stretches = [self._phrases.matches(batch)[:2]]
        for step in range(1, _NEIGHBOURS + 1):
            apart, apart_there = starts[step:] - starts[:-step], origins[step:] - origins[:-step]
            linked = (apart <= _FARTHEST) & (apart_there > 0) & (rows[step:] == rows[:-step])
            linked &= np.abs(apart - apart_there) <= _DRIFT
            stretches.append(np.array([starts[:-step][linked], ends[step:][linked]]))
        starts, ends = np.concatenate(stretches, axis=1)
        matched, found = covered(len(batch.ids), starts, ends), {}
        for row in (np.unique(batch.bounds.searchsorted(starts, "right")) - 1).tolist():
            own = _tidied(matched[batch.bounds[row] : batch.bounds[row + 1]], batch[row])
            if own.any():
                found[row] = own
        return found


def _tidied(matched: Bools, words: TokenIds) -> Bools:
    quoted = matched & ~runs_shorter_than(PHRASE, matched, words)
    return quoted | runs_shorter_than(_SCRAP, ~quoted, words) if quoted.any() else quoted
