"""What is laid over a page: form fields, typed-on text, stamps and attached files."""

import re
from collections.abc import Callable, Iterator
from ctypes import POINTER, c_ulong, c_ushort, cast, create_string_buffer
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from pivotmark.documents.limits import Budget
from pivotmark.documents.readers.look import SMALLEST_TYPE
from pivotmark.documents.readers.pdf.boxes import Box, overlap
from pivotmark.documents.readers.sight import Sight

_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_TEXT_FIELDS = (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX)
_PICTURES = (raw.FPDF_ANNOT_STAMP, raw.FPDF_ANNOT_INK, raw.FPDF_ANNOT_WATERMARK)
_SILENT = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP)
_TYPE_SIZE = re.compile(r"(\d{1,9}(?:\.\d*)?|\.\d+)\s+Tf")
_WHITE_INK = re.compile(r"(?<![\d.])(1(\.0*)?\s+g|(1(\.0*)?\s+){3}rg)\b")


class Annotations:
    def __init__(self, page: pdfium.PdfPage, sight: Sight) -> None:
        self.texts: list[tuple[str, Box]] = []
        self.pictures: list[Box] = []  # of annotations that only drawing would make legible
        self.files: list[tuple[str, bytes]] = []
        self._page, self._sight = page, sight
        for number in range(raw.FPDFPage_GetAnnotCount(page)):
            if annotation := raw.FPDFPage_GetAnnot(page, number):
                try:
                    self._add(annotation)
                finally:
                    raw.FPDFPage_CloseAnnot(annotation)

    def _add(self, annotation: Any) -> None:
        kind, rect = raw.FPDFAnnot_GetSubtype(annotation), raw.FS_RECTF()
        if kind in _SILENT:
            return
        raw.FPDFAnnot_GetRect(annotation, rect)
        (left, right), (bottom, top) = (
            sorted((rect.left, rect.right)),
            sorted((rect.bottom, rect.top)),
        )
        box = overlap((left, bottom, right, top), self._page.get_bbox())
        if raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
            box = None
        is_field = kind == raw.FPDF_ANNOT_WIDGET
        text = self._value(annotation) if is_field else _entry(annotation, b"Contents")
        if kind == raw.FPDF_ANNOT_FILEATTACHMENT:
            if file := raw.FPDFAnnot_GetFileAttachment(annotation):
                self.files.append(_file(file, self._sight.source.budget))
        elif kind in _PICTURES or (kind == raw.FPDF_ANNOT_FREETEXT and not text):
            self.pictures += [box] if box else []
            return
        elif is_field or kind == raw.FPDF_ANNOT_FREETEXT:
            if box is None or _is_illegible(annotation):
                self._sight.hide(text)
            elif text:
                self.texts.append((re.sub("\r\n?", "\n", text), box))
        elif text:
            self._sight.comment()
        # It is dealt with, so it stays out of what is drawn for OCR.
        raw.FPDFAnnot_SetFlags(annotation, raw.FPDF_ANNOT_FLAG_HIDDEN)

    def _value(self, field: Any) -> str:
        """The value may stand in a parent field, which only the form knows."""
        form = self._page.pdf.formenv
        kind = raw.FPDFAnnot_GetFormFieldType(form, field) if form else -1
        if kind in _TEXT_FIELDS:
            return _string(raw.FPDFAnnot_GetFormFieldValue, form, field)
        return _entry(field, b"V") if kind == -1 and _entry(field, b"FT") == "Tx" else ""


def _is_illegible(annotation: Any) -> bool:
    """Whether its type is tiny, or white in a box that has no colour of its own."""
    style = _entry(annotation, b"DA")
    size = _TYPE_SIZE.search(style)  # 0 fits the type to the box
    coloured = any(raw.FPDFAnnot_HasKey(annotation, key) for key in (b"C", b"MK"))
    is_white = _WHITE_INK.search(style) and not coloured
    return bool(is_white or (size and 0 < float(size[1]) < SMALLEST_TYPE))


def attached_files(pdf: pdfium.PdfDocument, budget: Budget) -> Iterator[tuple[str, bytes]]:
    count = pdf.count_attachments()
    budget.require(members=count)
    for number in range(count):
        if file := raw.FPDFDoc_GetAttachment(pdf, number):
            yield _file(file, budget)


def _file(file: Any, budget: Budget) -> tuple[str, bytes]:
    size = c_ulong()
    raw.FPDFAttachment_GetFile(file, None, 0, size)
    budget.spend(size=size.value)
    content = create_string_buffer(size.value)
    raw.FPDFAttachment_GetFile(file, content, size.value, size)
    return _string(raw.FPDFAttachment_GetName, file) or "an attachment", content.raw


def _entry(annotation: Any, key: bytes) -> str:
    return _string(raw.FPDFAnnot_GetStringValue, annotation, key)


def _string(getter: Callable[..., int], *arguments: Any) -> str:
    buffer = create_string_buffer(size := getter(*arguments, None, 0))
    getter(*arguments, cast(buffer, POINTER(c_ushort)), size)
    return buffer.raw[:-2].decode("utf-16-le", "replace").strip()
