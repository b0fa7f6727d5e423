"""Documents as rows of ids: one row for each reading that will be tested."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pivotmark.arrays import Bytes, Ints
from pivotmark.units.batch import TokenBatch
from pivotmark.units.repair import Reading
from pivotmark.units.unit import Unit


@dataclass(slots=True)
class Rows:
    batch: TokenBatch
    owners: list[int]  # each row's document
    readings: Sequence[Reading | None]  # None for a document given as ids alone
    unit: Unit

    def offsets(self, row: int, indices: Ints) -> Ints:
        """Rising indices into a row, as places in the document as it was given."""
        reading = self.readings[row]
        if reading is None:
            return indices
        return reading.to_original(self.unit.offsets(reading.text, self.batch[row], indices))

    def places(self, row: int, text: str, spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
        """Stretches of a row as characters of its `text`, without white space at their ends."""
        edges = self.offsets(row, np.array(spans, np.int64).ravel()).tolist()
        places = []
        for start, end in zip(edges[::2], edges[1::2], strict=True):
            while start < end - 1 and text[start].isspace():
                start += 1
            while start < end - 1 and text[end - 1].isspace():
                end -= 1
            places.append((start, end))
        return places

    def breaks(self, chosen: list[int]) -> Bytes:
        """Where sentences and lines start, over all the rows; known for those chosen."""
        texts: list[str | None] = [None] * len(self.owners)
        for row in chosen:
            reading = self.readings[row]
            texts[row] = None if reading is None else reading.text
        return self.unit.breaks(self.batch, texts)

    def taken(self, rows: list[int]) -> "Rows":
        return Rows(
            self.batch.taken(rows),
            [self.owners[row] for row in rows],
            [self.readings[row] for row in rows],
            self.unit,
        )

    def only(self, owners: set[int]) -> "Rows":
        """The rows of these documents."""
        kept = [row for row, owner in enumerate(self.owners) if owner in owners]
        return self if len(kept) == len(self.owners) else self.taken(kept)
