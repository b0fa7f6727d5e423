"""A PDF's text, line by line, with a blank line where the page shows a gap."""

import re
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from ctypes import c_double
from itertools import accumulate, pairwise
from typing import NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c

from pivotmark.documents.document import Document
from pivotmark.documents.limits import MAX_BYTES
from pivotmark.documents.readers.source import Source
from pivotmark.errors import PivotmarkError

MAX_PAGES = 10_000
_STAMP = 50  # characters; a scanned page may carry a page number or a scanner's name
_PARAGRAPH_GAP = 1.2  # times the usual distance between lines
_LINE_HYPHEN = "\ufffe"  # how PDFium gives a hyphen together with the line end after it
_LINE = re.compile(f"[^\r\n{_LINE_HYPHEN}]+{_LINE_HYPHEN}?")
# PDFium is not thread-safe. The lock is taken per page, so a long file does not hold up others.
_PDFIUM = threading.Lock()


class _Line(NamedTuple):
    text: str
    height: float  # of its baseline above the foot of the page


def read(source: Source) -> Iterator[Document]:
    pages = _without_running_lines(_pages(source.whole()))
    steps = sorted(a.height - b.height for page in pages for a, b in pairwise(page))
    steps = [step for step in steps if step > 1]
    usual = steps[len(steps) // 5] if steps else 0.0
    texts = [_page_text(page, _PARAGRAPH_GAP * usual) for page in pages]
    starts = tuple(accumulate(map(len, texts[:-1]), initial=0))
    yield Document(id=source.name, text="".join(texts), page_starts=starts)


def _pages(data: bytes) -> list[list[_Line]]:
    with _PDFIUM:
        pdf = _open(data)
        count = len(pdf)
    try:
        if count > MAX_PAGES:
            raise PivotmarkError(f"the PDF has more than {MAX_PAGES:,} pages; split it")
        pages, scans, size = [], 0, 0
        for number in range(count):
            with _PDFIUM, closing(pdf[number]) as page, closing(page.get_textpage()) as text:
                size += text.count_chars()
                if size > MAX_BYTES // 2:
                    raise PivotmarkError("the PDF swells to too much text; split it")
                pages.append(_lines(text))
                scans += text.count_chars() < _STAMP and _has_picture(page)
    finally:
        with _PDFIUM:
            pdf.close()
    if 2 * scans > count:
        raise PivotmarkError(
            f"the PDF is a scan: {scans} of {count} pages are pictures without text; "
            "run OCR on it first"
        )
    return pages


def _open(data: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium_c.FPDF_ERR_PASSWORD, pdfium_c.FPDF_ERR_SECURITY):
            raise PivotmarkError("the PDF is encrypted; save it without a password") from None
        raise PivotmarkError("the PDF is damaged, or is not a PDF") from None


def _has_picture(page: pdfium.PdfPage) -> bool:
    return any(True for _ in page.get_objects(filter=[pdfium_c.FPDF_PAGEOBJ_IMAGE]))


def _lines(page: pdfium.PdfTextPage) -> list[_Line]:
    lines, x, y = [], c_double(), c_double()
    for line in _LINE.finditer(page.get_text_range()):
        if not line[0].isspace():
            # Mid-line, so that a bullet, or an emoji that counts double, does not matter.
            middle = (line.start() + line.end()) // 2
            index = pdfium_c.FPDFText_GetCharIndexFromTextIndex(page, middle)
            pdfium_c.FPDFText_GetCharOrigin(page, index, x, y)
            lines.append(_Line(line[0].replace(_LINE_HYPHEN, "-"), y.value))
    return lines


def _without_running_lines(pages: list[list[_Line]]) -> list[list[_Line]]:
    """Drop headers, footers and page numbers: top and bottom lines that most pages share."""

    def shape(line: _Line) -> tuple[str, int]:
        return re.sub(r"\d+", "0", line.text), round(line.height)

    edges = Counter(s for page in pages for s in {shape(line) for line in page[:2] + page[-2:]})
    running = {edge for edge, count in edges.items() if count > max(1, len(pages) / 2)}
    return [
        [line for line in page if shape(line) not in running] if len(page) > 4 else page
        for page in pages
    ]


def _page_text(lines: list[_Line], paragraph_gap: float) -> str:
    ends = ["\n\n" if a.height - b.height > paragraph_gap else "\n" for a, b in pairwise(lines)]
    return "".join(line.text + end for line, end in zip(lines, [*ends, "\n"], strict=False))
