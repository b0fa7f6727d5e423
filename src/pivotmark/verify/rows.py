"""Documents as rows of ids: one row for each reading that will be tested."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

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
        reading, cut = self.readings[row], self.cuts.get(self.owners[row])
        if reading is not None:
            indices = reading.to_original(self.unit.offsets(reading.text, self.batch[row], indices))
        return cut.to_given(indices) if cut else indices

    def places(self, chosen: list[int], stretches: list[list[Any]]) -> Iterator[list[Span]]:
        """Each chosen row's stretches in its document, without white space at their ends."""
        edges = {
            row: sorted({edge for stretch in own for edge in stretch})
            for row, own in zip(chosen, stretches, strict=True)
            if self.readings[row]
        }
        read = {row: reading.text for row in sorted(chosen) if (reading := self.readings[row])}
        wanted = self.batch, list(read), list(read.values()), [edges[row] for row in read]
        offsets = dict(zip(read, self.unit.offsets_of_many(*wanted), strict=True)) if read else {}
        for row, own in zip(chosen, stretches, strict=True):
            if reading := self.readings[row]:
                found = offsets[row]
                if reading.repairs:
                    found = reading.to_original(np.array(found)).tolist()
                text, place = reading.given, dict(zip(edges[row], found, strict=True))
                places = [trimmed(text, place[start], place[end]) for start, end in own]
            else:
                places = [tuple.__new__(Span, stretch) for stretch in own]
            cut = self.cuts.get(self.owners[row])
            yield cut.spans_as_given(places) if cut else places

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
