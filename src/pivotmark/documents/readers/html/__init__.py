"""What a web page shows, with the Markdown that a chat window would have rendered into it."""

import mimetypes
from base64 import b64decode
from collections.abc import Callable, Iterator
from contextlib import suppress
from urllib.parse import unquote_to_bytes
from xml.etree.ElementTree import Element

from pivotmark.documents.document import Document
from pivotmark.documents.readers.html.styles import Styles
from pivotmark.documents.readers.html.tree import parse
from pivotmark.documents.readers.html.writer import BlockBuilder
from pivotmark.documents.readers.look import Appearance
from pivotmark.documents.readers.plain import decode
from pivotmark.documents.readers.sight import Sight
from pivotmark.documents.readers.source import InputFile

# What is no part of the text, and is not hidden text either.
_NOT_TEXT = {"title", "script", "style", "template", "noscript", "del", "button", "select"}
_NOT_TEXT |= {"datalist", "desc", "metadata", "defs", "rp", "rt", "annotation"}
_PICTURES = {"img": "src", "image": "href"}
_FRAMES = {"iframe": "src", "frame": "src", "embed": "src", "object": "data"}
_TYPED_IN = ("text", "search")

Linked = Callable[[str], bytes | None]


def read(source: InputFile) -> Iterator[Document]:
    sight = Sight(source)
    yield sight.document(page_text(decode(source.whole()), sight))


def page_text(markup: str, sight: Sight, linked: Linked = lambda link: None) -> str:
    """`linked` gives the files that came with the page. Nothing is ever fetched."""
    root, depth = parse(markup)
    styles, writer = Styles(root, depth, linked), BlockBuilder()
    open_elements: list[tuple[Element | None, Appearance, Iterator[Element]]]
    open_elements = [(None, styles.page, iter([root]))]

    def write(text: str | None, look: Appearance) -> None:
        if text:
            writer.data(sight.run(text, look))

    while open_elements:
        parent, around, children = open_elements[-1]
        element = next(children, None)
        if element is None:
            open_elements.pop()
            if parent is not None:
                if not around.removed:
                    writer.end()
                write(parent.tail, open_elements[-1][1])
        elif element.tag in _NOT_TEXT:
            write(element.tail, around)
        else:
            look, is_frame = styles.look(element, around), element.tag in _FRAMES
            if not look.removed:
                writer.start(element.tag, element.attrib)
                if is_frame or element.tag in _PICTURES:
                    writer.insert(_linked_text(element, sight, linked))
            elif "srcdoc" in element.attrib:
                sight.hide(sight.embedded("frame.html", element.attrib["srcdoc"].encode()))
            if element.tag == "input" and element.get("type", "text").lower() in _TYPED_IN:
                write(f" {element.get('value', '')} ", look)
            write(None if element.tag == "iframe" else element.text, look)
            open_elements.append((element, look, iter(element)))
    return writer.close()


def _linked_text(element: Element, sight: Sight, linked: Linked) -> str:
    if "srcdoc" in element.attrib:
        return sight.embedded("frame.html", element.attrib["srcdoc"].encode())
    link = element.get((_PICTURES | _FRAMES)[element.tag]) or element.get("xlink:href") or ""
    link = link.strip()
    if not link or link.startswith(("about:", "javascript:", "cid:")):  # cid: is an attachment
        return ""
    name, data = _data(link) if link.startswith("data:") else (link[:200], linked(link))
    if element.tag in _PICTURES:
        return sight.picture(data)
    if data is None and "//" in link[:8]:
        sight.skip("a frame from another site", could_hold_the_text=False)
        return ""
    return sight.embedded(name, data)


def _data(link: str) -> tuple[str, bytes | None]:
    """A name for what a data: link holds, and its bytes."""
    head, _, body = link.removeprefix("data:").partition(",")
    name = "frame" + (mimetypes.guess_extension(head.partition(";")[0]) or "")
    with suppress(ValueError):
        data = unquote_to_bytes(body)
        return name, b64decode(data + b"==") if head.endswith("base64") else data
    return name, None
