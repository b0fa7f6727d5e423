"""Optical character recognition, by the PP-OCR models that RapidOCR ships."""

import threading
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from pivotmark.documents.readers.layout.line import Line
from pivotmark.documents.readers.layout.order import in_reading_order
from pivotmark.documents.readers.layout.paragraphs import page_texts

_SURE = 0.85  # the model's confidence in a line; scripts that it does not know get less
_LEAST_SURE_SHARE = 0.85  # of the length of all lines
_LEAST_READ_SHARE = 0.3  # of the letters expected, which is a rough count
_ENGINE = threading.Lock()  # it keeps settings between calls, and uses every core anyway


def is_installed() -> bool:
    return bool(find_spec("rapidocr") and find_spec("onnxruntime"))


def recognise(grey: Image.Image, letters: int) -> tuple[str, bool]:
    """The text of a picture with level rows, and whether that is about all that it holds."""
    lines, sure = _lines(grey)
    if sure < 0.5:
        turned = _lines(grey.transpose(Image.Transpose.ROTATE_180))
        lines, sure = max((lines, sure), turned, key=lambda reading: reading[1])
    text = page_texts([in_reading_order(lines)])[0].strip() if sure >= 0.5 else ""
    return text, sure >= _LEAST_SURE_SHARE and len(text) >= _LEAST_READ_SHARE * letters


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    settings = {
        "Global.log_level": "critical",
        "Global.text_score": 0.0,
        "Global.use_cls": False,  # it turns single lines over by mistake
        "Global.max_side_len": 8000,
        "Det.limit_type": "max",
    }
    return RapidOCR(params=settings)


def _lines(grey: Image.Image) -> tuple[list[Line], float]:
    """The lines that were made out, and their share of all lines by length."""
    with _ENGINE:
        found = _engine()(
            ImageOps.expand(grey, 16, int(np.median(np.asarray(grey)))).convert("RGB")
        )
    if not getattr(found, "txts", None):
        return [], 0.0
    # Corners run clockwise from the top left. A skewed page is levelled by its lines' mean slope.
    corners = found.boxes[..., 0] + 1j * found.boxes[..., 1]
    corners *= np.exp(-1j * np.angle((corners[:, 1] - corners[:, 0]).sum()))
    lefts, rights = corners.real.min(axis=1), corners.real.max(axis=1)
    middles = corners.imag.mean(axis=1)
    # The boxes' heights wander, and would be taken for headings and paragraph gaps.
    half = 0.4 * float(np.median(np.abs(corners[:, 3] - corners[:, 0])))
    sure = np.array(found.scores) >= _SURE
    lines = [
        Line(found.txts[n].strip(), lefts[n], middles[n] - half, rights[n], middles[n] + half)
        for n in np.flatnonzero(sure)
    ]
    return _row_by_row(lines), float(np.average(sure, weights=rights - lefts))


def _row_by_row(lines: list[Line]) -> list[Line]:
    rows: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: line.top):
        if not (rows and rows[-1][0].is_level_with(line)):
            rows.append([])
        rows[-1].append(line)
    return [line for row in rows for line in sorted(row, key=lambda line: line.left)]
