"""A spreadsheet of verdicts: one row for each document."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from pivotmark.documents.document import Document
from pivotmark.errors import unknown_name
from pivotmark.report import wording
from pivotmark.report.sheets import WRITERS, Cell, Column, Sheet
from pivotmark.verify.groups import Groups
from pivotmark.verify.result import Result

if TYPE_CHECKING:
    from pivotmark.verify.verifier import Verifier

_SMALLEST_NUMBER = -300  # in log10; a spreadsheet rounds much smaller numbers to 0
_P, _PERCENT = "[<0.001]0.0E+00;0.000", "0%"
# `documents.own_reports` knows a table by its first four columns and its last.
_COLUMNS = (
    Column("document", 36),
    Column("who", 22),
    Column("question", 18),
    Column("verdict", 13),
    Column("flagged", 13),
    Column("p_value", 11, _P),
    Column("log10_pvalue", 15, "0.0"),
    Column("share", 9, _PERCENT),
    Column("shared_with", 14),
    Column("group", 9),
    Column("own_verdict", 14),
    Column("own_p_value", 15, _P),
    Column("shared_text", 30),
    Column("findings", 26),
    Column("unread", 26),
    Column("note", 30),
    Column("key", 14),
    Column("alpha", 10, _P),
    Column("sha256", 18),
    Column("text_sha256", 18),
    Column("receipt", 24),
    Column("error", 50),
)
_PUBLIC = ("document", "who", "question", "verdict", "unread", "error")
_GROUP_COLUMNS = (
    Column("group", 9),
    Column("documents", 13),
    Column("finding", 60),
    Column("shared_text", 100),
)


def render_table(
    verifier: "Verifier",
    checked: Iterable[tuple[Document, Result]],
    kind: str = "xlsx",
    *,
    public: bool = False,
) -> bytes:
    """A "csv" or "xlsx" file of what `check_together` gave. A `public` one has verdicts only."""
    table = VerdictTable(verifier, kind, public=public)
    for document, result in checked:
        table.add(document, result)
    return table.to_bytes()


class VerdictTable:
    """Gathers rows as results come, and keeps no document's text."""

    def __init__(self, verifier: "Verifier", kind: str, *, public: bool = False) -> None:
        if kind not in WRITERS:
            raise unknown_name("kind of table", kind, WRITERS)
        self._guard, self._write, self._public = verifier.guard, WRITERS[kind], public
        self._columns = [each for each in _COLUMNS if not public or each.name in _PUBLIC]
        self._groups = Groups()
        self._excerpts: dict[int | None, str | None] = {}
        self._rows: list[list[Cell]] = []

    def add(self, document: Document, result: Result, receipt: str | None = None) -> None:
        """`receipt` is the name of its receipt's file."""
        document = self._guard.to_show(document)
        cells = _cells(document, result) | {"receipt": receipt}
        if not self._public:
            self._groups.add(document.text, result)
            if result.group is not None and result.group not in self._excerpts:
                self._excerpts = {group.number: group.excerpt for group in self._groups}
            cells["shared_text"] = self._excerpts.get(result.group)
        self._rows.append([cells[column.name] for column in self._columns])

    def to_bytes(self) -> bytes:
        sheets = [Sheet("Verdicts", self._columns, self._rows)]
        if groups := [
            [group.number, group.holders, wording.group_finding(group), group.excerpt]
            for group in self._groups
        ]:
            sheets.append(Sheet("Shared texts", _GROUP_COLUMNS, groups))
        return self._write(sheets)


def _cells(document: Document, result: Result) -> dict[str, Cell]:
    hashes, own = document.hashes(), result.own
    tested = result.verdict in ("detected", "not_detected")
    log10_pvalue = result.log10_pvalue if tested else None
    cautions = wording.cautions(result.layer, result.key_status, result.forgery)
    notes = [*(cautions if result.detected else ()), wording.excluded(result)]
    return {
        "document": None if result.id is None else str(result.id),
        "who": document.row_name,
        "question": document.column,
        "verdict": result.verdict,
        "flagged": "yes" if result.flagged else "group only" if result.detected else "no",
        "p_value": _pvalue(log10_pvalue),
        "log10_pvalue": None if log10_pvalue is None else round(log10_pvalue, 3) + 0.0,
        "share": round(result.share.estimate, 4) if result.share else None,
        "shared_with": result.shared_with,
        "group": result.group,
        "own_verdict": own.verdict if own else None,
        "own_p_value": _pvalue(own.log10_pvalue) if own and own.verdict != "too_short" else None,
        "findings": "; ".join(wording.findings(result)),
        "unread": "; ".join(result.unread),
        "note": " ".join(filter(None, notes)),
        "key": result.key,
        "alpha": result.alpha,
        "sha256": hashes.file_sha256,
        "text_sha256": hashes.text_sha256,
        "error": result.error,
    }


def _pvalue(log10_value: float | None) -> Cell:
    if log10_value is None:
        return None
    if log10_value >= _SMALLEST_NUMBER:
        return float(f"{10**log10_value:.3g}")
    return wording.probability(log10_value)
