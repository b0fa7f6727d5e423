"""A saved stream of a chat API: server-sent events, or a line of JSON for each piece."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from pivotmark.documents.chats import streamed_pieces
from pivotmark.documents.document import Document, Unread
from pivotmark.documents.limits import MAX_BYTES, TOO_LARGE
from pivotmark.documents.lines import utf8_lines, without_bom
from pivotmark.documents.readers.jsonl import parse_line
from pivotmark.documents.readers.source import InputFile
from pivotmark.errors import PivotmarkError

NO_ANSWER = "the stream holds no text by an assistant, in a form that is known"
_LAST_EVENTS = ("message_stop", "response.completed")
_OTHER_LINE = re.compile(rb"HTTP/|[\w-]*:")  # comments, other fields and saved headers


class Piece(NamedTuple):
    answer: tuple[int, str, int]  # streams ended before it, its stream's id, and its choice
    text: str


def read(source: InputFile) -> Iterator[Document]:
    answers: dict[tuple[int, str, int], list[str]] = {}
    unread, size = [], 0
    for piece in pieces(source):
        if isinstance(piece, Unread):
            unread.append(piece)
            continue
        answers.setdefault(piece.answer, []).append(piece.text)
        if (size := size + len(piece.text)) > MAX_BYTES:
            raise PivotmarkError(f"the stream's text is {TOO_LARGE}; split it")
    if not answers:
        raise PivotmarkError(NO_ANSWER)
    if len(unread) > 3:
        unread[2:] = [Unread(f"{len(unread) - 2:,} more lines", True)]
    for number, texts in enumerate(answers.values(), 1):
        name = f"{source.name}: answer {number}" if len(answers) > 1 else source.name
        # JSON may cut an escaped character in two, and a stream may send the halves apart.
        text = "".join(texts).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        yield Document(text, id=name, unread=unread)


def pieces(source: InputFile) -> Iterator[Piece | Unread]:
    """The text as it arrives, and the lines that cannot be read."""
    ended = 0
    for number, line in enumerate(utf8_lines(source), 1):
        if line is not None:
            line = without_bom(line).removeprefix(b"data:").strip()
            if not line or _OTHER_LINE.match(line):
                continue
        if line == b"[DONE]":
            ended += 1
            continue
        try:
            event = parse_line(line)
        except PivotmarkError as error:
            yield Unread(f"line {number} ({error})", True)
            continue
        for choice, text in streamed_pieces(event):
            if text:
                yield Piece((ended, str(event.get("id")), choice), text)
        ended += _is_last(event)


def _is_last(event: Any) -> bool:
    return isinstance(event, dict) and (
        event.get("type") in _LAST_EVENTS or True in (event.get("done"), event.get("stop"))
    )
