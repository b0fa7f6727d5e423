"""A scan's file as blocks. JSON Lines and Parquet are cut up; any other file is one block."""

import io
from collections.abc import Iterator
from dataclasses import dataclass

from pivotmark.documents.blocks import Block, Failure, Numbered
from pivotmark.documents.columns import Columns
from pivotmark.documents.inputs import read_file
from pivotmark.documents.limits import MAX_BYTES
from pivotmark.documents.lines import is_plain_utf8
from pivotmark.documents.readers import jsonl, parquet
from pivotmark.documents.readers.source import InputFile
from pivotmark.documents.stack import cause, opened
from pivotmark.errors import PivotmarkError
from pivotmark.scan.corpus import File

_BUFFER = 1 << 18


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
    first: int  # the number of that line

    def documents(self, columns: Columns) -> Numbered:
        try:
            with open(self.listed.path, "rb") as stream:
                stream.seek(self.start)
                lines: list[bytes | None] = [*io.BytesIO(stream.read(self.size))]
        except OSError as error:
            raise PivotmarkError(f"{self.file} {cause(error)}") from None
        self.listed.require_unchanged()
        return jsonl.Lines(self.file, self.first, lines).documents(columns)


def read_blocks(file: File, columns: Columns, size: int, *, to_send: bool) -> Iterator[Block]:
    """Blocks of up to about `size` bytes. Whatever is wrong with the file becomes one too."""
    if file.error:
        yield Failure(file.name, file.error)
        return
    try:
        with open(file.path, "rb", _BUFFER) as stream:
            source, reader = opened(InputFile(file.name, stream, columns))
            if reader == "jsonl" and to_send and not source.depth and is_plain_utf8(source):
                yield from _stored(file, jsonl.blocks(source, size))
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


def _stored(file: File, blocks: Iterator[Block]) -> Iterator[Block]:
    start = 0
    for block in blocks:
        if not isinstance(block, jsonl.Lines) or None in block.lines:
            yield block  # past a line that is too long, places are unknown
            break
        yield StoredLines(file.name, file, block.size, start, block.first)
        start += block.size
    yield from blocks
