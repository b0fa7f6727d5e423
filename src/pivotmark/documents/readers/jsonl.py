"""JSON Lines, read a row at a time."""

import io
import json
from collections.abc import Iterator
from itertools import count

from pivotmark.documents.document import Document
from pivotmark.documents.limits import MAX_BYTES, TOO_LARGE
from pivotmark.documents.readers.source import Source
from pivotmark.documents.rows import row_document


def read(source: Source) -> Iterator[Document]:
    encoding = json.detect_encoding(source.head)
    # Only ASCII line ends split here, and JSON allows none of them inside a string.
    lines = io.TextIOWrapper(source.streamed(), encoding, errors="surrogateescape")
    for number in count(1):
        line = lines.readline(MAX_BYTES + 1)
        if not line:
            return
        place = f"{source.name}:{number}"
        if len(line) > MAX_BYTES:
            yield Document(id=place, error=f"the row is {TOO_LARGE}")
            while line and not line.endswith("\n"):
                line = lines.readline(1 << 20)
        elif not line.isspace():
            yield line_document(line, place, source.column)


def line_document(line: str, place: str, column: str | None = None) -> Document:
    """One line of JSON as a document. Bytes that were not UTF-8 arrive as lone surrogates."""
    try:
        row = json.loads(line if line.isascii() else line.encode())
    except UnicodeError:
        return Document(id=place, error="the row is not UTF-8, which JSON requires")
    except json.JSONDecodeError as error:
        return Document(id=place, error=f"broken JSON at column {error.colno}: {error.msg}")
    except (ValueError, RecursionError):
        return Document(id=place, error="broken JSON: nested too deeply, or a number is too long")
    return row_document(row, place, column)
