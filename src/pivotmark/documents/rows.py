"""A row of JSON Lines, CSV or any other table as documents: one for each text that it holds."""

from typing import Any

from pivotmark.documents.chats import answers, is_anothers_turn
from pivotmark.documents.columns import ABSENT, Columns, by_plain_name, values_at
from pivotmark.documents.document import Document


def row_documents(
    row: object, place: str, columns: Columns, who: str | None = None, *, namesake: bool = False
) -> list[Document]:
    """Each is called by the row's id, or else by its `place` and `who` wrote it.

    A `namesake` has the id of another row, and so is called by its place too.
    A row that cannot be used gives a document with an error. A user's turn of a chat gives none.
    """
    if isinstance(row, list) and answers(row):
        row = {"messages": row}
    if not isinstance(row, dict):
        return [Document(id=place, error='the row is not an object such as {"text": "..."}')]
    fields = by_plain_name(row)
    if columns.id is None:
        own_id = fields.get("id", ABSENT)
    elif found := values_at(row, columns.id):
        own_id = found[0][1]
    else:
        return [Document(id=place, error=columns.missing(columns.id, row, is_id=True))]

    name: str | int
    has_id = own_id not in (ABSENT, None, "")
    if has_id and namesake:
        has_id, who = False, str(own_id)
    if has_id:
        name = own_id if type(own_id) in (str, int) else str(own_id)
    else:
        name = f"{place} ({who})" if who else place
    documents = _chosen(row, columns) if columns.texts else _usual(row, fields, columns)
    prompt = fields.get("prompt")
    for document in documents:
        document.id = f"{name}: {document.column}" if len(documents) > 1 else name
        document.row_name = str(name) if has_id else who
        if isinstance(prompt, str) and prompt:
            document.prompt = prompt
        if document.error and has_id:
            document.error += f" ({place})"
    return documents


def _usual(row: dict[str, Any], fields: dict[str, Any], columns: Columns) -> list[Document]:
    text, ids = fields.get("text", ABSENT), fields.get("ids", ABSENT)
    if isinstance(text, str) and text and not text.isspace():
        return [Document(text, ids if _are_ids(ids) else None)]
    if isinstance(ids, list):
        return _of_value(ids, "ids", None)
    if ids not in (ABSENT, None):
        return [Document(error="'ids' must be a list of token ids")]
    if is_anothers_turn(row):
        return []
    if text is ABSENT or (text is None and answers(row)):
        return _of_chat(row, None) or [Document(error=columns.missing("text", row))]
    return _of_value(text, "text", None) if isinstance(text, str) else _not_text("text", None)


def _chosen(row: dict[str, Any], columns: Columns) -> list[Document]:
    documents = []
    for path in columns.texts:
        values = values_at(row, path)
        for full_path, value in values:
            documents += _of_value(value, path, full_path)
        if not values:
            documents.append(Document(error=columns.missing(path, row), column=path))
    return documents


def _of_value(value: Any, name: str, column: str | None) -> list[Document]:
    if isinstance(value, str):
        if value and not value.isspace():
            return [Document(value, column=column)]
        return [Document(error="the row's text is empty", column=column)]
    if chat := _of_chat(value, column):
        return chat
    if not isinstance(value, list):
        return _not_text(name, column)
    if value:
        return [Document(ids=value, column=column)]
    return [Document(error="the list of token ids is empty", column=column)]


def _of_chat(value: Any, column: str | None) -> list[Document]:
    found = answers(value) or []
    documents = [
        Document(text, prompt=prompt, column=column)
        if text.strip()
        else Document(error="the chat holds no text by the assistant", column=column)
        for text, prompt in found
    ]
    if len(documents) > 1:
        for number, document in enumerate(documents, 1):
            document.column = f"{column or ''} answer {number}".lstrip()
    return documents


def _not_text(name: str, column: str | None) -> list[Document]:
    return [Document(error=f"{name!r} must be a string", column=column)]


def _are_ids(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and type(value[0]) is int
