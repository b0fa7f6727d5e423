"""Sentences as the unit of text, read for their meaning by a multilingual encoder."""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np

from pivotmark.arrays import Bytes, Ints, TokenIds
from pivotmark.stats.evidence import Scale
from pivotmark.units.batch import TokenBatch
from pivotmark.units.repair import Examination, examine
from pivotmark.units.sentences.split import break_kinds, sentence_starts, sentences_of
from pivotmark.units.unit import Unit

if TYPE_CHECKING:
    from pivotmark.units.sentences.encoder import Encoder

ENCODER = {
    "name": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "revision": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "fingerprint": "407c848fd5bb7b395601ff230a9215391f1d81eb855fed5469af8c0c35a2e365",
}


class SentenceBatch(TokenBatch):
    """An id only tells sentences apart, so the batch keeps their text too."""

    def __init__(self, documents: list[list[str]]) -> None:
        self.documents = documents
        ids = [zlib.crc32(sentence.encode()) for own in documents for sentence in own]
        super().__init__(np.array(ids, np.uint32), np.cumsum([0, *map(len, documents)]))

    def taken(self, documents: Sequence[int]) -> "SentenceBatch":
        return SentenceBatch([self.documents[document] for document in documents])


class Sentences(Unit):
    name = "sentence"
    scale = Scale(fewest_scored=3, bridge=2, long=150)
    most_characters = 1_000_000

    def __init__(self, name: str, revision: str | None, fingerprint: str) -> None:
        self._pinned = name, revision, fingerprint

    @staticmethod
    @cache
    def of(name: str, revision: str | None, fingerprint: str) -> "Sentences":
        """Keys of one encoder get the same object."""
        return Sentences(name, revision, fingerprint)

    @cached_property
    def encoder(self) -> "Encoder":
        from pivotmark.units.sentences.encoder import Encoder

        return Encoder(*self._pinned)

    def encode(self, texts: Sequence[str]) -> SentenceBatch:
        return SentenceBatch([sentences_of(text) for text in texts])

    def examine(self, text: str) -> Examination:
        """Only the most repaired reading: a needless repair changes no meaning."""
        readings, findings = examine(text)
        return Examination([replace(readings[:2][-1], weight=1.0)], findings)

    def offsets(self, text: str, ids: TokenIds, indices: Ints) -> Ints:
        return np.array([*sentence_starts(text), len(text)])[indices]

    def breaks(self, batch: TokenBatch, texts: Sequence[str | None]) -> Bytes:
        breaks = np.zeros(len(batch.ids), np.uint8)
        for row, text in enumerate(texts):
            if text is not None:
                breaks[batch.bounds[row] : batch.bounds[row + 1]] = break_kinds(text)
        return breaks
