"""An e-book: its chapters in the order of reading, each read as a web page."""

import re
from collections.abc import Iterator
from functools import lru_cache, partial

from pivotmark.documents.document import Document
from pivotmark.documents.readers.html import page_text
from pivotmark.documents.readers.markup import attribute, find, member_path
from pivotmark.documents.readers.plain import decode
from pivotmark.documents.readers.sight import Sight
from pivotmark.documents.readers.source import InputFile
from pivotmark.errors import PivotmarkError

# In XHTML these may close themselves. In HTML they would swallow the rest of the page.
_SELF_CLOSED = re.compile(r"<(title|script|style|textarea|iframe)\b([^<>]{0,999})/>")


def read(source: InputFile) -> Iterator[Document]:
    sight, package = Sight(source), source.package
    container = package.xml("META-INF/container.xml")
    path = attribute(find(container, "rootfiles/rootfile"), "full-path") or ""
    if (book := package.xml(path)) is None:
        raise PivotmarkError("the e-book is damaged: it has no list of contents")
    locks = package.xml("META-INF/encryption.xml")
    references = () if locks is None else locks.iter("{*}CipherReference")
    locked = {member_path("", reference.get("URI", "")) for reference in references}
    items = {item.get("id"): item for item in book.iter("{*}item")}

    member = lru_cache(8)(package.read)  # a style sheet is linked from every chapter

    def linked(chapter: str, link: str) -> bytes | None:
        return member(member_path(chapter, link))

    texts = []
    for name in dict.fromkeys(entry.get("idref") for entry in book.iter("{*}itemref")):
        if name not in items or "nav" in items[name].get("properties", "").split():
            continue
        chapter = member_path(path, items[name].get("href", ""))
        if chapter in locked:
            raise PivotmarkError("the e-book is copy-protected; ask for a copy without DRM")
        data = package.read(chapter)
        if data and items[name].get("media-type", "html").endswith(("html", "xml")):
            markup = _SELF_CLOSED.sub(r"<\1\2></\1>", decode(data))
            texts.append(page_text(markup, sight, partial(linked, chapter)))
        else:
            texts.append(sight.embedded(chapter, data))
    yield sight.document("\n\n".join(filter(None, texts)))
