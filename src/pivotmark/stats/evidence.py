"""What a scheme hands to the statistics."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from pivotmark.arrays import Bools, Floats, Ints
from pivotmark.stats.marked import GUMBEL, MarkedLaw

LARGEST_LOG10_ERROR = -3  # of a payload that is reported


class SumLaw(Protocol):
    """The null law of each document's total score."""

    def log_tail(self, totals: Floats, bounds: Ints) -> Floats:
        """ln P0(total >= observed) per document: exact or conservative, and 0 without tokens."""


@dataclass(frozen=True, slots=True)
class Score:
    """A sum test that the pivots alone cannot express, with its null law."""

    values: Floats  # (n,), or (n, columns) where the law takes several totals
    law: SumLaw
    # Values that only stand in for ones that were never worked out. No p-value may rest on them.
    unread: Bools | None = None


@dataclass(frozen=True, slots=True)
class Payload:
    """A number read from the mark, with a bound on the chance that it is wrong."""

    value: int
    log10_error: float

    def if_sure(self, log_searched: float = 0.0) -> "Payload | None":
        """After paying for a search over keys or readings; None if that leaves it in doubt."""
        log10_error = self.log10_error + log_searched / math.log(10)
        return Payload(self.value, log10_error) if log10_error <= LARGEST_LOG10_ERROR else None


@dataclass(frozen=True, slots=True)
class Scale:
    """The lengths that statistics must know of a unit of text. They steer power, never validity."""

    fewest_scored: int  # a document with fewer pivots is too short for a verdict
    bridge: int  # a passage runs on across so many unmarked units, such as a name or a formula
    long: int  # at so many pivots, the default test's lesser parts have half their full weight


TOKEN_SCALE = Scale(fewest_scored=16, bridge=24, long=600)


@dataclass(frozen=True, slots=True)
class Evidence:
    """The scored tokens of a batch of documents, end to end.

    Document d owns the entries `bounds[d]:bounds[d + 1]`. In text that owes nothing to the key
    the pivots are independent and uniform on (0, 1); large means marked. A discrete scheme has
    already spread its pivot with a keyed tie-break.

    A scheme that chose these pivots among several sets by looking at the key, as a payload's
    decoder does, states ln of their number in `log_searched`, and every p-value pays for it.
    """

    pivots: Floats
    positions: Ints  # each pivot's token index within its document, rising
    bounds: Ints
    marked: MarkedLaw = GUMBEL
    own_sum: Score | None = None  # replaces the usual sum, where a pivot cannot hold it all
    own_count: Score | None = None  # a discrete scheme's own total
    assisted: Score | None = None  # log likelihood ratios; each ratio has null mean at most 1
    scale: Scale = TOKEN_SCALE
    log_searched: float = 0.0
    payloads: Sequence[Payload | None] = ()  # per document, where the scheme carries one

    @classmethod
    def of_pivots(cls, pivots: Floats, marked: MarkedLaw = GUMBEL) -> "Evidence":
        """One document in which every token is scored."""
        return cls(pivots, np.arange(len(pivots)), np.array([0, len(pivots)]), marked)

    @property
    def counts(self) -> Ints:
        """Scored tokens per document."""
        return self.bounds[1:] - self.bounds[:-1]
