"""What a unit of text is: a token, a letter, a word, a sentence. A mark scores each one."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Protocol

import numpy as np

from pivotmark.arrays import Bytes, Ints, TokenIds
from pivotmark.stats.evidence import Scale
from pivotmark.units.batch import TokenBatch
from pivotmark.units.repair import Examination, Reading

SENTENCE, LINE = 1, 2  # the kinds of break before a unit


class Growing(Protocol):
    def add(self, text: str, *, final: bool = False) -> tuple[TokenIds, Ints]:
        """The ids that no later text can change, and where in the whole each one's word ends."""


class Unit(ABC):
    """Splits texts into ids, and finds those in the text again. Keys of one unit share the work."""

    name: ClassVar[str]  # as results and reports say it
    scale: ClassVar[Scale]
    takes_ids: ClassVar[bool] = False  # whether a caller may give the ids in place of a text
    most_characters: ClassVar[float] = math.inf  # in one text, for a unit that is slow to read

    @abstractmethod
    def encode(self, texts: Sequence[str]) -> TokenBatch: ...

    @abstractmethod
    def offsets(self, text: str, ids: TokenIds, indices: Ints) -> Ints:
        """Where in `text` the units at these rising indices start; `len(ids)` gives the end."""

    def offsets_of_many(
        self, batch: TokenBatch, rows: list[int], texts: list[str], indices: list[list[int]]
    ) -> list[list[int]]:
        """`offsets` for rising rows of a batch, which a unit may find faster all at once."""
        each = zip(rows, texts, indices, strict=True)
        return [self.offsets(text, batch[row], np.array(own)).tolist() for row, text, own in each]

    def examine(self, text: str) -> Examination:
        """The readings of the text that are worth testing, chosen without a key."""
        return Examination([Reading.as_given(text)], {})

    def breaks(self, batch: TokenBatch, texts: Sequence[str | None]) -> Bytes:
        """For each unit of the batch: 0, or whether a SENTENCE or a LINE starts with it.

        A text is None where its breaks are not needed, or where only its ids were given.
        """
        return np.zeros(len(batch.ids), np.uint8)

    def growing(self) -> Growing:
        """A reader of one text that comes in chunks. Where they are cut changes nothing."""
        from pivotmark.units.growing import GrowingText

        return GrowingText(self)

    def spells(self, ids: TokenIds, text: str) -> bool:
        """Whether a caller's ids stand for this very text."""
        return self.takes_ids and np.array_equal(ids, self.encode([text]).ids)
