"""A Word document: paragraphs, tables, text boxes and notes, with tracked changes accepted."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from lxml import etree
from lxml.etree import _Element as Element

from pivotmark.documents.document import Document
from pivotmark.documents.readers.markdown import Run, inline, table_row
from pivotmark.documents.readers.source import Source
from pivotmark.documents.readers.word_package import WordPackage
from pivotmark.documents.readers.word_styles import Styles, setting
from pivotmark.errors import PivotmarkError

# Deleted and moved-away text, and the second copy of each text box kept for old programs.
_UNSEEN = ("{*}del", "{*}moveFrom", "{*}Fallback")
_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_SHORT_ITEM = 100  # characters; models part longer list items with a blank line


class _Block(NamedTuple):
    text: str
    in_list: bool = False


def read(source: Source) -> Iterator[Document]:
    package = WordPackage(source.whole())
    styles = Styles(package.part("styles"), package.part("numbering"))
    blocks: list[_Block] = []
    for part in (package.document, package.part("footnotes"), package.part("endnotes")):
        etree.strip_elements(part, *_UNSEEN, with_tail=False)
        blocks += _blocks(part, styles)
    text = _joined(blocks)
    if not text and next(package.document.iter("{*}blip", "{*}imagedata"), None) is not None:
        raise PivotmarkError("the document holds pictures and no text; run OCR on it first")
    yield Document(id=source.name, text=text)


def _name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _blocks(parent: Element, styles: Styles) -> Iterator[_Block]:
    for element in parent:
        name = _name(element)
        if name == "p":
            boxes: list[Element] = []
            marker, in_list = styles.before(element)
            runs = list(_runs(element, styles, boxes))
            plain = marker.startswith("#")  # a heading's bold type is no mark of its own
            text = "".join(piece for piece, _ in runs) if plain else inline(runs)
            yield _Block(marker + text if text.strip() else "", in_list)
            for box in boxes:
                yield from _blocks(box, styles)
        elif name == "tbl":
            yield from _table(element, styles)
        elif setting(element, ".", "type") not in ("separator", "continuationSeparator"):
            yield from _blocks(element, styles)


def _table(table: Element, styles: Styles) -> Iterator[_Block]:
    rows = [
        [_joined(list(_blocks(cell, styles))) for cell in _within(row, "tc")]
        for row in _within(table, "tr")
    ]
    if any(len(cells) == 1 or any("\n" in cell for cell in cells) for cells in rows):
        yield from (_Block(cell) for cells in rows for cell in cells if cell)  # a form or a frame
    elif any(map(any, rows)):
        yield _Block("\n".join(table_row(row, header=row is rows[0]) for row in rows))


def _within(parent: Element, name: str) -> Iterator[Element]:
    """The nearest descendants of this name: content controls may wrap rows and cells."""
    for child in parent:
        yield from [child] if _name(child) == name else _within(child, name)


def _runs(parent: Element, styles: Styles, boxes: list[Element], marks: str = "") -> Iterator[Run]:
    """A paragraph's text. Text boxes anchored in it are put into `boxes`."""
    for element in parent:
        name = _name(element)
        if name == "t":
            yield element.text or "", marks
        elif name in _CHARACTERS:
            yield _CHARACTERS[name], ""
        elif name == "txbxContent":
            boxes.append(element)
        elif name not in ("pPr", "rPr"):
            yield from _runs(
                element, styles, boxes, styles.marks(element) if name == "r" else marks
            )


def _joined(blocks: list[_Block]) -> str:
    """A blank line between paragraphs, unless empty paragraphs already stand for blank lines."""
    filled = [number for number, block in enumerate(blocks) if block.text]
    if not filled:
        return ""
    gaps = [after - before for before, after in pairwise(filled)]
    spaced_by_hand = 5 * sum(gap > 1 for gap in gaps) >= len(gaps)
    parts = [blocks[filled[0]].text]
    for number, gap in zip(filled[1:], gaps, strict=True):
        above, block = blocks[number - 1], blocks[number]
        tight = spaced_by_hand or (
            above.in_list and block.in_list and len(above.text) < _SHORT_ITEM
        )
        parts += ["\n" if gap == 1 and tight else "\n\n", block.text]
    return "".join(parts)
