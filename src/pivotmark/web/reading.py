"""Reading an uploaded file. Reader processes import this, so it stays light."""

import io
import sys

from pivotmark.documents.columns import Columns
from pivotmark.documents.document import Document
from pivotmark.documents.offer import Offer, offer_of
from pivotmark.documents.stack import read_stream
from pivotmark.web.settings import Quota

MOST_MEMORY = 2 << 30  # bytes; PDFium unpacks a page's streams with no limit of its own


def size(document: Document) -> int:
    return len(document.text or "") + len(document.ids or ()) + len(document.prompt or "")


def read_within(name: str, data: bytes, columns: Columns, quota: Quota) -> list[Document]:
    """A file's documents, up to and with the first that passes the quota."""
    _limit_this_process()
    documents, characters = [], 0
    for document in read_stream(name, io.BytesIO(data), columns):
        documents.append(document)
        characters += size(document)
        if len(documents) > quota.documents or characters > quota.characters:
            break
    return documents


def offer_within(name: str, data: bytes) -> Offer:
    _limit_this_process()
    return offer_of(name, data)


def _limit_this_process() -> None:
    if sys.platform == "linux":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if soft == resource.RLIM_INFINITY or soft > MOST_MEMORY:
            resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, hard))
