"""A JSON file that holds one row, a list of rows, or JSON Lines under another name."""

import io
import json
from collections.abc import Iterator

from pivotmark.documents.document import Document
from pivotmark.documents.readers import jsonl
from pivotmark.documents.readers.plain import decode
from pivotmark.documents.readers.source import Source
from pivotmark.documents.rows import row_document
from pivotmark.errors import PivotmarkError


def read(source: Source) -> Iterator[Document]:
    data = source.whole()
    try:
        value = json.loads(decode(data))
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise PivotmarkError(f"broken JSON at line {error.lineno}: {error.msg}") from None
        yield from jsonl.read(Source(source.name, io.BytesIO(data), source.column))
        return
    if isinstance(value, list):
        for number, row in enumerate(value, 1):
            yield row_document(row, f"{source.name}:{number}", source.column)
    else:
        yield row_document(value, source.name, source.column)
