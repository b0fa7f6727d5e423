"""What `detect` saves beside its output: a table, and receipts."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from pivotmark.cli.report_file import check_report_path, save
from pivotmark.errors import PivotmarkError

if TYPE_CHECKING:
    from pivotmark.verify.together import Checked
    from pivotmark.verify.verifier import Verifier

_log = logging.getLogger("pivotmark")


class Saving:
    """Refuses what cannot be written before any document is checked."""

    def __init__(
        self,
        table: Path | None,
        signer: Path | None,
        receipts: Path | None,
        inputs: Sequence[str],
        read: Sequence[str],
    ) -> None:
        self._table_path, self._folder = table, None
        if table is not None and table.suffix.lower() not in (".csv", ".xlsx"):
            raise PivotmarkError(f"--table {table}: the name must end in .csv or .xlsx")
        if receipts is not None:
            from pivotmark.receipts.folder import ReceiptFolder
            from pivotmark.receipts.signer import Signer

            self._signer = Signer.load(signer)
            self._folder = ReceiptFolder(receipts, inputs)  # first, since the table may go into it
        elif signer is not None:
            raise PivotmarkError("--signer needs --receipts FOLDER, to save the receipts in")
        if table is not None:
            check_report_path(table, read, "table")

    @contextmanager
    def of(
        self, verifier: "Verifier", checked: Iterable["Checked"]
    ) -> Iterator[Iterator["Checked"]]:
        """Saves each result as it passes. A reader who leaves early, as `head` does, costs none."""
        passing = self._passing(verifier, checked)
        try:
            yield passing
        except (BrokenPipeError, SystemExit):  # the terminal's library turns one into the other
            deque(passing, maxlen=0)
            raise

    def _passing(self, verifier: "Verifier", checked: Iterable["Checked"]) -> Iterator["Checked"]:
        table, folder = None, self._folder
        if self._table_path is not None:
            from pivotmark.report.table import VerdictTable

            table = VerdictTable(verifier, self._table_path.suffix.lower()[1:])
        if folder is not None:
            from pivotmark.receipts.issuing import Issuer, warn_of_uncommitted

            warn_of_uncommitted(verifier.keys)
            issuer = Issuer(self._signer, verifier)
        any_checked = False
        for document, result in checked:
            name = folder.save(result.id, issuer.sign(document, result)) if folder else None
            if table:
                table.add(document, result, name)
            any_checked |= result.verdict != "error"
            yield document, result
        if table and self._table_path:
            save(self._table_path, "table", table.to_bytes, empty=not any_checked)
        if folder and folder.passed_over:
            _log.warning(
                "earlier receipts in %r are kept; the new ones are numbered", str(folder.path)
            )
