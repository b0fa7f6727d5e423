"""An OpenDocument text as it shows, with tracked changes accepted."""

import re
from base64 import b64decode
from collections.abc import Iterator
from itertools import chain

from lxml import etree
from lxml.etree import _Element as Element

from pivotmark.documents.document import Document
from pivotmark.documents.readers.blocks import (
    TextBlock,
    apart,
    heading,
    item,
    joined,
    paragraph,
    table,
)
from pivotmark.documents.readers.look import Appearance
from pivotmark.documents.readers.markdown import Run
from pivotmark.documents.readers.markup import (
    attribute,
    find,
    member_path,
    name_of,
    whole_number,
    with_ancestors,
    within,
)
from pivotmark.documents.readers.odt.styles import Styles
from pivotmark.documents.readers.sight import Sight
from pivotmark.documents.readers.source import InputFile
from pivotmark.errors import PivotmarkError

_LINKS = ("image", "object", "object-ole")
_CHARACTERS = {"tab": "\t", "line-break": "\n", "s": " "}
_FIELDS = ("textarea", "text", "formatted-text")  # of a form
# Deleted text, a note's number, a picture's description, and the numbers kept for old programs.
_UNSEEN = ("tracked-changes", "annotation", "note-citation", "desc", "number")
_SVG_TITLE = "{urn:oasis:names:tc:opendocument:xmlns:svg-compatible:1.0}title"
_DRAWING = "{urn:oasis:names:tc:opendocument:xmlns:drawing:1.0}"
_SPACES = re.compile(r"[ \t\r\n]+")
_MOST_SPACES = 100


def read(source: InputFile) -> Iterator[Document]:
    sight = Sight(source)
    if b"encryption-data" in (source.package.read("META-INF/manifest.xml") or b""):
        raise PivotmarkError("the file is encrypted; save it without a password")
    text = _text(sight, "")
    if text is None:
        raise PivotmarkError("the file is damaged: it has no body of text")
    yield sight.document(text)


def _text(sight: Sight, folder: str) -> str | None:
    """The document in a folder of the package, or None if it is a chart, a formula or the like."""
    content = sight.source.package.xml(folder + "content.xml")
    if (body := find(content, "body/text")) is None:
        return None
    for _ in body.iter("{*}annotation"):
        sight.comment()
    etree.strip_elements(body, _SVG_TITLE, *("{*}" + name for name in _UNSEEN), with_tail=False)
    styles = Styles(sight.source.package.xml(folder + "styles.xml"), content)
    walk = _Walk(body, folder, styles, sight)
    return joined(chain(list(walk.blocks(body, Appearance(paper=styles.paper))), walk.notes))


class _Walk:
    def __init__(self, body: Element, folder: str, styles: Styles, sight: Sight) -> None:
        self._folder, self._styles, self._sight = folder, styles, sight
        self._followed: set[str] = set()
        self.notes: list[TextBlock] = []
        self._filled = with_ancestors(
            chain(
                (each for each in body.iter() if each.text or each.tail),
                body.iter(*("{*}" + name for name in (*_LINKS, *_CHARACTERS, *_FIELDS))),
            )
        )

    def blocks(
        self, parent: Element, around: Appearance, marker: str = "", lists: tuple[str, ...] = ()
    ) -> Iterator[TextBlock]:
        """`marker` opens the first paragraph. `lists` has the styles of the lists that are open."""
        after_text = False
        for element in parent:
            if element not in self._filled:
                if after_text and name_of(element) == "p":
                    after_text = False
                    yield TextBlock("")
                continue
            name, look, after_text = name_of(element), self._styles.look(element, around), True
            if name in ("p", "h"):
                level = whole_number(attribute(element, "outline-level"), 1)
                yield from self._paragraph(element, look, heading(level) if name == "h" else marker)
                marker = ""
            elif name == "list":
                yield from self._list(element, look, lists)
            elif name == "table":
                rows = [within(row, "table-cell") for row in within(element, "table-row")]
                yield from table([[self._cell(cell, look) for cell in row] for row in rows])
            elif name in _LINKS:
                if (
                    not look.removed
                    and name_of(next(element.itersiblings(preceding=True), parent)) not in _LINKS
                ):
                    yield from apart(self._linked_text(element))  # those after it are previews
            elif name in _FIELDS and (value := attribute(element, "current-value")):
                yield from paragraph([self._sight.run(value, look)])
            else:
                yield from self.blocks(element, look)

    def _cell(self, cell: Element, around: Appearance) -> str:
        return (
            joined(self.blocks(cell, self._styles.look(cell, around)))
            if cell in self._filled
            else ""
        )

    def _list(
        self, element: Element, look: Appearance, lists: tuple[str, ...]
    ) -> Iterator[TextBlock]:
        style = attribute(element, "style-name") or (lists[-1] if lists else "")
        start = self._styles.first_number(style, len(lists))
        for count, entry in enumerate(filter(self._filled.__contains__, element)):
            if start is not None:
                start = whole_number(attribute(entry, "start-value"), start + count) - count
            marker = item(len(lists), None if start is None else start + count)
            yield from self.blocks(entry, look, marker, (*lists, style))

    def _paragraph(self, element: Element, look: Appearance, marker: str) -> list[TextBlock]:
        if attribute(find(element, "hidden-paragraph"), "is-hidden") == "true":
            look = look._replace(removed=True)
        inserts: list[TextBlock] = []
        runs = list(self._runs(element, look, inserts))
        return (paragraph(runs, marker) if runs or not inserts else []) + inserts

    def _runs(self, parent: Element, look: Appearance, inserts: list[TextBlock]) -> Iterator[Run]:
        if parent.text:
            yield self._sight.run(_SPACES.sub(" ", parent.text), look)
        for element in filter(self._filled.__contains__, parent):
            name = name_of(element)
            if name in _CHARACTERS:
                count = min(whole_number(attribute(element, "c"), 1), _MOST_SPACES)
                yield self._sight.run(_CHARACTERS[name] * count, look)
            elif name == "note":
                self.notes += list(self.blocks(element, Appearance(look.removed, paper=look.paper)))
            elif str(element.tag).startswith(_DRAWING):
                inserts += self.blocks(element, Appearance(look.removed, paper=None))
            else:
                yield from self._runs(element, self._styles.look(element, look), inserts)
            if element.tail:
                yield self._sight.run(_SPACES.sub(" ", element.tail), look)

    def _linked_text(self, element: Element) -> str:
        path = member_path(self._folder, attribute(element, "href") or "")
        inline = find(element, "binary-data")
        if inline is None and path in self._followed:
            return ""
        self._followed.add(path)
        package, name = self._sight.source.package, name_of(element)
        data = package.read(path) if inline is None else b64decode(inline.text or "")
        if name == "image":
            return self._sight.picture(data)
        if name == "object-ole" or data is not None:
            return self._sight.embedded(path or "an embedded object", data)
        is_inside = path.startswith(self._folder) and len(path) > len(self._folder)
        if is_inside and (text := _text(self._sight, path + "/")) is not None:
            return text
        self._sight.skip("a chart, a sheet or a formula", could_hold_the_text=False)
        return ""
