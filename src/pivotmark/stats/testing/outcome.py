"""What a test says about documents."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pivotmark.arrays import Floats
from pivotmark.stats.evidence import Evidence


@dataclass(frozen=True, slots=True)
class Outcome:
    """One document's. `decided_by` is the deciding part of `auto`, or else the test itself."""

    statistic: float
    log10_pvalue: float
    test: str
    decided_by: str


@dataclass(frozen=True, slots=True)
class Outcomes:
    """One entry per document."""

    statistic: Floats
    log_pvalue: Floats  # natural log, finite and at most 0; 0 for a document without pivots
    decided_by: Sequence[str] | None = None  # the deciding part, for a test made of several

    def of(self, document: int, test: str) -> Outcome:
        log10_pvalue = float(self.log_pvalue[document]) / math.log(10)
        decided_by = self.decided_by[document] if self.decided_by else test
        return Outcome(float(self.statistic[document]), log10_pvalue, test, decided_by)


Test = Callable[[Evidence], Outcomes]
