"""The way from any file's bytes to its documents. Bad input becomes a named error."""

import io
from collections.abc import Iterator
from importlib import import_module
from typing import BinaryIO

from pivotmark.documents.columns import Columns
from pivotmark.documents.compression import unpacked
from pivotmark.documents.document import Document
from pivotmark.documents.formats import package_reader, reader_name
from pivotmark.documents.limits import OverBudget
from pivotmark.documents.readers.source import InputFile
from pivotmark.errors import PivotmarkError

STDIN = "-"
EMPTY, NO_TEXT = "the file is empty", "the file holds no text"
_MAY_HOLD_TABLES = {
    *("table", "spreadsheet", "parquet", "jsonl", "json_file", "plain"),
    *("archive", "tar", "mail", "mbox"),
}


def read_stream(
    name: str, stream: BinaryIO, columns: Columns, within: InputFile | None = None
) -> Iterator[Document]:
    source = None
    try:
        source = InputFile(name, stream, columns, within)
        yield from documents_in(*opened(source))
    except Exception as error:  # parsers fail in many ways, and the other files must go on
        if within and isinstance(error, OverBudget):
            raise
        yield Document(
            id=name, error=cause(error), sha256=source.sha256_if_held if source else None
        )


def read_embedded(within: InputFile, name: str, data: bytes) -> Iterator[Document]:
    """The documents of a file that lies inside another, under the limits of the outermost."""
    return read_stream(name, io.BytesIO(data), within.columns, within)


def read_member(within: InputFile, name: str, data: bytes) -> Iterator[Document]:
    """As `read_embedded`, for one of many files: a row's own id does not say which it is from."""
    for document in read_embedded(within, name, data):
        if not str(document.id).startswith(name):
            document.id = f"{name}: {document.id}"
        yield document


def opened(outer: InputFile) -> tuple[InputFile, str]:
    """The source without its compression, and the name of its module in `readers`."""
    source = unpacked(outer)
    if not source.head:
        raise PivotmarkError(EMPTY)
    otherwise = "table" if source.name == STDIN and source.columns.texts else "plain"
    reader = reader_name(source.name, source.head, otherwise, rows=bool(source.columns.texts))
    if reader == "zip":
        reader = package_reader(source.package)
    elif reader == "json_file" and _has_a_row_on_each_line(source):
        reader = "jsonl"
    if reader == "jsonl" and not outer.depth:
        source.budget.lift()  # a corpus may be of any size, and is never held in memory
    return source, reader


def documents_in(source: InputFile, reader: str) -> Iterator[Document]:
    if source.columns.on_offer is not None and reader not in _MAY_HOLD_TABLES:
        return
    found = False
    for document in import_module(f"pivotmark.documents.readers.{reader}").read(source):
        if document.ids is None and document.text is not None and _is_blank(document.text):
            unread = "; ".join(part.what for part in document.unread)
            document.text, document.error = None, NO_TEXT + (unread and f"; not read: {unread}")
        document.sha256, found = document.sha256 or source.sha256, True
        yield document
    if not found:
        raise PivotmarkError(NO_TEXT)


def cause(error: Exception) -> str:
    if isinstance(error, PivotmarkError):
        return str(error)
    if isinstance(error, OSError):
        return f"cannot be read: {error.strerror or error}"
    return f"the file is damaged ({type(error).__name__})"


def _has_a_row_on_each_line(source: InputFile) -> bool:
    """Public corpora often call JSON Lines `.json.gz`."""
    first, *more = source.peek_lines(2)
    row = first.replace(b"\0", b"").strip(b"\xef\xbb\xbf\xfe\xff \t\r\n")
    ends = row[:1] + row[-1:]
    return bool(more) and (ends == b"{}" or (ends == b"[]" and more[0][:1] in b"[{"))


def _is_blank(text: str) -> bool:
    return not text or text.isspace()
