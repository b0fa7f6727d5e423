"""Where `--report` may write: over nothing that the user could miss."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pivotmark.documents.inputs import list_inputs
from pivotmark.errors import PivotmarkError

_OWN_TITLE = b"<title>Watermark report"


def check_report_path(path: Path, read: Sequence[str]) -> None:
    """Refuse a path that cannot be written, or holds anything but an earlier report.

    `read` names the files and folders that this run reads.
    """
    with _writing(path):
        if path.is_dir():
            raise PivotmarkError(f"--report {path} is a folder; name a file such as report.html")
        if not path.exists():
            tempfile.TemporaryFile(dir=path.parent).close()
        elif path.is_file():
            files = (name for name in list_inputs(read) if isinstance(name, str))
            if any(os.path.exists(name) and path.samefile(name) for name in files):
                raise PivotmarkError(f"--report {path} would overwrite an input or a key")
            with path.open("r+b") as existing:
                head = existing.read(2048)
            if head and _OWN_TITLE not in head:
                raise PivotmarkError(
                    f"--report {path} exists and is not an earlier report; choose another name"
                )


def write_report(path: Path, page: str) -> None:
    with _writing(path):
        path.write_text(page, encoding="utf-8", errors="backslashreplace")


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise PivotmarkError(f"cannot write the report {path}: {error.strerror}") from None
