"""Rows of cells as documents, called what a spreadsheet calls them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

from pivotmark.documents.columns import Columns, plain_name
from pivotmark.documents.document import Document
from pivotmark.documents.rows import row_documents
from pivotmark.errors import PivotmarkError

HEADER_WITHIN = 20  # rows; titles and notes may stand above the header
ANSWER = 200  # characters; a table with no cell as long holds notes or figures
_SAMPLE = 200  # rows from which to tell which column says whose row it is
_LONGEST_NAME = 80
_NAMES_A_PERSON = re.compile(
    r"name\b|mail|\bid\b|student|pupil|author|user|login|candidate|respondent|participant"
    r"|\bnom\b|\bnombre\b|\bnome\b|matrikel|姓名|氏名|имя"
)
_DATE_OR_AMOUNT = re.compile(r".*\d(:\d\d|[-/.]\d+[-/.]\d).*|[-+]?(\d{1,3}|\d*[.,]\d+)%?")

Cells = Sequence[str]


class Row(NamedTuple):
    number: int  # as a spreadsheet shows it
    cells: Cells
    error: str | None = None


def text_columns(columns: Columns) -> tuple[str, ...]:
    return columns.texts or ("text",)


def find_header(rows: Iterable[Row], columns: Columns) -> Row | None:
    """The first row that names a text column. The rows up to it are used up."""
    wanted = set(map(plain_name, text_columns(columns)))
    top = islice(rows, HEADER_WITHIN)
    return next((row for row in top if not wanted.isdisjoint(map(plain_name, row.cells))), None)


def no_header(top: Iterable[Cells], columns: Columns) -> str:
    """What to say of a table without the text column, given its first rows."""
    filled = [[cell for cell in cells if cell.strip()] for cells in top]
    likeliest = next((cells for cells in filled if len(cells) > 1), next(filter(None, filled), []))
    return columns.missing(text_columns(columns)[0], likeliest)


def grid_documents(
    name: str, head: Cells, rows: Iterator[Row], asked: Columns
) -> Iterator[Document]:
    """The rows below the header `head`."""
    header = [" ".join(cell.split()) for cell in head]
    spelt = {column: _spelling(column, header) for column in text_columns(asked)}
    id_column = asked.id and _spelling(asked.id, header)
    if asked.id and not id_column:
        raise PivotmarkError(asked.missing(asked.id, header, is_id=True))
    for column, spelling in spelt.items():
        if spelling is None:
            yield Document(id=name, error=asked.missing(column, header), column=column)
    columns = replace(asked, texts=tuple(filter(None, spelt.values())), id=id_column)

    filled = (row for row in rows if row.error or any(cell.strip() for cell in row.cells))
    body = (row for row in filled if row.cells != head)
    sample = list(islice(body, _SAMPLE))
    naming = _naming_column(header, sample, columns)
    ids = header.index(id_column) if id_column else len(header)
    early = Counter(_cell(row.cells, ids) for row in sample)
    seen = {own for own, count in early.items() if count > 1}
    for number, cells, error in chain(sample, body):
        place = f"{name} row {number}"
        if error:
            yield Document(id=place, error=error)
        else:
            row = dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))
            who = None if naming is None else _cell(cells, naming)[:_LONGEST_NAME]
            own = _cell(cells, ids) if id_column else ""
            namesake = bool(own) and own in seen
            seen.add(own)
            yield from row_documents(row, place, columns, who or None, namesake=namesake)


def _spelling(column: str, header: Cells) -> str | None:
    matches = [name for name in header if plain_name(name) == plain_name(column)]
    if len(matches) > 1:
        raise PivotmarkError(f"{len(matches)} columns are called {column!r}; rename one")
    return matches[0] if matches else None


def _cell(cells: Cells, index: int) -> str:
    return " ".join(cells[index].split()) if index < len(cells) else ""


def _naming_column(header: Cells, sample: Sequence[Row], columns: Columns) -> int | None:
    """The first column that tells the rows apart, by preference one headed as a name is."""
    ranks = {}
    for index, name in enumerate(header):
        values = [value for row in sample if (value := _cell(row.cells, index))]
        if name in columns.texts or not values or max(map(len, values)) > _LONGEST_NAME:
            continue
        distinct = len(set(values))
        if _NAMES_A_PERSON.search(plain_name(name).replace("_", " ")):
            ranks[index] = 0 if 2 * distinct > len(values) else 1 if distinct > 1 else 3
        elif 2 * distinct > len(sample) and not any(map(_DATE_OR_AMOUNT.fullmatch, values)):
            ranks[index] = 2
    return min(ranks, key=ranks.__getitem__, default=None)
