"""A Word document as it shows, with tracked changes accepted."""

from collections.abc import Iterator

from lxml.etree import _Element as Element

from pivotmark.documents.document import Document
from pivotmark.documents.readers.blocks import TextBlock, apart, joined, paragraph, table
from pivotmark.documents.readers.docx.styles import Styles, shaded
from pivotmark.documents.readers.look import WHITE, Appearance, hex_colour
from pivotmark.documents.readers.markdown import Run
from pivotmark.documents.readers.markup import attribute, find, name_of, with_ancestors, within
from pivotmark.documents.readers.office import LINKS, OfficePart
from pivotmark.documents.readers.sight import Sight
from pivotmark.documents.readers.source import InputFile
from pivotmark.errors import PivotmarkError

_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_CONTENT = ["{*}" + name for name in ("t", *_CHARACTERS, *LINKS)]
_LONGEST_RUNNING_HEAD = 300  # characters; a longer header or footer is part of the text
_PARAGRAPHS_A_PAGE = 30


def read(source: InputFile) -> Iterator[Document]:
    sight = Sight(source)
    main = OfficePart(sight).part("officeDocument")
    if name_of(main.root) != "document":
        raise PivotmarkError("not a Word document; save it as DOCX or PDF")
    styles = Styles(main.part("styles").root, main.part("numbering").root)
    paper = hex_colour(attribute(find(main.root, "background"), "color")) or WHITE
    parts = [main, main.part("footnotes"), main.part("endnotes")]
    for margin in (*main.parts("header"), *main.parts("footer")):
        if sum(map(len, margin.root.itertext("{*}t"))) > _LONGEST_RUNNING_HEAD:
            parts.append(margin)
    blocks = [
        block
        for part in parts
        for block in _Walk(part, styles, sight).blocks(part.root, Appearance(paper=paper))
    ]
    for _ in main.part("comments").root.iter("{*}comment"):
        sight.comment()
    yield sight.document(joined(blocks))


class _Walk:
    def __init__(self, part: OfficePart, styles: Styles, sight: Sight) -> None:
        self._part, self._styles, self._sight = part, styles, sight
        self._filled = with_ancestors(part.root.iter(*_CONTENT))
        # Pale text may show against a shape that floats near it, as on a cover page.
        self._by_shapes = with_ancestors(part.root.iter("{*}anchor", "{*}rect"))
        self._since_shape = _PARAGRAPHS_A_PAGE

    def blocks(self, parent: Element, around: Appearance) -> Iterator[TextBlock]:
        after_text = False
        for element in parent:
            if element in self._by_shapes:
                self._since_shape = 0
            if element not in self._filled:
                if after_text and name_of(element) == "p":
                    after_text = False
                    yield TextBlock("")
                continue
            name, after_text = name_of(element), True
            if name == "p":
                yield from self._paragraph(element, around)
            elif name == "tbl":
                yield from self._table(element, around)
            elif name in LINKS:
                yield from apart(self._part.linked_text(element))
            else:
                yield from self.blocks(element, around)

    def _paragraph(self, element: Element, around: Appearance) -> Iterator[TextBlock]:
        if self._since_shape < _PARAGRAPHS_A_PAGE:
            around = around._replace(paper=None)
        self._since_shape += 1
        marker, look = self._styles.paragraph(find(element, "pPr"), around)
        inserts: list[TextBlock] = []
        runs = list(self._runs(element, look, inserts))
        yield from paragraph(runs, marker) if runs or not inserts else ()
        yield from inserts

    def _runs(self, parent: Element, look: Appearance, inserts: list[TextBlock]) -> Iterator[Run]:
        """A paragraph's text. That of the boxes and pictures in it is put into `inserts`."""
        for element in filter(self._filled.__contains__, parent):
            name = name_of(element)
            if name == "t":
                yield from [self._sight.run(element.text, look)] if element.text else ()
            elif name in _CHARACTERS:
                yield self._sight.run(_CHARACTERS[name], look)[0], ""
            elif name == "txbxContent":
                inserts += self.blocks(element, Appearance(removed=look.removed, paper=None))
            elif name in LINKS:
                inserts += [] if look.removed else apart(self._part.linked_text(element))
            elif name == "r":
                yield from self._runs(
                    element, self._styles.run(find(element, "rPr"), look), inserts
                )
            elif name != "pPr":
                yield from self._runs(element, look, inserts)

    def _table(self, element: Element, around: Appearance) -> Iterator[TextBlock]:
        around = self._styles.table(find(element, "tblPr"), around)
        rows = [
            [
                joined(self.blocks(cell, shaded(around, find(cell, "tcPr/shd"))))
                if cell in self._filled
                else ""
                for cell in within(row, "tc")
            ]
            for row in within(element, "tr")
            if row in self._filled
        ]
        return table(rows)
