"""CSV and its kin: the header row is the first one that names a text column."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import count, islice
from typing import NamedTuple, TextIO

from pivotmark.documents.columns import Columns
from pivotmark.documents.document import Document
from pivotmark.documents.grid import (
    ANSWER,
    HEADER_WITHIN,
    Row,
    find_header,
    grid_documents,
    no_header,
)
from pivotmark.documents.limits import MAX_BYTES
from pivotmark.documents.readers.plain import decode
from pivotmark.documents.readers.source import InputFile
from pivotmark.errors import PivotmarkError

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"
_TITLES = 200  # characters above the header of a table in a text file
_EXCEL_HINT = re.compile(r'\A"?sep=."?(\r\n|\r|\n)')  # a spreadsheet shows no row for it


class _Layout(NamedTuple):
    header: Row
    separator: str


def read(source: InputFile) -> Iterator[Document]:
    lines = _lines(decode(source.whole()))
    layout = _find_layout(lines, source.columns)
    if layout is None:
        tops = [_top(lines, separator) for separator in _SEPARATORS]
        likeliest = max(tops, key=lambda top: (_is_regular(top), [len(r.cells) for r in top]))
        raise PivotmarkError(no_header((row.cells for row in likeliest), source.columns))
    yield from grid_documents(
        source.name, layout.header.cells, _rows(lines, layout), source.columns
    )


def holds_a_table(text: str, columns: Columns) -> bool:
    """Whether a text file is a table, as Excel's "Text (Tab delimited)" is, and not prose."""
    lines = _lines(text)
    layout = _find_layout(lines, columns)
    if layout is None:  # a mistyped column must not give one verdict for a whole class
        return bool(columns.texts) and _lists_answers(_top(lines, "\t"))
    if layout.separator == _NO_SEPARATOR:
        return False
    # An essay may quote a table, or begin a line with the column's name and a comma.
    above = _top(lines, layout.separator)[: layout.header.number - 1]
    if sum(len(cell) for row in above for cell in row.cells) > _TITLES:
        return False
    if layout.separator == "\t" and columns.texts:
        return True
    rows = csv.reader(_below(lines, layout), delimiter=layout.separator)
    widths = {len(cells) for cells in rows if cells}
    return widths == {len(layout.header.cells)} and (
        layout.separator == "\t" or bool(columns.texts)
    )


def _lines(text: str) -> TextIO:
    csv.field_size_limit(MAX_BYTES)
    text = _EXCEL_HINT.sub("", text)
    # StringIO would take four bytes a character.
    return io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")


def _top(lines: TextIO, separator: str) -> list[Row]:
    lines.seek(0)
    rows = islice(csv.reader(lines, delimiter=separator), HEADER_WITHIN)
    return [Row(number, cells) for number, cells in enumerate(rows, 1)]


def _is_regular(top: list[Row]) -> bool:
    widths = [len(row.cells) for row in top if row.cells]
    return len(widths) > 1 and min(widths) == max(widths) > 1


def _lists_answers(top: list[Row]) -> bool:
    """Words head the columns, as in no numbered list, and rows begin unlike a dialogue's turns."""
    if not _is_regular(top):
        return False
    header, *body = (row.cells for row in top if row.cells)
    return (
        all(len(cell) < ANSWER and any(map(str.isalpha, cell)) for cell in header)
        and len({cells[0] for cells in (header, *body)}) > max(len(body), 2)
        and any(len(cell) >= ANSWER for cells in body for cell in cells)
    )


def _find_layout(lines: TextIO, columns: Columns) -> _Layout | None:
    layouts = [
        _Layout(header, separator)
        for separator in _SEPARATORS
        if (header := find_header(_top(lines, separator), columns))
    ]
    if not layouts:
        return None
    best = max(layouts, key=lambda each: (len(each.header.cells), -each.header.number))
    # A spreadsheet with one column shows no separator, and may leave commas unquoted.
    return best if len(best.header.cells) > 1 else _Layout(best.header, _NO_SEPARATOR)


def _rows(lines: TextIO, layout: _Layout) -> Iterator[Row]:
    header, separator = layout
    width = len(header.cells)
    unquoted = separator in "\t|" and _has_a_row_on_each_line(_below(lines, layout), layout)
    _below(lines, layout)
    padded = any(name.startswith(" ") for name in header.cells[1:])
    rows: Iterator[list[str]]
    if unquoted:
        rows = (_split_alone(line, layout) for line in lines)
    else:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=padded, strict=True)
    for number in count(header.number + 1):
        try:
            cells = next(rows, None)
        except csv.Error:
            yield Row(number, (), "quotes do not pair up, and later rows may be lost; mend them")
            continue
        if cells is None:
            return
        if any(cell.strip() for cell in cells[width:]):
            problem = f"the row has {len(cells)} cells and the header {width}; quote the text"
            yield Row(number, (), problem)
        else:
            yield Row(number, cells)


def _below(lines: TextIO, layout: _Layout) -> TextIO:
    lines.seek(0)
    for _ in islice(csv.reader(lines, delimiter=layout.separator), layout.header.number):
        pass
    return lines


def _has_a_row_on_each_line(lines: TextIO, layout: _Layout) -> bool:
    """Programs write tabs between cells and quote nothing. A quotation mark is then only text,
    and must not join one person's row to the next."""
    separator, width = layout.separator, len(layout.header.cells)
    return all(
        line.count(separator) == width - 1 and not line.startswith(separator)
        if line.count('"') % 2
        else separator in line or line.isspace()
        for line in lines
    )


def _split_alone(line: str, layout: _Layout) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=layout.separator, strict=True))
    except csv.Error:
        return line.rstrip("\r\n").split(layout.separator)
