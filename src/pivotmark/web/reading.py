"""Reading an uploaded file. Reader processes import this, so it stays light."""

from pivotmark.documents.document import Document
from pivotmark.documents.inputs import read_bytes
from pivotmark.web.settings import Quota


def size(document: Document) -> int:
    return len(document.text or "") + len(document.ids or ()) + len(document.prompt or "")


def read_within(name: str, data: bytes, column: str | None, quota: Quota) -> list[Document]:
    """A file's documents, up to and with the first that passes the quota."""
    documents, characters = [], 0
    for document in read_bytes(name, data, column=column):
        documents.append(document)
        characters += size(document)
        if len(documents) > quota.documents or characters > quota.characters:
            break
    return documents
