"""What a finished scan found, in figures and as a page."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pivotmark.arrays import Floats
from pivotmark.report.templating import environment
from pivotmark.report.wording import decimal
from pivotmark.scan.parts import Job
from pivotmark.scan.results import tested_log10_pvalues
from pivotmark.scan.tally import Tally
from pivotmark.stats.discoveries.prevalence import VISIBLE, prevalence
from pivotmark.stats.locating.answers import Share

_LISTED = 10
_COLUMNS = ["id", "verdict", "log10_pvalue", "q_value", "tokens", "share", "error", "file", "row"]


@dataclass
class Summary:
    fdr: float
    verdicts: Counter[str] = field(default_factory=Counter)
    tokens: int = 0
    tested: int = 0
    flagged: int = 0  # with a q-value up to `fdr`
    firm: int = 0  # the chance that even one of these is false is at most `fdr`
    prevalence: Share | None = None
    strongest: list[dict[str, Any]] = field(default_factory=list)
    errors: list[dict[str, Any]] = field(default_factory=list)

    @classmethod
    def of(cls, results: Sequence[Path], fdr: float) -> "Summary":
        summary = cls(fdr)
        tally = Tally.of(map(summary._count, _batches(results)))
        if tally.total:
            summary.tested, summary.firm = tally.total, tally.up_to(math.log10(fdr / tally.total))
            summary.prevalence = prevalence(tally.values, tally.counts)
        return summary

    def page(self, job: Job, inputs: Sequence[str]) -> str:
        pages = environment("pivotmark.scan")
        pages.filters["fine_percent"] = fine_percent
        template = pages.get_template("summary.html")
        return template.render(summary=self, job=job, inputs=inputs, visible=VISIBLE)

    def _count(self, rows: Any) -> Floats:
        """Add the rows to the figures, and give their p-values."""
        self.verdicts.update(
            {c["values"]: c["counts"] for c in rows["verdict"].value_counts().tolist()}
        )
        self.tokens += pc.sum(rows["tokens"]).as_py() or 0
        log10_pvalues = tested_log10_pvalues(rows)
        flagged = int((rows["q_value"].to_numpy(zero_copy_only=False) <= self.fdr).sum())
        self.flagged += flagged
        strongest = rows.take(np.argsort(log10_pvalues, kind="stable")[: min(flagged, _LISTED)])
        both = self.strongest + strongest.to_pylist()
        self.strongest = sorted(both, key=lambda row: row["log10_pvalue"])[:_LISTED]
        errors = rows.filter(rows["error"].is_valid())
        self.errors += errors[: _LISTED - len(self.errors)].to_pylist()
        return log10_pvalues


def fine_percent(fraction: float) -> str:
    """One document in a million still shows."""
    return f"{decimal(100 * fraction)}%"


def _batches(results: Sequence[Path]) -> Iterator[Any]:
    for path in results:
        with pq.ParquetFile(path, pre_buffer=False) as file:
            yield from file.iter_batches(1 << 15, columns=_COLUMNS, use_threads=False)
