"""Where `--report` and `--table` may write: over nothing that the user could miss."""

import os
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pivotmark.documents.inputs import list_inputs
from pivotmark.documents.own_reports import Kind, own_output
from pivotmark.documents.stack import STDIN
from pivotmark.errors import PivotmarkError
from pivotmark.files import write_whole, writing
from pivotmark.report.escaping import printable

if TYPE_CHECKING:
    from pivotmark.documents.document import Document
    from pivotmark.verify.result import Result
    from pivotmark.verify.verifier import Verifier


def check_report_path(path: Path, read: Sequence[str], kind: Kind = "report") -> None:
    """Refuse a path that cannot be written, or holds anything but an earlier one of its `kind`.

    `read` names the files and folders that this run reads.
    """
    with writing(f"the {kind} {path}"):
        if path.is_dir():
            raise PivotmarkError(f"--{kind} {path} is a folder; name a file")
        if path.exists() and not path.is_file():
            return
        tempfile.TemporaryFile(dir=path.resolve().parent).close()
        if not path.exists():
            return
        found = own_output(path)
        if (kind, found) == ("table", "edited table"):
            raise PivotmarkError(f"--table {path} has been edited since; choose another name")
        earlier = found == kind
        # A folder's listing leaves a report out, so only its own name can make it an input.
        files = read if earlier else [name for name in list_inputs(read) if isinstance(name, str)]
        if any(os.path.exists(name) and path.samefile(name) for name in files):
            raise PivotmarkError(f"--{kind} {path} would overwrite an input or a key")
        if not earlier and path.stat().st_size:
            raise PivotmarkError(
                f"--{kind} {path} exists and is not an earlier {kind}; choose another name"
            )
    if earlier and (missing := [n for n in read if n != STDIN and not os.path.lexists(n)]):
        raise PivotmarkError(f"{missing[0]} does not exist; the earlier {kind} {path} is kept")


def write_report(
    path: Path, verifier: "Verifier", checked: Sequence[tuple["Document", "Result"]], command: str
) -> None:
    from pivotmark.report.page import render_report

    empty = all(result.verdict == "error" for _, result in checked)
    choices = [("Command", command)]
    save(path, "report", lambda: render_report(verifier, checked, choices=choices), empty=empty)


def save(path: Path, kind: Kind, content: Callable[[], str | bytes], *, empty: bool) -> None:
    """One that is `empty` of verdicts does not replace an earlier one."""
    if empty and own_output(path) == kind:
        note = f"Nothing could be checked, so the earlier {kind} {path} is kept."
        print(printable(note), file=sys.stderr)
    else:
        write_whole(path, content(), kind)
