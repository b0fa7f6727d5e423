"""CSV and its kin: the header row is the first one that names the text column."""

import csv
import io
from collections.abc import Iterator
from itertools import islice

from pivotmark.documents.document import Document
from pivotmark.documents.limits import MAX_BYTES
from pivotmark.documents.readers.plain import decode
from pivotmark.documents.readers.source import Source
from pivotmark.documents.rows import missing_column, plain_name, row_document
from pivotmark.errors import PivotmarkError

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"
_HEADER_WITHIN = 20  # lines; titles and notes may stand above the header


def read(source: Source) -> Iterator[Document]:
    csv.field_size_limit(MAX_BYTES)
    # StringIO would take four bytes a character.
    lines = io.TextIOWrapper(io.BytesIO(decode(source.whole()).encode()), "utf-8", newline="")
    column = source.column or "text"
    header_line, separator, spelt = _find_header(lines, column)
    header = [name.strip() for name in spelt]
    padded = any(name.startswith(" ") for name in spelt[1:])
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=padded, strict=True)
    while True:
        place = f"{source.name}:{header_line + rows.line_num + 1}"
        try:
            cells = next(rows, None)
        except csv.Error:
            last = header_line + rows.line_num
            yield Document(id=place, error=f"quotes do not pair up from here to line {last}")
            continue
        if cells is None:
            return
        if any(cell.strip() for cell in cells[len(header) :]):
            problem = f"the row has {len(cells)} cells and the header {len(header)}; quote the text"
            yield Document(id=place, error=problem)
        elif any(cell.strip() for cell in cells) and list(map(str.strip, cells)) != header:
            row = dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))
            yield row_document(row, place, column.strip())


def _find_header(lines: Iterator[str], column: str) -> tuple[int, str, list[str]]:
    """Read up to the header. Returns its line number, its separator and its names."""
    widest: list[str] = []
    for number, line in enumerate(islice(lines, _HEADER_WITHIN), 1):
        splits = {
            separator: next(csv.reader([line], delimiter=separator), [])
            for separator in _SEPARATORS
        }
        separator = max(splits, key=lambda candidate: len(splits[candidate]))
        names = splits[separator]
        matches = [name for name in names if plain_name(name) == plain_name(column)]
        if len(matches) > 1:
            raise PivotmarkError(f"{len(matches)} columns are called {column!r}; rename one")
        if matches:
            # A spreadsheet with one column shows no separator, and may leave commas unquoted.
            return number, separator if len(names) > 1 else _NO_SEPARATOR, names
        if len(widest) < 2:
            widest = names
    raise PivotmarkError(missing_column(column, widest))
