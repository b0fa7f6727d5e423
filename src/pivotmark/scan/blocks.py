"""A file as blocks of rows. Cutting is cheap and serial; whoever gets a block parses it."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from pivotmark.documents.document import Document
from pivotmark.documents.formats import reader_name
from pivotmark.documents.inputs import read_bytes
from pivotmark.documents.limits import MAX_BYTES, TOO_LARGE
from pivotmark.documents.readers.jsonl import line_document
from pivotmark.documents.rows import missing_column, plain_name, row_document
from pivotmark.errors import PivotmarkError
from pivotmark.scan.corpus import File

_PARQUET = b"PAR1\x15"  # with the first byte of a page header
_CODECS = {b"\x1f\x8b\x08": "gzip", b"\x28\xb5\x2f\xfd": "zstd", b"\x50\x2a\x4d\x18": "zstd"}
_CODEC_SUFFIX = re.compile(r"(?i)\.(gz|gzip|zst|zstd)$")
_BUFFER = 1 << 18
_UNPACKED_BUFFER = 1 << 13  # the read that meets a cut-off end is lost whole
_PARQUET_ROWS = 64  # at a time: a row group can hold gigabytes

Numbered = Iterator[tuple[int | None, Document]]


@dataclass(slots=True)
class Lines:
    """JSON Lines. None stands for a line over the limit."""

    file: str
    first: int
    lines: list[bytes | None]
    size: int = 0

    def documents(self, column: str | None) -> Numbered:
        for number, line in enumerate(self.lines, self.first):
            place = f"{self.file}:{number}"
            if line is None:
                yield number, Document(id=place, error=f"the row is {TOO_LARGE}")
            elif line and not line.isspace():
                yield number, line_document(line.decode(errors="surrogateescape"), place, column)


@dataclass(slots=True)
class Records:
    """Rows of Parquet."""

    file: str
    first: int
    batch: Any
    size: int

    def documents(self, column: str | None) -> Numbered:
        try:
            rows = self.batch.to_pylist()
        except (ValueError, OverflowError):
            if len(self.batch) > 1:
                for index in range(len(self.batch)):
                    alone = Records(self.file, self.first + index, self.batch.slice(index, 1), 0)
                    yield from alone.documents(column)
            else:
                place = f"{self.file}:{self.first}"
                yield self.first, Document(id=place, error="the row is not UTF-8, or is damaged")
            return
        for number, row in enumerate(rows, self.first):
            yield number, row_document(row, f"{self.file}:{number}", column)


@dataclass(slots=True)
class Whole:
    """A file in any other format."""

    file: str
    name: str  # without the suffix of its compression
    data: bytes
    size: int

    def documents(self, column: str | None) -> Numbered:
        return enumerate(read_bytes(self.name, self.data, column=column), 1)


@dataclass(slots=True)
class Unread:
    """A file, or the rest of one, that gave no rows."""

    file: str
    error: str
    size: int = 0

    def documents(self, column: str | None) -> Numbered:
        yield None, Document(id=self.file, error=self.error)


Block = Lines | Records | Whole | Unread


def read_blocks(file: File, column: str | None, size: int) -> Iterator[Block]:
    """Blocks of up to about `size` bytes. Whatever is wrong with the file becomes one too."""
    if file.error:
        yield Unread(file.name, file.error)
        return
    try:
        with open(file.path, "rb", _BUFFER) as stream:
            head = stream.read(len(_PARQUET))
            stream.seek(0)
            codec = next((c for magic, c in _CODECS.items() if head.startswith(magic)), None)
            if head.startswith(_PARQUET) or file.name.lower().endswith(".parquet"):
                yield from _parquet_blocks(file.name, stream, column)
            elif codec:
                with pa.input_stream(stream, codec) as unpacked:
                    buffered = io.BufferedReader(unpacked, _UNPACKED_BUFFER)
                    name = _CODEC_SUFFIX.sub("", file.name)
                    yield from _stream_blocks(file.name, name, buffered, size)
            else:
                yield from _stream_blocks(file.name, file.name, stream, size)
    except PivotmarkError as error:
        yield Unread(file.name, str(error))
    except (OSError, ValueError, pa.ArrowException) as error:
        yield Unread(file.name, f"cannot be read: {_cause(error)}")


def _stream_blocks(file: str, name: str, stream: BinaryIO, size: int) -> Iterator[Block]:
    first = stream.readline(MAX_BYTES + 1)
    if _opens_json_lines(name, first):
        yield from _line_blocks(file, first, stream, size)
        return
    data = first + stream.read(MAX_BYTES + 1 - len(first))
    if len(data) > MAX_BYTES:
        raise PivotmarkError(f"the file is {TOO_LARGE}; use Parquet, or JSON Lines in UTF-8")
    yield Whole(file, name, data, len(data))


def _opens_json_lines(name: str, line: bytes) -> bool:
    """Whether the file can be cut at each line feed. Public corpora often say `.json.gz`."""
    row = line.removeprefix(codecs.BOM_UTF8).strip()
    if not line or not json.detect_encoding(line).startswith("utf-8") or b"\r" in row:
        return False
    reader = reader_name(name, line[:1024], "plain")
    return reader == "jsonl" or (reader == "json_file" and row[:1] + row[-1:] == b"{}")


def _line_blocks(file: str, line: bytes, stream: BinaryIO, size: int) -> Iterator[Block]:
    block = Lines(file, 1, [])
    try:
        while line:
            if block.size >= size:
                yield block
                block = Lines(file, block.first + len(block.lines), [])
            block.size += len(line)
            if len(line) <= MAX_BYTES:
                block.lines.append(line.removeprefix(codecs.BOM_UTF8))
            else:
                block.lines.append(None)
                while line and not line.endswith(b"\n"):
                    line = stream.readline(_BUFFER)
            line = stream.readline(MAX_BYTES + 1)
    except (OSError, pa.ArrowException) as error:
        yield block
        last = block.first + len(block.lines) - 1
        yield Unread(file, f"cannot be read past line {last}: {_cause(error)}")
    else:
        blank = block.first == 1 and all(line and line.isspace() for line in block.lines)
        yield Unread(file, "the file holds no text") if blank else block


def _parquet_blocks(file: str, stream: BinaryIO, column: str | None) -> Iterator[Block]:
    with pq.ParquetFile(stream, buffer_size=_BUFFER, pre_buffer=False) as table:
        names = table.schema_arrow.names
        wanted = ["text", "ids"] if column is None else [plain_name(column)]
        if not any(plain_name(name) in wanted for name in names):
            raise PivotmarkError(missing_column(column, names))
        columns = [name for name in names if plain_name(name) in (*wanted, "id")]
        last = 0
        for group in range(table.num_row_groups):
            first, last = last + 1, last + table.metadata.row_group(group).num_rows
            try:
                for batch in table.iter_batches(_PARQUET_ROWS, [group], columns, use_threads=False):
                    yield Records(file, first, batch, batch.get_total_buffer_size())
                    first += len(batch)
            except (OSError, pa.ArrowException) as error:
                yield Unread(file, f"rows {first} to {last} cannot be read: {_cause(error)}")


def _cause(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error).partition("\n")[0]
