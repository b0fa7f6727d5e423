"""Parquet, a few rows at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from pivotmark.documents import chats
from pivotmark.documents.blocks import Block, Failure, Numbered, documents_of, first_line
from pivotmark.documents.columns import Columns, plain_name, steps
from pivotmark.documents.document import Document
from pivotmark.documents.readers.source import InputFile
from pivotmark.documents.rows import row_documents
from pivotmark.errors import PivotmarkError

_ROWS = 64  # at a time: a row group can hold gigabytes
_BUFFER = 1 << 18


@dataclass(slots=True)
class Records:
    file: str
    first: int
    batch: Any
    size: int

    def documents(self, columns: Columns) -> Numbered:
        try:
            rows = self.batch.to_pylist()
        except (ValueError, OverflowError):
            if len(self.batch) > 1:
                for index in range(len(self.batch)):
                    alone = Records(self.file, self.first + index, self.batch.slice(index, 1), 0)
                    yield from alone.documents(columns)
            else:
                place = f"{self.file}:{self.first}"
                yield self.first, Document(id=place, error="the row is not UTF-8, or is damaged")
            return
        for number, row in enumerate(rows, self.first):
            for document in row_documents(row, f"{self.file}:{number}", columns):
                yield number, document


def read(source: InputFile) -> Iterator[Document]:
    return documents_of(blocks(source, also=("prompt",)), source.columns)


def blocks(source: InputFile, also: tuple[str, ...] = ()) -> Iterator[Block]:
    """Only the columns that are checked or name a row are read, and those in `also`."""
    try:
        table = pq.ParquetFile(source.seekable(), buffer_size=_BUFFER, pre_buffer=False)
    except (ValueError, pa.ArrowException) as error:
        raise PivotmarkError(f"cannot be read: {first_line(error)}") from None
    names, last = _needed(table.schema_arrow.names, source.columns, also), 0
    for group in range(table.num_row_groups):
        first, last = last + 1, last + table.metadata.row_group(group).num_rows
        if source.depth:
            source.budget.spend(size=table.metadata.row_group(group).total_byte_size)
        try:
            for batch in table.iter_batches(_ROWS, [group], names, use_threads=False):
                yield Records(source.name, first, batch, batch.get_total_buffer_size())
                first += len(batch)
        except (OSError, pa.ArrowException) as error:
            problem = f"rows {first} to {last} cannot be read: {first_line(error)}"
            yield Failure(source.name, problem)


def _needed(names: list[str], columns: Columns, also: tuple[str, ...]) -> list[str]:
    def among(*paths: str) -> list[str]:
        wanted = {plain_name(start) for path in paths for start in (path, steps(path)[0])}
        return [name for name in names if plain_name(name) in wanted]

    texts = among(*columns.texts) if columns.texts else among("text", "ids") or among(*chats.FIELDS)
    if not texts:
        raise PivotmarkError(columns.missing((*columns.texts, "text")[0], names))
    if columns.id and not among(columns.id):
        raise PivotmarkError(columns.missing(columns.id, names, is_id=True))
    return among(*texts, columns.id or "id", *also)
