"""A JSON file that holds one row, a list of rows, a conversation, or several in a row."""

import json
import re
from collections.abc import Iterator
from typing import Any

from pivotmark.documents.chats import is_anothers_turn
from pivotmark.documents.document import Document
from pivotmark.documents.readers.plain import decode
from pivotmark.documents.readers.source import InputFile
from pivotmark.documents.rows import row_documents
from pivotmark.errors import PivotmarkError

_SPACE = re.compile(r"\s*")


def read(source: InputFile) -> Iterator[Document]:
    values = list(_values(decode(source.whole())))
    rows = values[0] if len(values) == 1 else values
    if isinstance(rows, list) and not _is_conversation(rows, source):
        for number, row in enumerate(rows, 1):
            yield from row_documents(row, f"{source.name}:{number}", source.columns)
    else:
        yield from row_documents(rows, source.name, source.columns)


def _is_conversation(rows: list[Any], source: InputFile) -> bool:
    turns = (row for row in rows if is_anothers_turn(row) and "text" not in row)
    return not source.columns.texts and any(turns)


def _values(text: str) -> Iterator[Any]:
    decoder, end = json.JSONDecoder(), 0
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        try:
            value, end = decoder.raw_decode(text, space.end())
        except json.JSONDecodeError as error:
            raise PivotmarkError(f"broken JSON at line {error.lineno}: {error.msg}") from None
        yield value
