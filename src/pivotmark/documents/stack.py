"""The way from any file's bytes to its documents. Bad input becomes a named error."""

import io
from collections.abc import Iterator
from importlib import import_module
from typing import BinaryIO

from pivotmark.documents.document import Document
from pivotmark.documents.formats import package_reader, reader_name
from pivotmark.documents.limits import OverBudget
from pivotmark.documents.readers.source import Source
from pivotmark.errors import PivotmarkError

STDIN = "-"


def read_embedded(within: Source, name: str, data: bytes) -> Iterator[Document]:
    """The documents of a file that lies inside another, under the limits of the outermost."""
    within.budget.spend(members=1)
    return read_stream(name, io.BytesIO(data), within.column, within)


def read_stream(
    name: str, stream: BinaryIO, column: str | None, within: Source | None = None
) -> Iterator[Document]:
    source = None
    try:
        source = Source(name, stream, column, within)
        yield from _documents(source)
    except Exception as error:  # parsers fail in many ways, and the other files must go on
        if within and isinstance(error, OverBudget):
            raise
        yield Document(id=name, error=cause(error), sha256=source.sha256 if source else None)


def cause(error: Exception) -> str:
    if isinstance(error, PivotmarkError):
        return str(error)
    if isinstance(error, OSError):
        return f"cannot be read: {error.strerror or error}"
    return f"the file is damaged ({type(error).__name__})"


def _documents(source: Source) -> Iterator[Document]:
    if not source.head:
        raise PivotmarkError("the file is empty")
    otherwise = "table" if source.name == STDIN and source.column else "plain"
    reader = reader_name(source.name, source.head, otherwise)
    if reader == "zip":
        reader = package_reader(source.package)
    found = False
    for document in import_module(f"pivotmark.documents.readers.{reader}").read(source):
        if document.ids is None and document.text is not None and _is_blank(document.text):
            unread = "; ".join(part.what for part in document.unread)
            document.text = None
            document.error = "the file holds no text" + (unread and f"; not read: {unread}")
        document.sha256, found = document.sha256 or source.sha256, True
        yield document
    if not found:
        raise PivotmarkError("the file holds no text")


def _is_blank(text: str) -> bool:
    return not text or text.isspace()
