"""Where `--report` may write: over nothing that the user could miss."""

import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pivotmark.documents.inputs import list_inputs
from pivotmark.documents.own_reports import is_own_report
from pivotmark.documents.stack import STDIN
from pivotmark.errors import PivotmarkError
from pivotmark.files import write_whole, writing
from pivotmark.report.escaping import printable

if TYPE_CHECKING:
    from pivotmark.documents.document import Document
    from pivotmark.verify.result import Result
    from pivotmark.verify.verifier import Verifier


def check_report_path(path: Path, read: Sequence[str]) -> None:
    """Refuse a path that cannot be written, or holds anything but an earlier report.

    `read` names the files and folders that this run reads.
    """
    with writing(f"the report {path}"):
        if path.is_dir():
            raise PivotmarkError(f"--report {path} is a folder; name a file such as report.html")
        if path.exists() and not path.is_file():
            return
        tempfile.TemporaryFile(dir=path.resolve().parent).close()
        if not path.exists():
            return
        earlier = is_own_report(path)
        # A folder's listing leaves a report out, so only its own name can make it an input.
        files = read if earlier else [name for name in list_inputs(read) if isinstance(name, str)]
        if any(os.path.exists(name) and path.samefile(name) for name in files):
            raise PivotmarkError(f"--report {path} would overwrite an input or a key")
        if not earlier and path.stat().st_size:
            raise PivotmarkError(
                f"--report {path} exists and is not an earlier report; choose another name"
            )
    if earlier and (missing := [n for n in read if n != STDIN and not os.path.lexists(n)]):
        raise PivotmarkError(f"{missing[0]} does not exist; the earlier report {path} is kept")


def write_report(
    path: Path, verifier: "Verifier", checked: Sequence[tuple["Document", "Result"]], command: str
) -> None:
    from pivotmark.report.page import render_report

    nothing_checked = all(result.verdict == "error" for _, result in checked)
    if nothing_checked and is_own_report(path):
        note = f"Nothing could be checked, so the earlier report {path} is kept."
        print(printable(note), file=sys.stderr)
    else:
        page = render_report(verifier, checked, choices=[("Command", command)])
        write_whole(path, page, "report")
