"""Rows as CSV or XLSX, in which a text stays text in Excel and LibreOffice."""

import io
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pivotmark.documents.own_reports import TABLE_COMMENT, TABLE_TITLE
from pivotmark.report.escaping import printable

Cell = str | int | float | None

_LONGEST = 16_000  # characters; Excel takes 32,767, and counts an emoji as two
_MOST_ROWS = 1_048_575  # of one sheet, under its headings
_MONTHS = "jan|feb|fév|mar|mär|mrz|apr|avr|abr|ma[iy]|ju[inl]|aug|aoû|ago|sep|o[ck]t|nov|d[eéi][cz]"
_MONTH = rf"(?:{_MONTHS}|ene)(?:r?uary?|ch|z|il|e|y|i|ust|[tvrl]|t?ember|ober)?"
# What a spreadsheet runs as a formula, or turns into a number, date, time, error or truth value.
_CONVERTED = re.compile(
    rf"""\s*+(?:[-=+@＝＋－＠'#].*|true|false|wahr|falsch|vrai|faux
    |(?=.*\d)(?:[\W\d]|{_MONTH}|(?:(?<=\d)|(?<=\d\ ))(?:[etz年月日]|[ap]m?))++)\s*""",
    re.IGNORECASE | re.VERBOSE,
)
# Where lists are written with semicolons, Excel starts a new cell at each one, even in quotes.
_FORMULA_AFTER_SEMICOLON = re.compile(r';(?=[\s"]*[-=+@])')


class Column(NamedTuple):
    name: str
    width: int  # in characters
    number_format: str = "General"


class Sheet(NamedTuple):
    name: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]


def as_csv(sheets: Sequence[Sheet]) -> bytes:
    """The first sheet. CSV has no types, so an apostrophe leads a text that would be converted."""
    import csv

    first, *others = (column.name for column in sheets[0].columns)
    # Excel reads UTF-8 only after a byte order mark. The one quoted heading shows, later, that no
    # spreadsheet program has saved the file since.
    text = io.StringIO()
    text.write(f'\ufeff"{first}",{",".join(others)}\r\n')
    rows = ([_for_csv(cell) for cell in row] for row in sheets[0].rows)
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return text.getvalue().encode()


def as_xlsx(sheets: Sequence[Sheet]) -> bytes:
    from zipfile import ZipFile

    from xlsxwriter import Workbook

    file = io.BytesIO()
    with Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"title": TABLE_TITLE})
        for name, columns, rows in sheets:
            for number, start in enumerate(range(0, len(rows) or 1, _MOST_ROWS), 1):
                part = rows[start : start + _MOST_ROWS]
                _add_sheet(book, Sheet(f"{name} {number}" if start else name, columns, part))
    with ZipFile(file, "a") as package:
        package.comment = TABLE_COMMENT
    return file.getvalue()


WRITERS: dict[str, Callable[[Sequence[Sheet]], bytes]] = {"csv": as_csv, "xlsx": as_xlsx}


def _add_sheet(book: Any, sheet: Sheet) -> None:
    page = book.add_worksheet(sheet.name)
    heading = book.add_format({"bold": True, "bottom": 1})
    as_text = book.add_format({"quote_prefix": True})  # so it stays text when it is edited, too
    as_number = [
        book.add_format({"num_format": each.number_format, "align": "left"})
        for each in sheet.columns
    ]
    for place, column in enumerate(sheet.columns):
        page.set_column(place, place, column.width)
        page.write_string(0, place, column.name, heading)
    page.freeze_panes(1, 1)
    page.autofilter(0, 0, len(sheet.rows), len(sheet.columns) - 1)
    for line, row in enumerate(sheet.rows, 1):
        for place, cell in enumerate(row):
            if not isinstance(cell, str):
                if cell is not None:
                    page.write_number(line, place, cell, as_number[place])
            elif (text := _shown(cell)).startswith("<r>"):  # the library would take it for XML
                page.write_rich_string(line, place, text[0], text[1], text[2:], as_text)
            elif text:
                page.write_string(line, place, text, as_text)


def _for_csv(cell: Cell) -> Cell:
    if not cell or not isinstance(cell, str):
        return cell
    text = _FORMULA_AFTER_SEMICOLON.sub(";'", _shown(cell))
    return f"'{text}" if _CONVERTED.fullmatch(text) else text


def _shown(text: str) -> str:
    """On one line, with control characters spelled out, and no longer than a cell may be."""
    text = printable(re.sub(r"[\r\n\t]+", " ", text[: _LONGEST + 1]))
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…"
