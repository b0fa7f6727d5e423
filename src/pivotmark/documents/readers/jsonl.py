"""JSON Lines, read a row or a block of rows at a time."""

import json
from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import Any

import orjson

from pivotmark.documents.blocks import Block, Failure, Numbered, documents_of, first_line
from pivotmark.documents.columns import Columns
from pivotmark.documents.document import Document
from pivotmark.documents.limits import MAX_BYTES, TOO_LARGE
from pivotmark.documents.lines import utf8_lines, without_bom
from pivotmark.documents.readers.source import InputFile
from pivotmark.documents.rows import row_documents
from pivotmark.errors import PivotmarkError


@dataclass(slots=True)
class Lines:
    file: str
    first: int
    lines: list[bytes | None]
    size: int = 0

    def documents(self, columns: Columns) -> Numbered:
        for number, line in enumerate(self.lines, self.first):
            if _is_blank(line):
                continue
            place = f"{self.file}:{number}"
            try:
                documents = _documents(line, place, columns)
            except PivotmarkError as error:
                documents = [Document(id=place, error=str(error))]
            except RecursionError:
                documents = [Document(id=place, error="the row is nested too deeply")]
            for document in documents:
                yield number, document

    def only(self, numbers: Container[int]) -> "Lines":
        """With the other lines left blank."""
        kept = [line if n in numbers else b"" for n, line in enumerate(self.lines, self.first)]
        return Lines(self.file, self.first, kept, self.size)


def read(source: InputFile) -> Iterator[Document]:
    return documents_of(blocks(source, 1), source.columns)


def blocks(source: InputFile, size: int) -> Iterator[Block]:
    """Each ends with the line that brings it to `size` bytes. A stopped scan relies on that."""
    block, blank = Lines(source.name, 1, []), True
    try:
        for line in utf8_lines(source):
            block.lines.append(line)
            block.size += MAX_BYTES + 1 if line is None else len(line)
            blank = blank and _is_blank(line)
            if block.size >= size:
                yield block
                block = Lines(source.name, block.first + len(block.lines), [])
    except OSError as error:
        yield block
        last = block.first + len(block.lines) - 1
        yield Failure(source.name, f"cannot be read past line {last}: {first_line(error)}")
        return
    if blank:
        yield Failure(source.name, "the file holds no text")
    elif block.lines:
        yield block


def _is_blank(line: bytes | None) -> bool:
    return line is not None and not without_bom(line).lstrip()


def _documents(line: bytes | None, place: str, columns: Columns) -> list[Document]:
    """orjson is faster, but refuses NaN and lone surrogates, and rounds an id past 64 bits."""
    try:
        documents = row_documents(orjson.loads(line or b""), place, columns)
        if not documents or "e+" not in (documents[0].row_name or ""):
            return documents
    except orjson.JSONDecodeError:
        pass
    return row_documents(parse_line(line), place, columns)


def parse_line(line: bytes | None) -> Any:
    if line is None:
        raise PivotmarkError(f"the row is {TOO_LARGE}")
    try:
        return json.loads(without_bom(line).decode())
    except UnicodeError:
        raise PivotmarkError("the row is not UTF-8, which JSON requires") from None
    except json.JSONDecodeError as error:
        raise PivotmarkError(f"broken JSON at column {error.colno}: {error.msg}") from None
    except (ValueError, RecursionError):
        raise PivotmarkError("broken JSON: nested too deeply, or a number is too long") from None
