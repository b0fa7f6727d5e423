"""A scan's file as blocks. JSON Lines and Parquet are cut up; any other file is one block."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from pivotmark.documents.blocks import Block, Failure, Numbered
from pivotmark.documents.columns import Columns
from pivotmark.documents.inputs import read_file
from pivotmark.documents.limits import MAX_BYTES
from pivotmark.documents.lines import is_plain_utf8, limited_lines
from pivotmark.documents.readers import jsonl, parquet
from pivotmark.documents.readers.source import InputFile
from pivotmark.documents.stack import cause, opened
from pivotmark.errors import PivotmarkError
from pivotmark.scan.corpus import File

_BUFFER = 1 << 18
_NEWLINE = ord("\n")


@dataclass(slots=True)
class WholeFile:
    """Whoever gets it reads the file."""

    file: str
    listed: File
    size: int

    def documents(self, columns: Columns) -> Numbered:
        yield from enumerate(read_file(self.file, self.listed.path, columns), 1)
        self.listed.require_unchanged()


@dataclass(slots=True)
class StoredLines:
    """Whoever gets it reads the lines from the file, which costs less than sending them."""

    file: str
    listed: File
    size: int
    start: int  # in bytes
    numbers: range  # of the lines
    wanted: Container[int] | None = None  # of those, if not all

    def documents(self, columns: Columns) -> Numbered:
        try:
            with open(self.listed.path, "rb", _BUFFER) as stream:
                stream.seek(self.start)
                read = list(islice(limited_lines(stream.readline), len(self.numbers)))
        except OSError as error:
            raise PivotmarkError(f"{self.file} {cause(error)}") from None
        self.listed.require_unchanged()
        lines = jsonl.Lines(self.file, self.numbers.start, read)
        return (lines if self.wanted is None else lines.only(self.wanted)).documents(columns)

    def only(self, numbers: Container[int]) -> "StoredLines":
        return replace(self, wanted=numbers)


def read_blocks(file: File, columns: Columns, size: int, *, held: bool = False) -> Iterator[Block]:
    """Blocks of up to about `size` bytes. Whatever is wrong with the file becomes one too.

    `held` asks for blocks that hold their lines, never only their place in the file.
    """
    if file.error:
        yield Failure(file.name, file.error)
        return
    try:
        with open(file.path, "rb", _BUFFER) as stream:
            source, reader = opened(InputFile(file.name, stream, columns))
            if reader == "jsonl" and not held and _lies_as_it_is_read(source):
                yield from _stored(file, stream, size)
            elif reader == "jsonl":
                yield from jsonl.blocks(source, size)
            elif reader == "parquet":
                yield from parquet.blocks(source)
            else:
                unpacked_size = (
                    len(source.streamed().read(MAX_BYTES)) if source.depth else file.size
                )
                yield WholeFile(file.name, file, unpacked_size)
    except Exception as error:  # the other files must go on
        yield Failure(file.name, cause(error))


def _lies_as_it_is_read(source: InputFile) -> bool:
    """It must also be known not to be blank, which only reading every line would tell."""
    return not source.depth and is_plain_utf8(source) and b"{" in source.head


def _stored(file: File, stream: Any, size: int) -> Iterator[StoredLines]:
    """Cut where `jsonl.blocks` does, but the lines are only counted."""
    room, first = np.empty(min(size, file.size), np.uint8), 1
    start = stream.seek(0)
    while count := stream.readinto(room.data):
        after = first + 1 + int(np.count_nonzero(room[: count - 1] == _NEWLINE))
        if room[count - 1] != _NEWLINE:
            next(limited_lines(stream.readline), None)
        yield StoredLines(file.name, file, stream.tell() - start, start, range(first, after))
        start, first = stream.tell(), after
