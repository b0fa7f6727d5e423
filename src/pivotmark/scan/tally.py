"""The p-values of any number of documents, in bounded memory."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pivotmark.arrays import Floats, Ints
from pivotmark.stats.discoveries import step_up

MOST_VALUES = 1 << 17


@dataclass(frozen=True)
class Tally:
    """Distinct log10 p-values, rising, and how often each occurs.

    Past `MOST_VALUES` of them, each loses its last bits. That rounds a p-value up, so whatever
    is computed from the tally stays valid.
    """

    values: Floats
    counts: Ints
    lost_bits: int = 0

    @classmethod
    def of(cls, batches: Iterable[Floats]) -> "Tally":
        """NaN is left out."""
        tally, held, size = cls(np.empty(0), np.empty(0, np.int64)), [], 0
        for batch in batches:
            held.append(batch[~np.isnan(batch)])
            size += len(held[-1])
            if size >= MOST_VALUES:
                tally, held, size = tally._with(held), [], 0
        return tally._with(held)

    @property
    def total(self) -> int:
        return int(self.counts.sum())

    def log10_qvalues(self, log10_pvalues: Floats) -> Floats:
        """The Benjamini-Hochberg q-values of tallied p-values. NaN stays NaN."""
        places = np.searchsorted(self.values, _rounded(log10_pvalues, self.lost_bits))
        return self._log10_qvalues[places]

    @cached_property
    def _log10_qvalues(self) -> Floats:
        return np.append(step_up(self.values, self.counts), np.nan)  # NaN sorts last

    def _with(self, batches: list[Floats]) -> "Tally":
        values = np.concatenate([self.values, *batches])
        counts = np.concatenate([self.counts, np.ones(len(values) - len(self.values), np.int64)])
        lost_bits = self.lost_bits
        while True:
            values, places = np.unique(_rounded(values, lost_bits), return_inverse=True)
            counts = np.bincount(places, counts, len(values)).astype(np.int64)
            if len(values) <= MOST_VALUES:
                return Tally(values, counts, lost_bits)
            lost_bits = max(lost_bits + 1, 32)


def _rounded(log10_pvalues: Floats, lost_bits: int) -> Floats:
    return (log10_pvalues.view(np.int64) & -(1 << lost_bits)).view(np.float64)
