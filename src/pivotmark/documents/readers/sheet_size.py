"""What a workbook would swell to, from its XML.

calamine holds each sheet as a full rectangle, with a copy of the text in every cell that repeats
it. So a few kilobytes can ask for gigabytes, and it cannot be stopped partway.
"""

import re

from pivotmark.documents.package import Package

_CELL_BYTES = 8
_PICTURES = (".png", ".jpg", ".jpeg", ".gif")
_FILLED = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Z]{1,3})(\d{1,9})["'][^<>]*(?<!/)>""")
_SHARED = re.compile(rb"""\bt=["']s["'][^<>]*>\s*<(?:\w+:)?v>(\d{1,9})""")
_REPEATED = re.compile(rb"""[^<>]*?-repeated=["'](\d{1,18})""")


def swollen_size(package: Package) -> int:
    """It unpacks each part, so that the package's limits hold before calamine does the same."""
    shared = package.read("xl/sharedStrings.xml") or b""
    lengths = [len(item) for item in re.split(rb"<(?:\w+:)?si\b", shared)[1:]]
    size = 0
    for member in package.members:
        if not member.filename.lower().endswith((*_PICTURES, "sharedstrings.xml")):
            part = package.unpack(member)
            size += _ods_size(part) if member.filename == "content.xml" else _size(part, lengths)
    return size


def _size(sheet: bytes, shared_lengths: list[int]) -> int:
    letters, height = set(), 0
    for cell in _FILLED.finditer(sheet):
        letters.add(cell[1])
        height = max(height, int(cell[2]))
    width = max(
        (sum((letter - ord("@")) * 26**n for n, letter in enumerate(x[::-1])) for x in letters),
        default=0,
    )
    indices = (int(cell[1]) for cell in _SHARED.finditer(sheet))
    text = sum(shared_lengths[index] for index in indices if index < len(shared_lengths))
    return _CELL_BYTES * width * height + text


def _ods_size(content: bytes) -> int:
    size = 0
    for sheet in re.split(rb"<table:table\s", content):
        rows = height = width = 0
        for row in sheet.split(b"<table:table-row")[1:]:
            rows, columns = rows + _repeats(row), 0
            for cell in row.split(b"<table:table-cell")[1:]:
                columns += _repeats(cell)
                if b"value" in cell:
                    height, width = rows, max(width, columns)
                    size += _repeats(row) * _repeats(cell) * len(cell)
        size += _CELL_BYTES * width * height
    return size


def _repeats(element: bytes) -> int:
    return int(found[1]) if (found := _REPEATED.match(element)) else 1
