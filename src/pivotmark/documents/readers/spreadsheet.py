"""XLSX and ODS: every sheet that has a text column."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum

from pivotmark.documents.document import Document
from pivotmark.documents.grid import (
    ANSWER,
    HEADER_WITHIN,
    Row,
    find_header,
    grid_documents,
    no_header,
)
from pivotmark.documents.readers.sheet_size import swollen_size
from pivotmark.documents.readers.source import InputFile
from pivotmark.errors import PivotmarkError


def read(source: InputFile) -> Iterator[Document]:
    source.budget.spend(size=swollen_size(source.package))
    try:
        with CalamineWorkbook.from_filelike(source.seekable()) as book:
            yield from _sheets(book, source)
    except PasswordError:
        raise PivotmarkError("the file is encrypted; save it without a password") from None
    except CalamineError as error:
        raise PivotmarkError(f"the workbook cannot be read ({error}); save it as CSV") from None


def _sheets(book: CalamineWorkbook, source: InputFile) -> Iterator[Document]:
    titles = [each.name for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    first_problem, found = None, False
    for title in titles:
        sheet = book.get_sheet_by_name(title, load_merged_cells=False)
        if sheet.start is None:
            continue
        name = f"{source.name} [{title}]" if len(titles) > 1 else source.name
        rows = _rows(sheet)
        if header := find_header(rows, source.columns):
            found = True
            try:
                yield from grid_documents(name, header.cells, rows, source.columns)
            except PivotmarkError as error:
                yield Document(id=name, error=str(error))
            continue
        top = (row.cells for row in islice(_rows(sheet), HEADER_WITHIN))
        problem = no_header(top, source.columns)
        first_problem = first_problem or problem
        if any(len(cell) >= ANSWER for row in _rows(sheet) for cell in row.cells):
            found = True
            yield Document(id=name, error=problem)
    if first_problem and not found:
        raise PivotmarkError(first_problem)


def _rows(sheet: Any) -> Iterator[Row]:
    for number, cells in enumerate(sheet.iter_rows(), 1):
        if cells.count("") < len(cells):
            yield Row(number, list(map(_shown, cells)))


def _shown(cell: object) -> str:
    """A spreadsheet keeps student 1042 as 1042.0."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
