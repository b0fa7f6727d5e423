"""What a PDF shows: its paragraphs in reading order, with forms, scans and attachments."""

import threading
from collections.abc import Iterator
from contextlib import closing
from itertools import accumulate

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from pivotmark.documents.document import Document
from pivotmark.documents.limits import MAX_BYTES
from pivotmark.documents.readers.layout.line import Line
from pivotmark.documents.readers.layout.order import in_reading_order
from pivotmark.documents.readers.layout.paragraphs import page_texts
from pivotmark.documents.readers.pdf.annotations import attached_files
from pivotmark.documents.readers.pdf.furniture import without_furniture
from pivotmark.documents.readers.pdf.page import Page, read_page
from pivotmark.documents.readers.sight import Sight
from pivotmark.documents.readers.source import InputFile
from pivotmark.errors import PivotmarkError

MAX_PAGES = 10_000
# PDFium is not thread-safe. The lock is taken per page, so a long file does not hold up others,
# and is never held during OCR or while an attachment is read.
_PDFIUM = threading.Lock()


def read(source: InputFile) -> Iterator[Document]:
    sight, data = Sight(source), source.whole()
    with _PDFIUM:
        pdf = _open(data)
    try:
        pages = list(_pages(pdf, sight))
        with _PDFIUM:
            if pdf.get_formtype() == raw.FORMTYPE_XFA_FULL:
                sight.skip("an XFA form (print it to PDF)", could_hold_the_text=True)
            files = list(attached_files(pdf, source.budget))
    finally:
        with _PDFIUM:
            pdf.close()
    bodies = without_furniture([page.lines for page in pages], [page.span for page in pages])
    texts = page_texts([in_reading_order(lines) for lines in bodies])
    starts = tuple(accumulate(map(len, texts[:-1]), initial=0))
    files += [file for page in pages for file in page.files]
    attached = [text for name, content in files if (text := sight.embedded(name, content))]
    yield sight.document("\n".join(["".join(texts), *attached]), starts)


def _pages(pdf: pdfium.PdfDocument, sight: Sight) -> Iterator[Page]:
    with _PDFIUM:
        count = len(pdf)
    if count > MAX_PAGES:
        raise PivotmarkError(f"the PDF has more than {MAX_PAGES:,} pages; split it")
    size = 0
    for number in range(count):
        with _PDFIUM, closing(pdf[number]) as opened:
            page = read_page(opened, sight)
        size += sum(len(line.text) for line in page.lines)
        if size > MAX_BYTES // 2:
            raise PivotmarkError("the PDF swells to too much text; split it")
        if scan := page.scan:
            text = sight.recognise(scan.image, f"page {number + 1}", scan.letters)
            page.lines += [Line(text, *scan.box, whole=True)] * bool(text)
            page.scan = None
        yield page


def _open(data: bytes) -> pdfium.PdfDocument:
    try:
        pdf = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise PivotmarkError("the PDF is encrypted; save it without a password") from None
        raise PivotmarkError("the PDF is damaged, or is not a PDF") from None
    if pdf.get_formtype() == raw.FORMTYPE_ACRO_FORM:
        pdf.init_forms()
    return pdf
