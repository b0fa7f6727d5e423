"""Documents as rows of ids: one row for each reading that will be tested."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from pivotmark.arrays import Bytes, Ints
from pivotmark.stats.locating.answers import Span
from pivotmark.units.batch import TokenBatch
from pivotmark.units.repair import Reading
from pivotmark.units.unit import Unit
from pivotmark.verify.overlap.cut import Cut, trimmed


@dataclass(slots=True)
class Rows:
    batch: TokenBatch
    owners: list[int]  # each row's document
    readings: Sequence[Reading | None]  # None for a document given as ids alone
    unit: Unit
    cuts: Mapping[int, Cut] = field(default_factory=dict)  # by document, where only a rest is read

    def offsets(self, row: int, indices: Ints) -> Ints:
        """Rising indices into a row, as places in the document as it was given."""
        places, cut = self._in_rest(row, indices), self.cuts.get(self.owners[row])
        return cut.to_given(places) if cut else places

    def places(self, row: int, spans: Sequence[Sequence[int]]) -> list[Span]:
        """Stretches of a row as stretches of its document, without white space at their ends."""
        edges, reading = sorted({edge for span in spans for edge in span}), self.readings[row]
        place = dict(zip(edges, self._in_rest(row, np.array(edges)).tolist(), strict=True))
        text = reading.given if reading else None
        places = [trimmed(text, place[start], place[end]) for start, end in spans]
        if cut := self.cuts.get(self.owners[row]):
            starts, ends = np.array(places).T
            ends = np.maximum(cut.to_given(ends, ends=True), starts := cut.to_given(starts))
            return list(map(Span, starts.tolist(), ends.tolist()))
        return places

    def _in_rest(self, row: int, indices: Ints) -> Ints:
        reading = self.readings[row]
        if reading is None:
            return indices
        return reading.to_original(self.unit.offsets(reading.text, self.batch[row], indices))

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
            self.cuts,
        )

    def only(self, owners: set[int]) -> "Rows":
        """The rows of these documents."""
        kept = [row for row, owner in enumerate(self.owners) if owner in owners]
        return self if len(kept) == len(self.owners) else self.taken(kept)
