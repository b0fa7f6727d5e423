"""What a test says about a batch of documents."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pivotmark.arrays import Floats
from pivotmark.stats.evidence import Evidence


@dataclass(frozen=True, slots=True)
class Outcome:
    """One entry per document."""

    statistic: Floats
    log_pvalue: Floats  # natural log, finite and at most 0; 0 for a document without pivots
    decided_by: Sequence[str] | None = None  # the deciding part, for a test made of several


Test = Callable[[Evidence], Outcome]
