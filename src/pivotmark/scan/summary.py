"""What a finished scan found, in figures and as pages."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from heapq import nsmallest
from itertools import count, islice
from operator import itemgetter
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from jinja2 import Environment

from pivotmark.arrays import Floats
from pivotmark.report.templating import environment
from pivotmark.report.wording import counted, decimal
from pivotmark.scan.folder import LISTS, SUMMARY, Folder
from pivotmark.scan.parts import Job
from pivotmark.scan.results import tested_log10_pvalues
from pivotmark.scan.table import completed, flagged_in
from pivotmark.scan.tally import Tally
from pivotmark.stats.discoveries.prevalence import VISIBLE, prevalence
from pivotmark.stats.locating.answers import Share

Row = dict[str, Any]

_STRONGEST, _LISTED, _ON_A_PAGE = 50, 10, 2000
_SHOWN = ["id", "log10_pvalue", "q_value", "share", "file", "row", "group"]
_COLUMNS = [*_SHOWN, "verdict", "tokens", "error", "own", "shared", "shared_with", "key_status"]


@dataclass
class Summary:
    fdr: float
    verdicts: Counter[str] = field(default_factory=Counter)
    tokens: int = 0
    tested: int = 0
    flagged: int = 0
    firm: int = 0  # the flagged with a q-value up to `fdr`
    groups: int = 0
    revoked: int = 0  # detections under a revoked key
    prevalence: Share | None = None
    strongest: list[Row] = field(default_factory=list)  # of the flagged
    first_groups: dict[int, Row] = field(
        default_factory=dict
    )  # each one's first row, and `holders`
    errors: list[Row] = field(default_factory=list)

    @classmethod
    def of(cls, results: Sequence[Path], fdr: float) -> "Summary":
        summary = cls(fdr)
        tally = Tally.of(map(summary._count, _batches(results)))
        if tally.total:
            summary.tested = tally.total
            summary.prevalence = prevalence(tally.values, tally.counts)
        return summary

    @property
    def standings(self) -> Counter[str]:
        """The verdicts, with those detected only in shared text apart, as a report counts them."""
        shared = self.verdicts["detected"] - self.flagged
        return Counter({**self.verdicts, "detected": self.flagged, "shared": shared})

    @property
    def caution(self) -> str | None:
        if not self.revoked:
            return None
        return (
            f"A revoked key is behind {counted(self.revoked, 'detection')} (see key_status): "
            "anyone who has its secret may have forged the mark."
        )

    @property
    def prevalence_interval(self) -> str:
        """It is about these documents alone, so it closes up where every p-value is clear."""
        _, low, high = map(fine_percent, self.prevalence or (0, 0, 0))
        return f"95% interval: {low} to {high}" if low != high else "No p-value is borderline"

    def write(
        self, folder: Folder, job: Job, inputs: Sequence[str], excluded: Sequence[str]
    ) -> None:
        pages = environment("pivotmark.scan")
        pages.filters["fine_percent"] = fine_percent
        pages.globals.update(summary=self, job=job, lists=LISTS, summary_page=SUMMARY)
        _write_lists(folder, pages, self.verdicts["detected"])
        page = pages.get_template("summary.html")
        with folder.writing(SUMMARY) as file:
            file.write(page.render(inputs=inputs, excluded=excluded, visible=VISIBLE).encode())

    def _count(self, rows: Any) -> Floats:
        """Add the rows to the figures, and give their p-values."""
        self.verdicts.update(
            {c["values"]: c["counts"] for c in rows["verdict"].value_counts().tolist()}
        )
        self.tokens += pc.sum(rows["tokens"]).as_py() or 0
        flagged = rows.filter(flagged_in(rows))
        self.flagged += len(flagged)
        detected = rows.filter(pc.equal(rows["verdict"], "detected"))
        self.revoked += pc.sum(pc.equal(detected["key_status"], "revoked")).as_py() or 0
        self.firm += int((flagged["q_value"].to_numpy(zero_copy_only=False) <= self.fdr).sum())
        both = self.strongest + _shown(flagged.sort_by("log10_pvalue")[:_STRONGEST])
        self.strongest = nsmallest(_STRONGEST, both, key=itemgetter("log10_pvalue"))
        self._count_groups(rows)
        errors = rows.filter(rows["error"].is_valid())
        self.errors += errors[: _LISTED - len(self.errors)].to_pylist()
        return tested_log10_pvalues(rows)

    def _count_groups(self, rows: Any) -> None:
        """Groups are numbered as they come, so the last number counts them."""
        self.groups = max(self.groups, pc.max(rows["group"]).as_py() or 0)
        for number in range(1, min(self.groups, _LISTED) + 1):
            if len(members := rows.filter(pc.equal(rows["group"], number))):
                first = members[:1].to_pylist()[0] | {"members": 0, "holders": 0}
                first["place"] = max(first["shared"], key=lambda span: span["end"] - span["start"])
                group = self.first_groups.setdefault(number, first)
                group["members"] += len(members)
                others = pc.max(members["shared_with"]).as_py()
                group["holders"] = max(group["holders"], group["members"], others + 1)


def fine_percent(fraction: float) -> str:
    """One document in a million still shows."""
    return f"{decimal(100 * fraction)}%"


def _write_lists(folder: Folder, pages: Environment, total: int) -> None:
    """Every detected document, in the order of the input."""
    rows = _detected(_batches(folder.results()))
    for number in count(1):
        if not (listed := list(islice(rows, _ON_A_PAGE))):
            return
        (folder.path / LISTS).mkdir(exist_ok=True)
        page = pages.get_template("detected.html")
        with folder.writing(f"{LISTS}/{number}.html") as file:
            last = -(-total // _ON_A_PAGE)
            file.write(page.render(rows=listed, number=number, last=last).encode())


def _detected(batches: Iterable[Any]) -> Iterator[Row]:
    for rows in batches:
        yield from _shown(rows.filter(pc.equal(rows["verdict"], "detected")))


def _shown(rows: Any) -> list[Row]:
    shown: list[Row] = (
        rows.select(_SHOWN).append_column("flagged", pa.array(flagged_in(rows))).to_pylist()
    )
    return shown


def _batches(results: Sequence[Path]) -> Iterator[Any]:
    for path in results:
        with pq.ParquetFile(path, pre_buffer=False) as file:
            for rows in file.iter_batches(1 << 15, columns=_COLUMNS, use_threads=False):
                yield completed(rows, _COLUMNS)
