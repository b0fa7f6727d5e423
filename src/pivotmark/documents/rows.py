"""A row of JSON Lines, CSV or any other table as a document."""

from collections.abc import Iterable, Mapping
from typing import Any

from pivotmark.documents.document import Document


def row_document(row: object, place: str, column: str | None = None) -> Document:
    """The row's `text` or `ids`, or only its `column`, with its `id` (else `place`) and `prompt`.

    Names match in any letter case. A row that cannot be used gives a document with an error.
    """
    if not isinstance(row, Mapping):
        return Document(id=place, error='the row is not an object such as {"text": "..."}')
    name = _field(row, "id")
    if name in (None, ""):
        name = place
    elif type(name) not in (str, int):
        name = str(name)

    if column is None:
        text, ids = _field(row, "text"), _field(row, "ids")
    else:
        value = _field(row, column)
        text, ids = (None, value) if isinstance(value, list) else (value, None)

    if problem := _problem(row, column, text, ids):
        return Document(id=name, error=problem if name == place else f"{problem} ({place})")
    prompt = _field(row, "prompt")
    return Document(
        id=name,
        text=text if isinstance(text, str) else None,
        ids=ids,
        prompt=prompt if isinstance(prompt, str) and prompt else None,
    )


def plain_name(name: object) -> str:
    """A column's name without the differences that people do not mean."""
    return str(name).strip().casefold()


def missing_column(column: str | None, present: Iterable[object]) -> str:
    names = ", ".join(repr(str(name)[:30]) for name in list(present)[:12]) or "none"
    return f"no column {column or 'text'!r} (found: {names}); choose one with --column"


def _field(row: Mapping[str, Any], name: str) -> Any:
    if name in row:
        return row[name]
    wanted = plain_name(name)
    return next((value for field, value in row.items() if plain_name(field) == wanted), None)


def _problem(row: Mapping[str, Any], column: str | None, text: Any, ids: Any) -> str | None:
    if ids is not None:
        if not isinstance(ids, list):
            return "'ids' must be a list of token ids"
        return None if ids else "the list of token ids is empty"
    if isinstance(text, str):
        return None if text and not text.isspace() else "the row's text is empty"
    if plain_name(column or "text") in map(plain_name, row):
        return f"{column or 'text'!r} must be a string"
    return missing_column(column, row)
