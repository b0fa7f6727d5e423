"""Where a verifier's documents are cut: at excluded text, and for a second look at shared text."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from pivotmark.arrays import Bools, Ints
from pivotmark.documents.document import Document
from pivotmark.stats.locating.answers import Span
from pivotmark.units.batch import TokenBatch
from pivotmark.units.unit import Unit
from pivotmark.verify.overlap.cut import Cut, spans_of
from pivotmark.verify.overlap.exclusion import Exclusion
from pivotmark.verify.overlap.shingles import Speller, covered, runs

if TYPE_CHECKING:
    from pivotmark.verify.overlap.sharing import Held


class Comparer:
    """It takes sound documents only, and never a key."""

    def __init__(self, units: Sequence[Unit], sources: Sequence[Document]) -> None:
        self._speller = Speller(units)
        self._exclusion = Exclusion(sources, units) if sources else None

    def excluded(self, documents: Sequence[Document]) -> dict[int, Cut]:
        """By the index of each document that quotes the sources."""
        words, quoted = self._read(documents)
        return {
            row: Cut(documents[row], self._speller.places(documents[row], words[row])[runs(own)])
            for row, own in quoted.items()
        }

    def words(self, documents: Sequence[Document]) -> TokenBatch:
        """The words by which documents are compared: all that are not excluded."""
        words, quoted = self._read(documents)
        if not quoted:
            return words
        rows = range(len(words))
        return TokenBatch.of([words[r][~quoted[r]] if r in quoted else words[r] for r in rows])

    def shared(self, document: Document, held: "Held") -> tuple[Cut, Ints, tuple[Span, ...]]:
        """The cut that leaves its own text, where its compared words start, and what it shares."""
        words, quoted = self._read([document])
        places = self._speller.places(document, words[0])
        shared = np.zeros(len(words.ids), np.bool_)
        excluded = quoted.get(0, shared.copy())
        shared[~excluded] = covered(int((~excluded).sum()), *held.stretches.T)
        cut = Cut(document, places[runs(shared | excluded)])
        return cut, places[:-1][~excluded], spans_of(document.text, places[runs(shared)])

    def _read(self, documents: Sequence[Document]) -> tuple[TokenBatch, dict[int, Bools]]:
        words = self._speller.words(documents)
        return words, self._exclusion.quoted(words) if self._exclusion else {}
