"""The text of a stream or a growing file as it arrives, whatever its format."""

import codecs
import io
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain
from typing import Any

from pivotmark.documents.columns import Columns
from pivotmark.documents.compression import codec_of
from pivotmark.documents.document import Document, Unread
from pivotmark.documents.following import follow
from pivotmark.documents.formats import reader_name
from pivotmark.documents.inputs import read_file
from pivotmark.documents.readers import events, jsonl
from pivotmark.documents.readers.source import HEAD_BYTES, InputFile
from pivotmark.documents.stack import STDIN, read_stream
from pivotmark.errors import PivotmarkError

Arrival = str | bytes | Sequence[int] | Unread  # the bytes are UTF-8, cut anywhere
_ROW = re.compile(rb'"(text|ids|messages|choices|role|response)"\s*:')


def arrivals(name: str, columns: Columns) -> Iterator[Arrival]:
    """Text, JSON Lines and a chat API's stream are followed. Other formats are read once."""
    with closing(follow(name)) as chunks:
        head = next(chunks, b"")
        reader = _growing_format(name, head, columns)
        if reader == "plain":
            yield from _text(head, chunks)
        elif reader:
            source = InputFile(name, io.BufferedReader(_Chunks(chunks)), columns, head=head)
            yield from _pieces(source) if reader == "events" else _texts(jsonl.read(source))
        elif name != STDIN and os.path.isfile(name):
            yield from _texts(read_file(name, name, columns))
        else:
            pipe = io.BufferedReader(_Chunks(chain([head], chunks)))
            yield from _texts(read_stream(name, pipe, columns))


def _growing_format(name: str, head: bytes, columns: Columns) -> str | None:
    if codec_of(head):
        return None
    try:
        reader = reader_name(name, head[:HEAD_BYTES], rows=bool(columns.texts))
        unnamed = reader_name(name, b"") == "plain"
    except PivotmarkError:  # the stack says it again, as the verdict
        return None
    if reader in ("jsonl", "json_file") and unnamed and not (columns.texts or _ROW.search(head)):
        return "plain"  # a model may answer in JSON
    if reader != "plain":
        return reader if reader in ("jsonl", "events") else None
    start = head.decode(_encoding(head), "replace")
    is_text = "\0" not in start and start.count("\ufffd") <= 2 + len(start) // 10
    return "plain" if is_text and not columns.texts else None


def _encoding(head: bytes) -> str:
    return "utf-16" if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8"


def _text(head: bytes, rest: Iterable[bytes]) -> Iterator[Arrival]:
    encoding = _encoding(head)
    decoder = codecs.getincrementaldecoder(encoding)("replace")
    told = False
    for chunk in chain([head], rest):
        if encoding != "utf-8":
            yield decoder.decode(chunk)
        elif b"\0" not in chunk or b"\xff" not in chunk:  # packed data has both
            yield chunk
        elif not told:  # the file was replaced, or something else was written into the pipe
            told = True
            yield Unread("binary data that came later", True)


def _pieces(source: InputFile) -> Iterator[Arrival]:
    """Choices and logged streams arrive mixed. One is followed, and the others wait for its end."""
    waiting: dict[object, list[str]] = {}
    followed = None
    for piece in events.pieces(source):
        if isinstance(piece, Unread):
            yield piece
            continue
        if followed and piece.answer[0] > followed[0]:
            yield from ("\n\n" + "".join(texts) for texts in waiting.values())
            yield "\n\n"
            waiting, followed = {}, None
        if piece.answer == (followed := followed or piece.answer):
            yield piece.text
        else:
            waiting.setdefault(piece.answer, []).append(piece.text)
    yield from ("\n\n" + "".join(texts) for texts in waiting.values())
    if not followed:
        yield Unread(f"{source.name} ({events.NO_ANSWER})", True)


def _texts(documents: Iterable[Document]) -> Iterator[Arrival]:
    for document in documents:
        if document.error:
            yield Unread(f"{document.id} ({document.error})", True)
            continue
        yield from document.unread
        # The line ends close the last word, which would otherwise wait for the next row.
        yield (document.ids or ()) if document.text is None else document.text + "\n\n"


class _Chunks(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._held = chunks, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._held = self._held or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(self._held))
        buffer[:size], self._held = self._held[:size], self._held[size:]
        return size
