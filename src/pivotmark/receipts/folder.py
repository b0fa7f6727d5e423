"""Receipts as files: named after their documents, safe on any system, and never replaced."""

import io
import os
import re
import tempfile
import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from pivotmark.documents.own_reports import RECEIPTS_COMMENT
from pivotmark.errors import PivotmarkError
from pivotmark.files import writing, written_whole

_LONGEST = 160  # bytes; a file system takes 255, and Windows as many for the whole path
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)  # on Windows


def file_name(document_id: object, number: int = 1) -> str:
    """As in "essay.docx.jws". A `number` tells documents of one name apart.

    >>> file_name("../a b/c.txt"), file_name("c.txt", 2)
    ('a_b_c.txt.jws', 'c.txt-2.jws')
    """
    given = unicodedata.normalize("NFC", "" if document_id is None else str(document_id))
    kept = (c if c in ".-" or unicodedata.category(c)[0] in "LMN" else " " for c in given)
    stem = "_".join("".join(kept).split()).encode()[-_LONGEST:].decode(errors="ignore")
    stem = stem.lstrip("._-").rstrip(".") or "document"
    return f"{'_' * bool(_DEVICE.match(stem))}{stem}{f'-{number}' * (number > 1)}.jws"


class _Names:
    """Gives no name twice, even to a file system that ignores case."""

    def __init__(self) -> None:
        self._numbers: Counter[str] = Counter()
        self._given: set[str] = set()

    def next_for(self, document_id: object) -> str:
        first = file_name(document_id).casefold()
        while True:
            self._numbers[first] += 1
            name = file_name(document_id, self._numbers[first])
            if name.casefold() not in self._given:
                self._given.add(name.casefold())
                return name


class ReceiptFolder:
    """`inputs` are the files and folders that were read: names leave out the way to them."""

    def __init__(self, path: Path, inputs: Iterable[str] = ()) -> None:
        if path.exists() and not path.is_dir():
            raise PivotmarkError(f"--receipts {path} is a file; name a folder")
        with writing(f"receipts into {path}"):
            path.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=path).close()
        self.path, self._names = path, _Names()
        self.passed_over = False  # whether an earlier file had a name that was wanted
        folders = {name if os.path.isdir(name) else os.path.dirname(name) for name in inputs}
        self._ways = [os.path.join(each, "") for each in sorted(folders, key=len, reverse=True)]

    def save(self, document_id: object, receipt: str) -> str:
        """Returns the new file's name."""
        if isinstance(document_id, str):
            way = next((way for way in self._ways if document_id.startswith(way)), "")
            document_id = document_id.removeprefix(way)
        while True:
            path = self.path / self._names.next_for(document_id)
            if os.path.lexists(path):
                self.passed_over = True
                continue
            with writing(f"the receipt {path}"):
                try:
                    with written_whole(path, replace=False, wait=False) as draft:
                        draft.write_bytes(receipt.encode())
                except FileExistsError:  # another run has just taken the name
                    continue
            return path.name


def zipped(receipts: Iterable[tuple[object, str]]) -> bytes:
    """A ZIP archive of (document's id, receipt) pairs."""
    from zipfile import ZIP_DEFLATED, ZipFile

    file, names = io.BytesIO(), _Names()
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        archive.comment = RECEIPTS_COMMENT
        for document_id, receipt in receipts:
            archive.writestr(names.next_for(document_id), receipt)
    return file.getvalue()
