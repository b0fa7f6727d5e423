"""The things drawn on a page, and which of its text does not show."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from ctypes import c_float, c_int, c_uint
from math import hypot
from typing import Any, NamedTuple

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from pivotmark.documents.readers.look import FAINTEST, SMALLEST_TYPE, WHITE, Colour, shows
from pivotmark.documents.readers.pdf.boxes import Box, area, overlap, union

_DEEPEST = 20
_OUTLINE_SEGMENTS = 12  # a filled path with fewer is a box or a rule, not letters
_MOST_PIXELS = 6_000_000
_MOST_PAIRS = 4_000_000  # of a text and a shape, past which the page is drawn instead


class Drawn(NamedTuple):
    handle: Any
    box: Box
    order: int
    colour: Colour | None  # None where only drawing it would tell


class Contents:
    def __init__(self, page: pdfium.PdfPage) -> None:
        self.page, self.box = page, page.get_bbox()
        self.texts: list[Drawn] = []
        self.unseen: list[Drawn] = []  # too small or off the page
        self.pictures: list[Box] = []
        self.outlines: list[Box] = []  # shapes that could be letters
        self.outline_segments = 0
        self._shapes: list[Drawn] = []
        self._edges = [c_float() for _ in range(4)]
        self._channels = [c_uint() for _ in range(4)]
        count = raw.FPDFPage_CountObjects(page)
        self._add((raw.FPDFPage_GetObject(page.raw, n) for n in range(count)), None, _DEEPEST)

    def _add(self, handles: Iterable[Any], outer: pdfium.PdfMatrix | None, depth: int) -> None:
        matrix, size, (left, bottom, right, top) = raw.FS_MATRIX(), c_float(), self._edges
        for handle in handles:
            kind = raw.FPDFPageObj_GetType(handle)
            raw.FPDFPageObj_GetBounds(handle, left, bottom, right, top)
            box: Box = left.value, bottom.value, right.value, top.value
            box = outer.on_rect(*box) if outer else box
            order = len(self.texts) + len(self._shapes)
            if kind == raw.FPDF_PAGEOBJ_TEXT and area(box):  # a space has no ink
                raw.FPDFPageObj_GetMatrix(handle, matrix)
                raw.FPDFTextObj_GetFontSize(handle, size)
                scale = hypot(matrix.c, matrix.d) * (hypot(outer.c, outer.d) if outer else 1)
                # Bitmap fonts state their size in units of their own, so the ink is measured too.
                points = max(abs(size.value) * scale, min(box[2] - box[0], box[3] - box[1]))
                seen = points >= SMALLEST_TYPE and overlap(box, self.box)
                filled = raw.FPDFTextObj_GetTextRenderMode(handle) == raw.FPDF_TEXTRENDERMODE_FILL
                text = Drawn(handle, box, order, self._fill(handle) if filled else None)
                (self.texts if seen else self.unseen).append(text)
            elif kind == raw.FPDF_PAGEOBJ_FORM and depth:
                raw.FPDFPageObj_GetMatrix(handle, matrix)
                inner = pdfium.PdfMatrix.from_raw(matrix)
                count = raw.FPDFFormObj_CountObjects(handle)
                parts = (raw.FPDFFormObj_GetObject(handle, n) for n in range(count))
                self._add(parts, inner.multiply(outer) if outer else inner, depth - 1)
            elif kind == raw.FPDF_PAGEOBJ_PATH:
                self._add_path(handle, box, order)
            elif kind in (raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_SHADING):
                self._shapes.append(Drawn(handle, box, order, None))
                self.pictures += [box] * (kind == raw.FPDF_PAGEOBJ_IMAGE)

    def _add_path(self, handle: Any, box: Box, order: int) -> None:
        filled, stroked = c_int(), c_int()
        raw.FPDFPath_GetDrawMode(handle, filled, stroked)
        segments = raw.FPDFPath_CountSegments(handle)
        if segments >= _OUTLINE_SEGMENTS:
            self.outlines.append(box)
            self.outline_segments += segments
        if filled.value and min(box[2] - box[0], box[3] - box[1]) > SMALLEST_TYPE:
            self._shapes.append(Drawn(handle, box, order, self._fill(handle)))

    def _fill(self, handle: Any) -> Colour | None:
        red, green, blue, opacity = self._channels
        known = raw.FPDFPageObj_GetFillColor(handle, red, green, blue, opacity)
        return (red.value, green.value, blue.value) if known and opacity.value > 127 else None

    def blank_texts(self) -> list[Drawn]:
        """The texts that leave no trace: the page looks the same when drawn without them."""
        doubtful = list(self._doubtful())
        region = overlap(union(text.box for text in doubtful), self.box) if doubtful else None
        if region is None:
            return []
        before, scale = self.draw(region, 1.5, grey=False)
        with left_out(doubtful):
            after, _ = self.draw(region, 1.5, grey=False)
        difference = np.maximum(before, after) - np.minimum(before, after)
        changed = (difference >= FAINTEST).any(axis=2)

        def leaves_trace(box: Box) -> bool:
            x = (max(int((edge - region[0]) * scale), 0) for edge in box[::2])
            y = (max(int((region[3] - edge) * scale), 0) for edge in box[:0:-2])
            patch = changed[next(y) : next(y) + 1, next(x) : next(x) + 1]
            return bool(patch.sum() > 0.01 * patch.size)

        return [text for text in doubtful if not leaves_trace(text.box)]

    def _doubtful(self) -> Iterator[Drawn]:
        """Texts that are pale, covered, or on a ground that may be of their own colour."""
        crowded = len(self.texts) * len(self._shapes) > _MOST_PAIRS
        inks = {text.colour for text in self.texts}
        pale = {ink for ink in inks if ink is None or not shows(ink, WHITE)}
        for text in self.texts:
            x, y = (text.box[0] + text.box[2]) / 2, (text.box[1] + text.box[3]) / 2
            if crowded or text.colour is None or text.colour in pale:
                yield text
                continue
            for _, (left, bottom, right, top), order, ground in self._shapes:
                if left < x < right and bottom < y < top:  # noqa: SIM102
                    if order > text.order or ground is None or not shows(text.colour, ground):
                        yield text
                        break

    def draw(
        self, region: Box, scale: float, *, grey: bool, annotations: bool = False
    ) -> tuple[np.ndarray, float]:
        """The pixels of a part of the page, and how many there are to a point."""
        scale = min(scale, (_MOST_PIXELS / area(region)) ** 0.5)
        page = self.box
        size = [max(round((region[n + 2] - region[n]) * scale), 1) for n in (0, 1)]
        whole = [round((page[n + 2] - page[n]) * scale) for n in (0, 1)]
        corner = round((page[0] - region[0]) * scale), round((region[3] - page[3]) * scale)
        kind = raw.FPDFBitmap_Gray if grey else raw.FPDFBitmap_BGR
        bitmap = pdfium.PdfBitmap.new_native(*size, kind)
        bitmap.fill_rect((255, 255, 255, 255), 0, 0, *size)
        unturned = -raw.FPDFPage_GetRotation(self.page) % 4
        flags = raw.FPDF_ANNOT if annotations else 0
        raw.FPDF_RenderPageBitmap(bitmap, self.page, *corner, *whole, unturned, flags)
        pixels = bitmap.to_numpy().copy()
        bitmap.close()
        return pixels, scale


@contextmanager
def left_out(texts: list[Drawn]) -> Iterator[None]:
    """Within this, the texts are neither drawn nor extracted."""
    for text in texts:
        raw.FPDFPageObj_SetIsActive(text.handle, False)
    try:
        yield
    finally:
        for text in texts:
            raw.FPDFPageObj_SetIsActive(text.handle, True)
