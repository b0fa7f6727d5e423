"""What the page adds to a text: running heads and feet, page numbers and line numbers."""

import re
from collections import Counter

from pivotmark.documents.readers.layout.line import Line

_MARGIN = 0.12  # of the page's height
_RIM = 0.045  # where browsers print the date and the address
_DIGITS = re.compile(r"\d+")
_PAGE_NUMBER = re.compile(
    r"(?i)\W*(\w{1,6}\.? ?)??(\d{1,4}|\b[ivx]{1,5})( ?(/|\w{1,3}) ?\d{1,4})?\W*页?"
)


def without_furniture(
    pages: list[list[Line]], spans: list[tuple[float, float]]
) -> list[list[Line]]:
    """`spans` holds each page's top and bottom edges."""
    edges = [_edge_lines(page) for page in pages]
    counts = Counter(shape for lines in edges for shape in set(map(_shape, lines)))
    bodies = []
    for page, lines, (top, bottom) in zip(pages, edges, spans, strict=True):
        furniture = _line_numbers(page)
        for line in lines:
            depth = min(line.bottom - top, bottom - line.top) / (bottom - top)
            count = counts[_shape(line)]
            if count > max(1, len(pages) / 2) and (len(page) > 4 or depth < _MARGIN):
                furniture.add(line)
            elif depth < _MARGIN and _stands_apart(line, page):  # noqa: SIM102
                # Heads that change with the chapter or the side, and those of a lone page.
                if count > 2 or depth < _RIM or _PAGE_NUMBER.fullmatch(line.text):
                    furniture.add(line)
        bodies.append([line for line in page if line not in furniture] if furniture else page)
    return bodies if any(bodies) else pages


def _shape(line: Line) -> tuple[str, int]:
    return _DIGITS.sub("0", line.text), round(line.bottom / 4)


def _edge_lines(page: list[Line]) -> list[Line]:
    """The pieces of the two highest and the two lowest rows."""
    typeset = [line for line in page if not line.whole]
    rows = sorted({round(line.bottom) for line in typeset})
    outer = {*rows[:2], *rows[-2:]}
    return [line for line in typeset if round(line.bottom) in outer]


def _stands_apart(line: Line, page: list[Line]) -> bool:
    distances = [abs(other.bottom - line.bottom) for other in page]
    nearest = min((each for each in distances if each > line.height / 2), default=0)
    return nearest > 2 * line.height and len(line.text) < 120


def _line_numbers(page: list[Line]) -> set[Line]:
    numbers = {line for line in page if line.text.isdecimal()}
    if len(numbers) < 5:
        return set()
    margin = min((line.left for line in page if line not in numbers), default=-1e9)
    return {line for line in numbers if line.right < margin}
