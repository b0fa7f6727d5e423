"""One page: the lines that show, and any text that is there only as an image."""

import re
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import pypdfium2 as pdfium

from pivotmark.documents.readers.layout.line import Line
from pivotmark.documents.readers.pdf.annotations import Annotations
from pivotmark.documents.readers.pdf.boxes import Box, area, as_read, overlap, union
from pivotmark.documents.readers.pdf.lines import lines_of
from pivotmark.documents.readers.pdf.objects import Contents, Drawn, left_out
from pivotmark.documents.readers.sight import Sight, ink_count

if TYPE_CHECKING:
    from PIL.Image import Image

_DOTS_A_POINT = 200 / 72
_SMALLEST_PICTURE = 2_500  # square points, which one line across the page takes up
_FEWEST_SEGMENTS = 1_500  # about a hundred letters drawn as outlines
# What comes of a font that does not say which letters its shapes are.
_UNMAPPED = re.compile("[\0-\x08\x0e-\x1f\x80-\x9f\ue000-\uf8ff\ufffd]")


class Scan(NamedTuple):
    image: "Image"
    box: Box
    letters: int
    is_running_text: bool


@dataclass(slots=True)
class Page:
    lines: list[Line]
    span: tuple[float, float]  # its top and bottom edges
    files: list[tuple[str, bytes]]
    scan: Scan | None  # still to be read by OCR


def read_page(page: pdfium.PdfPage, sight: Sight) -> Page:
    contents = Contents(page)
    annotations = Annotations(page, sight)
    blank = contents.blank_texts()
    lines, turns = _lines(page, contents.unseen + blank)
    shown = "".join(line.text for line in lines)
    unmapped = len(_UNMAPPED.findall(shown)) > max(0.2 * len(shown), 30)
    if unmapped:
        lines = []
    scan = _look(contents, annotations.pictures, turns, unmapped, sight)
    if scan and blank and not unmapped:
        # A scanner's own OCR lies unseen over the picture. It is trusted if its length fits.
        layered, layer_turns = _lines(page, contents.unseen)
        layer = _ink(layered) - _ink(lines)
        if 0.3 * scan.letters <= layer <= 2 * scan.letters:
            lines, turns, blank, scan = layered, layer_turns, [], None
    if (contents.unseen or blank) and not unmapped:
        sight.hidden += max(_ink(_lines(page, [])[0]) - _ink(lines), 0)
    if scan and not (scan.is_running_text or unmapped):
        sight.illustration()
        scan = None
    lines += [Line(text, *as_read(box, turns), whole=True) for text, box in annotations.texts]
    return Page(lines, as_read(contents.box, turns)[1::2], annotations.files, scan)


def _ink(lines: list[Line]) -> int:
    return sum(ink_count(line.text) for line in lines)


def _lines(page: pdfium.PdfPage, without: list[Drawn]) -> tuple[list[Line], int]:
    with left_out(without), closing(page.get_textpage()) as text:
        return lines_of(text)


def _look(
    contents: Contents, stamps: list[Box], turns: int, unmapped: bool, sight: Sight
) -> Scan | None:
    """The part of the page that holds pictures, drawn without the text that was extracted."""
    boxes = contents.pictures + stamps
    boxes += contents.outlines if contents.outline_segments >= _FEWEST_SEGMENTS else []
    boxes += [text.box for text in contents.texts] if unmapped else []
    region = overlap(union(boxes), contents.box) if boxes else None
    if region is None or area(region) < _SMALLEST_PICTURE or not sight.may_look():
        return None
    from PIL import Image

    from pivotmark.documents.readers.picture.writing import find_writing

    with left_out([] if unmapped else contents.texts + contents.unseen):
        pixels, _ = contents.draw(region, _DOTS_A_POINT, grey=True, annotations=True)
    image = Image.fromarray(pixels).rotate(-contents.page.get_rotation(), expand=True)
    writing = find_writing(image)
    box = as_read(region, turns)
    return Scan(writing.upright(image), box, writing.letters, writing.is_running_text)
